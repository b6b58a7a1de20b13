/* Prints rows as an aligned table, or adds them to JSON. */
#include "viewer/export/grid.h"

#include "viewer/base/datetime.h"
#include "viewer/base/or_die.h"
#include "viewer/export/console.h"

#include <math.h>

enum {
    GAP = 2,
    MOST_WIDTH = 48, /* of a column of text */
    LEAST_WIDTH = 10,
};

void grid_add_row(struct grid *grid, const struct grid_cell *cells)
{
    for (size_t i = 0; i < grid->column_count; i++)
        *or_die(array_push(&grid->cells)) = (struct grid_cell){
            cells[i].text ? or_die(strdup(cells[i].text)) : NULL, cells[i].number};
}

void grid_free(struct grid *grid)
{
    ARRAY_FOR_EACH (cell, &grid->cells)
        free((char *)cell->text);
    array_free(&grid->cells);
}

static bool is_moment(const struct grid_column *column)
{
    return column->kind == GRID_MOMENT || column->kind == GRID_MINUTE;
}

/* What rounds to zero has no direction. */
static void signed_write(enum unit unit, double number, struct text *out)
{
    text_add(out, number < 0 ? "-" : "+");
    unit_write(unit, fabs(number), out);
    if (!strpbrk(text_string(out), "123456789"))
        text_drop(out, 1);
}

/* Replaces `out`, and returns its width on a terminal. */
static int cell_write(const struct grid_column *column, const struct grid_cell *cell,
                      struct text *out)
{
    text_truncate(out, 0);
    if (column->kind == GRID_TEXT)
        text_add_printable(out, cell->text ? cell->text : "");
    else if (!isfinite(cell->number))
        return 0;
    else if (column->kind == GRID_DURATION)
        duration_write(cell->number, out);
    else if (is_moment(column))
        datetime_write((int64_t)cell->number, out);
    else if (column->kind == GRID_SIGNED)
        signed_write(column->unit, cell->number, out);
    else
        unit_write(column->unit, cell->number, out);
    if (column->kind == GRID_MINUTE)
        text_truncate(out, text_length(out) - strlen(":00"));
    return text_width(text_string(out));
}

/* A grid on its way to a stream. */
struct table {
    const struct grid *grid;
    int *widths; /* 0 for a column that is left out */
    int indent;  /* of the rows, when they stand under headings */
    struct text scratch;
    FILE *out;
};

static int column_width(struct table *table, size_t index)
{
    const struct grid *grid = table->grid;
    const struct grid_column *column = &grid->columns[index];
    int widest = 0;
    for (size_t i = index; column->title && i < grid->cells.count; i += grid->column_count) {
        int width = cell_write(column, &grid->cells.items[i], &table->scratch);
        width = width <= MOST_WIDTH ? width : LEAST_WIDTH;
        widest = width > widest ? width : widest;
    }
    return widest && widest < text_width(column->title) ? text_width(column->title) : widest;
}

/* Spare columns go first, from the right; then the widest text gives way. */
static void narrow_to(struct table *table, int width)
{
    const struct grid *grid = table->grid;
    int *widths = table->widths, excess = table->indent - GAP - width;
    for (size_t i = 0; i < grid->column_count; i++)
        excess += widths[i] ? widths[i] + GAP : 0;
    for (size_t i = grid->column_count; excess > 0 && i-- > 0;) {
        if (grid->columns[i].spare && widths[i]) {
            excess -= widths[i] + GAP;
            widths[i] = 0;
        }
    }
    for (; excess > 0; excess--) {
        int *widest = &(int){LEAST_WIDTH};
        for (size_t i = 0; i < grid->column_count; i++)
            if (grid->columns[i].kind == GRID_TEXT && widths[i] > *widest)
                widest = &widths[i];
        --*widest;
    }
}

/* `cells` is NULL for the titles. */
static void row_print(struct table *table, const struct grid_cell *cells)
{
    static const struct grid_column title_column = {.kind = GRID_TEXT};
    int start = table->indent; /* of the next column */
    int printed = 0;           /* spaces come only before a cell, so no line ends in them */
    for (size_t i = 0; i < table->grid->column_count; i++) {
        const struct grid_column *column = &table->grid->columns[i];
        if (!table->widths[i])
            continue;
        int width = cells ? cell_write(column, &cells[i], &table->scratch)
                          : cell_write(&title_column, &TEXT_CELL(column->title), &table->scratch);
        bool left = column->kind == GRID_TEXT || is_moment(column);
        int from = left ? start : start + table->widths[i] - width;
        start += table->widths[i] + GAP;
        if (!text_length(&table->scratch))
            continue;
        if (printed && printed >= from) {
            fputc('\n', table->out);
            printed = 0;
        }
        fprintf(table->out, "%*s%s", from - printed, "", text_string(&table->scratch));
        printed = from + width;
    }
    fputc('\n', table->out);
}

void grid_print(const struct grid *grid, FILE *out)
{
    size_t count = grid->column_count, heading = count;
    struct table table = {grid, or_die(calloc(count, sizeof *table.widths)), .out = out};
    for (size_t i = 0; i < count; i++) {
        table.widths[i] = column_width(&table, i);
        heading = grid->columns[i].kind == GRID_HEADING ? i : heading;
    }
    table.indent = heading < count ? GAP : 0;
    if (console_width(out))
        narrow_to(&table, console_width(out));

    row_print(&table, NULL);
    for (size_t first = 0; first < grid->cells.count; first += count) {
        const struct grid_cell *row = &grid->cells.items[first];
        if (heading < count &&
            (!first || strcmp(row[heading].text, (row - count)[heading].text) != 0))
            console_line(out, "%s", row[heading].text);
        row_print(&table, row);
    }
    or_die(!table.scratch.failed);
    free(table.widths);
    text_free(&table.scratch);
}

void grid_add_row_json(const struct grid *grid, size_t row, cJSON *object)
{
    for (size_t i = 0; i < grid->column_count; i++) {
        const struct grid_column *column = &grid->columns[i];
        const struct grid_cell *cell = &grid->cells.items[row * grid->column_count + i];
        if (!column->key)
            continue;
        if (column->kind == GRID_TEXT) {
            json_add_string(object, column->key, cell->text);
        } else if (column->kind == GRID_FLAG) {
            json_add_bool(object, column->key, cell->number != 0);
        } else if (is_moment(column)) {
            struct text moment = {0};
            datetime_write_utc((int64_t)cell->number, &moment);
            json_add_string(object, column->key, text_string(&moment));
            text_free(&moment);
        } else {
            json_add_number(object, column->key, cell->number);
        }
    }
}

void grid_add_json(const struct grid *grid, cJSON *parent, const char *key)
{
    cJSON *rows = json_add_array(parent, key);
    for (size_t row = 0; row < grid->cells.count / grid->column_count; row++)
        grid_add_row_json(grid, row, json_add_object(rows, NULL));
}

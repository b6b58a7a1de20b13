/* Prints rows as an aligned table, or adds them to JSON. */
#include "viewer/export/grid.h"

#include "protocol/report/table_layout.h"
#include "viewer/base/datetime.h"
#include "viewer/base/or_die.h"
#include "viewer/export/console.h"

#include <math.h>
#include <sys/param.h>

enum {
    LEAST_WIDTH = 10 /* of a column of text */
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

static bool is_time(const struct grid_column *column)
{
    return column->kind == GRID_TIME || column->kind == GRID_MINUTE;
}

/* What rounds to zero has no sign. */
static void signed_write(enum unit unit, double number, struct text *out)
{
    struct text digits = {0};
    unit_write(unit, fabs(number), &digits);
    if (strpbrk(text_string(&digits), "123456789"))
        text_add(out, number < 0 ? "-" : "+");
    text_add(out, text_string(&digits));
    text_free(&digits);
}

static void cell_write(const struct grid_column *column, const struct grid_cell *cell,
                       struct text *out)
{
    if (column->kind == GRID_TEXT)
        text_add_printable(out, cell->text ? cell->text : "");
    else if (!isfinite(cell->number))
        return;
    else if (column->kind == GRID_DURATION)
        duration_write(cell->number, out);
    else if (is_time(column))
        datetime_write((int64_t)cell->number, out);
    else if (column->kind == GRID_SIGNED)
        signed_write(column->unit, cell->number, out);
    else
        unit_write(column->unit, cell->number, out);
    if (column->kind == GRID_MINUTE)
        text_truncate(out, text_length(out) - strlen(":00"));
}

/* Spare columns go first, from the right; then the widest text gives way. */
static void fill_table(const struct grid *grid, struct text_table *table)
{
    for (size_t i = 0; i < grid->column_count; i++) {
        const struct grid_column *column = &grid->columns[i];
        bool is_text = column->kind == GRID_TEXT;
        struct table_column laid_out = {
            .key = 1 + (int)i,
            .align = is_text || is_time(column) ? ALIGN_LEFT : ALIGN_RIGHT,
            .least = is_text ? LEAST_WIDTH : 0,
            .rank = column->spare ? 1 + (int)i : 0,
        };
        text_table_add_column(table, laid_out, column->title ? column->title : "");
    }
    for (size_t first = 0; first < grid->cells.count; first += grid->column_count) {
        for (size_t i = 0; i < grid->column_count; i++) {
            if (grid->columns[i].title)
                cell_write(&grid->columns[i], &grid->cells.items[first + i], &table->text);
            text_table_end_cell(table);
        }
    }
}

void grid_print(const struct grid *grid, FILE *out)
{
    size_t count = grid->column_count, heading = 0;
    while (heading < count && grid->columns[heading].kind != GRID_HEADING)
        heading++;
    int indent = heading < count ? TEXT_TABLE_GAP : 0;
    struct text_table table = {0};
    fill_table(grid, &table);
    text_table_fit(&table, console_width(out) ? MAX(console_width(out) - indent, 1) : 0);

    struct text text = {0};
    text_table_write_row(&table, 0, indent, &text);
    for (size_t row = 0; row < grid_row_count(grid); row++) {
        const struct grid_cell *cells = &grid->cells.items[row * count];
        if (indent && (!row || strcmp(cells[heading].text, (cells - count)[heading].text) != 0)) {
            text_add_printable(&text, cells[heading].text);
            text_add(&text, "\n");
        }
        text_table_write_row(&table, row + 1, indent, &text);
    }
    console_print(&text, out);
    text_table_free(&table);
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
        } else if (is_time(column)) {
            struct text time = {0};
            datetime_write_utc((int64_t)cell->number, &time);
            json_add_string(object, column->key, text_string(&time));
            text_free(&time);
        } else {
            json_add_number(object, column->key, cell->number);
        }
    }
}

void grid_add_json(const struct grid *grid, cJSON *parent, const char *key)
{
    cJSON *rows = json_add_array(parent, key);
    for (size_t row = 0; row < grid_row_count(grid); row++)
        grid_add_row_json(grid, row, json_add_object(rows, NULL));
}

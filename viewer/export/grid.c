/* Prints rows as an aligned table, or adds them to JSON. */
#include "viewer/export/grid.h"

#include "viewer/model/moment.h"
#include "viewer/model/must.h"

#include <math.h>

enum {
    MAX_WIDTH = 48 /* a wider cell pushes the rest of its own row aside */
};

void grid_add_row(struct grid *grid, const struct grid_cell *cells)
{
    for (size_t i = 0; i < grid->column_count; i++)
        *must(array_push(&grid->cells)) =
            (struct grid_cell){cells[i].text ? must(strdup(cells[i].text)) : NULL, cells[i].number};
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
        moment_write((int64_t)cell->number, out);
    else if (column->kind == GRID_SIGNED && cell->number > 0)
        text_add(out, "+");
    if (column->kind == GRID_FIGURE || column->kind == GRID_SIGNED)
        unit_write(column->unit, cell->number, out);
    if (column->kind == GRID_MINUTE)
        text_truncate(out, text_length(out) - strlen(":00"));
    return text_width(text_string(out));
}

/* 0 for a column that is left out. */
static int column_width(const struct grid *grid, size_t index, struct text *scratch)
{
    const struct grid_column *column = &grid->columns[index];
    int widest = 0;
    for (size_t i = index; column->title && i < grid->cells.count; i += grid->column_count) {
        int width = cell_write(column, &grid->cells.items[i], scratch);
        widest = width > widest ? width : widest;
    }
    if (widest && widest < (int)strlen(column->title))
        return (int)strlen(column->title);
    return widest < MAX_WIDTH ? widest : MAX_WIDTH;
}

/* `cells` is NULL for the titles. */
static void row_print(const struct grid *grid, const struct grid_cell *cells, const int *widths,
                      struct text *scratch, FILE *out)
{
    static const struct grid_column title_column = {.kind = GRID_TEXT};
    int owed = 0; /* spaces, which only a later cell pays, so that no line ends in them */
    for (size_t i = 0; i < grid->column_count; i++) {
        const struct grid_column *column = &grid->columns[i];
        if (!widths[i])
            continue;
        int width = cells ? cell_write(column, &cells[i], scratch)
                          : cell_write(&title_column, &TEXT_CELL(column->title), scratch);
        int padding = width < widths[i] ? widths[i] - width : 0;
        bool left = column->kind == GRID_TEXT || is_moment(column);
        owed += left ? 0 : padding;
        if (text_length(scratch)) {
            fprintf(out, "%*s%s", owed, "", text_string(scratch));
            owed = 0;
        }
        owed += 2 + (left ? padding : 0);
    }
    fputc('\n', out);
}

void grid_print(const struct grid *grid, FILE *out)
{
    struct text scratch = {0};
    int *widths = must(calloc(grid->column_count, sizeof *widths));
    for (size_t i = 0; i < grid->column_count; i++)
        widths[i] = column_width(grid, i, &scratch);

    row_print(grid, NULL, widths, &scratch, out);
    for (size_t first = 0; first < grid->cells.count; first += grid->column_count)
        row_print(grid, &grid->cells.items[first], widths, &scratch, out);

    must(!scratch.failed);
    free(widths);
    text_free(&scratch);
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
            moment_write_utc((int64_t)cell->number, &moment);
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

void line_print(FILE *out, const char *format, ...)
{
    struct text line = {0};
    va_list arguments;
    va_start(arguments, format);
    text_vaddf_printable(&line, format, arguments);
    va_end(arguments);
    must(!line.failed);
    fprintf(out, "%s\n", text_string(&line));
    text_free(&line);
}

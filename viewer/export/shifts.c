/* Shifts as rows, sentences and JSON. */
#include "viewer/export/shifts.h"

#include "viewer/model/moment.h"

#include <math.h>

enum {
    CELL_TIME,
    CELL_PATH
};

static const struct grid_column shift_columns[] = {
    [CELL_TIME] = {"time", "WHEN", GRID_MOMENT, UNIT_NONE},
    [CELL_PATH] = {"path", "SCOPE", GRID_TEXT, UNIT_NONE},
    {"before_ms", "from ms", GRID_FIGURE, UNIT_MS},
    {"after_ms", "to ms", GRID_FIGURE, UNIT_MS},
    {"per", NULL, GRID_TEXT, UNIT_NONE},
    {"change_percent", "change", GRID_SIGNED, UNIT_PERCENT},
    {"name", NULL, GRID_TEXT, UNIT_NONE},
    {"host", "HOST", GRID_TEXT, UNIT_NONE},
    {"build", "BUILD", GRID_TEXT, UNIT_NONE},
    {"earlier_build", "WAS", GRID_TEXT, UNIT_NONE},
};

struct grid shifts_grid(void)
{
    return GRID_OF(shift_columns);
}

static double shift_percent(const struct scope_shift *shift)
{
    return shift->before_ms > 0 ? 100 * (shift->after_ms / shift->before_ms - 1) : NAN;
}

void shifts_add(void *grid, const struct scope_shift *shift)
{
    grid_add_row(grid, (struct grid_cell[]){
                           NUMBER_CELL(shift->time_ms),
                           TEXT_CELL(shift->path),
                           NUMBER_CELL(shift->before_ms),
                           NUMBER_CELL(shift->after_ms),
                           TEXT_CELL(shift->per_frame ? "frame" : "call"),
                           NUMBER_CELL(shift_percent(shift)),
                           TEXT_CELL(shift->program),
                           TEXT_CELL(shift->host),
                           TEXT_CELL(shift->build),
                           TEXT_CELL(shift->earlier_build),
                       });
}

static int row_compare(const void *left, const void *right)
{
    const struct grid_cell *a = left, *b = right;
    if (a[CELL_TIME].number != b[CELL_TIME].number)
        return a[CELL_TIME].number < b[CELL_TIME].number ? -1 : 1;
    return strcmp(a[CELL_PATH].text, b[CELL_PATH].text);
}

void shifts_sort(struct grid *grid)
{
    if (grid->cells.count)
        qsort(grid->cells.items, grid->cells.count / grid->column_count,
              grid->column_count * sizeof *grid->cells.items, row_compare);
}

void shift_print(const struct scope_shift *shift, FILE *out)
{
    struct text line = {0};
    moment_write(shift->time_ms, &line);
    text_addf(&line, "  %s on %s: %s went from ", shift->program, shift->host, shift->path);
    duration_write(shift->before_ms, &line);
    text_add(&line, " to ");
    duration_write(shift->after_ms, &line);
    text_add(&line, shift->per_frame ? " a frame" : " a call");
    if (shift->before_ms > 0)
        text_addf(&line, " (%+.0f%%)", shift_percent(shift));
    if (*shift->build)
        text_addf(&line, ", build %s", shift->build);
    if (shift->earlier_build && *shift->earlier_build)
        text_addf(&line, ", was %s", shift->earlier_build);
    line_print(out, "%s", text_string(&line));
    text_free(&line);
}

void shift_print_json(const struct scope_shift *shift, FILE *out)
{
    struct grid grid = shifts_grid();
    shifts_add(&grid, shift);
    cJSON *object = json_new();
    grid_add_row_json(&grid, 0, object);
    json_print_line(object, out);
    grid_free(&grid);
}

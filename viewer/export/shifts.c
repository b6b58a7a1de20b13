/* Shifts as rows, sentences and JSON. */
#include "viewer/export/shifts.h"

#include "viewer/base/datetime.h"
#include "viewer/export/console.h"

#include <math.h>

enum {
    CELL_TIME,
    CELL_PATH
};

static const struct grid_column shift_columns[] = {
    [CELL_TIME] = {"time", NULL, .kind = GRID_TIME},
    [CELL_PATH] = {"path", "SCOPE", .kind = GRID_TEXT},
    {"before_ms", "from", GRID_FIGURE, .unit = UNIT_MS},
    {"after_ms", "to", GRID_FIGURE, .unit = UNIT_MS},
    {"per", "PER", .kind = GRID_TEXT},
    {"change_percent", "change", GRID_SIGNED, .unit = UNIT_PERCENT},
    {"name", NULL, .kind = GRID_TEXT},
    {"host", NULL, .kind = GRID_TEXT},
    {"earlier_host", NULL, .kind = GRID_TEXT},
    {"build", NULL, .kind = GRID_TEXT},
    {"earlier_build", NULL, .kind = GRID_TEXT},
    {NULL, NULL, .kind = GRID_HEADING},
};

struct grid shifts_grid(void)
{
    return GRID_OF(shift_columns);
}

static double shift_percent(const struct scope_shift *shift)
{
    return shift->before_ms > 0 ? 100 * (shift->after_ms / shift->before_ms - 1) : NAN;
}

static void write_label(const char *words, const char *label, const char *earlier, struct text *out)
{
    if (*label)
        text_addf(out, "%s%s", words, label);
    if (*label && earlier && *earlier)
        text_addf(out, " (was %s)", earlier);
}

/* When and where it was. */
static void write_heading(const struct scope_shift *shift, struct text *out)
{
    datetime_write(shift->time_ms, out);
    text_addf(out, "  %s", shift->program);
    write_label(" on ", shift->host, shift->earlier_host, out);
    write_label(", build ", shift->build, shift->earlier_build, out);
}

void shifts_add(void *grid, const struct scope_shift *shift)
{
    struct text heading = {0};
    write_heading(shift, &heading);
    grid_add_row(grid, (struct grid_cell[]){
                           NUMBER_CELL(shift->time_ms),
                           TEXT_CELL(shift->path),
                           NUMBER_CELL(shift->before_ms),
                           NUMBER_CELL(shift->after_ms),
                           TEXT_CELL(cost_unit_name(shift->unit)),
                           NUMBER_CELL(shift_percent(shift)),
                           TEXT_CELL(shift->program),
                           TEXT_CELL(shift->host),
                           TEXT_CELL(shift->earlier_host),
                           TEXT_CELL(shift->build),
                           TEXT_CELL(shift->earlier_build),
                           TEXT_CELL(text_string(&heading)),
                       });
    text_free(&heading);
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
        qsort(grid->cells.items, grid_row_count(grid),
              grid->column_count * sizeof *grid->cells.items, row_compare);
}

void shift_print(const struct scope_shift *shift, FILE *out)
{
    struct text line = {0};
    write_heading(shift, &line);
    text_addf(&line, ": %s went from ", shift->path);
    duration_write(shift->before_ms, &line);
    text_add(&line, " to ");
    duration_write(shift->after_ms, &line);
    text_addf(&line, " a %s", cost_unit_name(shift->unit));
    if (shift->before_ms > 0)
        text_addf(&line, " (%+.0f%%)", shift_percent(shift));
    console_line(out, "%s", text_string(&line));
    text_free(&line);
}

void shift_print_json(const struct scope_shift *shift, FILE *out)
{
    struct grid grid = shifts_grid();
    shifts_add(&grid, shift);
    cJSON *object = json_new();
    json_add_string(object, "event", "shift");
    grid_add_row_json(&grid, 0, object);
    json_print_line(object, out);
    grid_free(&grid);
}

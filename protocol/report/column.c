/* The table of columns, and how their values are written and ordered. */
#include "protocol/report/column.h"

#include <math.h>
#include <strings.h>

const struct column columns[COLUMN_END] = {
    {.key = "path", .word = "name", .title = "SCOPE", .width = 5},
#define COLUMN(id, member, word, title, unit, wide, ...)                                          \
    {#member,    offsetof(struct row_figures, member), word, title, UNIT_##unit, .width = (wide), \
     __VA_ARGS__},
#include "protocol/column_list.h"
#undef COLUMN
};

enum column_id column_find(const char *name)
{
    enum column_id column = COLUMN_NAME;
    while (column < COLUMN_END && strcasecmp(name, columns[column].key) != 0 &&
           strcasecmp(name, columns[column].word) != 0)
        column++;
    return column;
}

double column_value(enum column_id column, const struct row_figures *figures)
{
    double value = NAN;
    if (column != COLUMN_NAME)
        memcpy(&value, (const char *)figures + columns[column].offset, sizeof value);
    return value;
}

/* Two digits for what comes from a histogram, unless they would contradict a figure beside it. */
static int digits_of(enum column_id column, const struct row_figures *figures)
{
    bool rough = figures->rough_extremes;
    if (columns[column].unit != UNIT_ROUGH_MS && column != COLUMN_MIN && column != COLUMN_MAX)
        return TIME_DIGITS;
    int min_digits = rough ? rough_digits(figures->min_ms, 0, figures->avg_ms) : TIME_DIGITS;
    int max_digits = rough ? rough_digits(figures->max_ms, figures->avg_ms, NAN) : TIME_DIGITS;
    if (column == COLUMN_MIN || column == COLUMN_MAX)
        return column == COLUMN_MIN ? min_digits : max_digits;
    return rough_digits(column_value(column, figures),
                        min_digits == TIME_DIGITS ? figures->min_ms : 0,
                        max_digits == TIME_DIGITS ? figures->max_ms : NAN);
}

void column_write(enum column_id column, const struct row_figures *figures, struct text *out)
{
    size_t start = text_length(out);
    double value = column_value(column, figures);
    if (unit_is_time(columns[column].unit) && value > 0)
        time_write(value, digits_of(column, figures), "", out);
    else
        unit_write(columns[column].unit, value, out);
    double high = column_value(columns[column].high, figures);
    if (isnan(high))
        return;

    /* A range whose ends would read the same is one number. */
    size_t length = text_length(out) - start;
    text_add(out, "-");
    unit_write(columns[column].unit, high, out);
    const char *cell = text_string(out) + start;
    if (text_length(out) == start + 2 * length + 1 && memcmp(cell, cell + length + 1, length) == 0)
        text_truncate(out, start + length);
}

static int compare_values(double a, double b)
{
    if (isnan(a) || isnan(b))
        return (isnan(a) != 0) - (isnan(b) != 0);
    return (a < b) - (a > b);
}

int column_compare(enum column_id column, enum span span, const struct row *a, const struct row *b)
{
    /* A range goes by its best estimate, and the gains of two loops are not of one kind. */
    bool is_gain = column == COLUMN_HALF_CUT || column == COLUMN_SPEEDUP;
    bool both = !isnan(a->in[span].speedup) && !isnan(b->in[span].speedup);
    if (is_gain && both && a->loop != b->loop)
        return a->in_headline || (!b->in_headline && a->loop < b->loop) ? -1 : 1;
    enum column_id in_turn[] = {is_gain ? COLUMN_SPEEDUP_BEST : column, column,
                                columns[column].high};
    for (size_t i = 0; i < COUNT_OF(in_turn); i++) {
        int order = compare_values(column_value(in_turn[i], &a->in[span]),
                                   column_value(in_turn[i], &b->in[span]));
        if (order)
            return order;
    }
    if (column != COLUMN_NAME && row_is_estimate(a) != row_is_estimate(b))
        return row_is_estimate(a) ? 1 : -1;
    if (column != COLUMN_NAME && row_is_estimate(a) && a->in[span].total_ms != b->in[span].total_ms)
        return compare_values(a->in[span].total_ms, b->in[span].total_ms);
    int order = strcasecmp(a->name, b->name);
    order = order ? order : strcmp(a->name, b->name);
    return order ? order : (a->id > b->id) - (a->id < b->id);
}

struct sorting {
    const struct row *rows;
    enum column_id column;
    bool idle_last;
};

static int compare_backwards(const void *left, const void *right, void *data)
{
    const struct sorting *by = data;
    const struct row *a = &by->rows[*(const uint32_t *)right],
                     *b = &by->rows[*(const uint32_t *)left];
    if (by->idle_last && a->idle != b->idle)
        return a->idle ? 1 : -1;
    return column_compare(by->column, SPAN_RUN, a, b);
}

static bool sort_rows(const struct figures *figures, struct sorting by, row_order *order)
{
    bool flat = figures->request.tree == TREE_FLAT;
    row_order pending = {0}; /* a stack, with the next row to list on top */
    bool fits = array_resize(order, figures->rows.count) && array_resize(&pending, order->count);
    size_t base = 0, height = 0;
    for (uint32_t i = 0; fits && i < order->count; i++)
        if (flat ? by.rows[i].kind != ROW_FUNCTION : by.rows[i].parent == NO_INDEX)
            pending.items[height++] = i;
    for (size_t listed = 0; fits && listed < order->count; listed++) {
        qsort_r(pending.items + base, height - base, sizeof *pending.items, compare_backwards, &by);
        order->items[listed] = pending.items[base = --height];
        for (uint32_t child = by.rows[order->items[listed]].first_child; child != NO_INDEX;
             child = by.rows[child].next_sibling)
            if (!flat || by.rows[child].kind == ROW_FUNCTION)
                pending.items[height++] = child;
    }
    array_free(&pending);
    return fits;
}

bool column_sort_rows(const struct figures *figures, enum column_id column, row_order *order)
{
    return sort_rows(figures, (struct sorting){figures->rows.items, column, false}, order);
}

bool column_sort_for_table(const struct figures *figures, enum column_id column, row_order *order)
{
    enum column_id share = figures->request.tree == TREE_FLAT ? COLUMN_ROOT_SHARE : COLUMN_SHARE;
    bool idle_last = column == share || column == COLUMN_WORK_SHARE_BEST;
    return sort_rows(figures, (struct sorting){figures->rows.items, column, idle_last}, order);
}

/* The order of a process's rows. outline_lines.c picks those that are listed. */
#include "viewer/model/live/outline.h"

#include "viewer/base/or_die.h"

#include <math.h>

struct sorter {
    const struct row *rows;
    const struct outline_order *order;
};

/* Half-cut rates all lie close to the present one: what tells them apart is the gain. */
static double weight_of(const struct sorter *sorter, uint32_t row)
{
    const struct outline_order *order = sorter->order;
    const struct row_figures *figures = &sorter->rows[row].in[order->span];
    if (order->values)
        return order->values[row];
    if (sorter->rows[row].idle)
        return NAN;
    if (order->column == COLUMN_HALF_CUT || order->column == COLUMN_SPEEDUP)
        return figures->speedup_best - 1;
    return column_value(order->column, figures);
}

/* Shares that are measured come before those that only guess that the loop waits for another
 * thread, and those before the shares of other loops. */
static int tier_of(const struct row *row)
{
    if (!row->in_headline)
        return 2;
    return row->loop != NO_INDEX && !(row->in[SPAN_RUN].work_percent > 0);
}

/* Absent figures come last, and idle rows after those, also when inverted. */
static int compare_rows(const void *left, const void *right, void *context)
{
    const struct sorter *sorter = context;
    const struct outline_order *order = sorter->order;
    const struct ranked *a = left, *b = right;
    const struct row *x = &sorter->rows[a->index], *y = &sorter->rows[b->index];
    if (!isnan(a->weight) != !isnan(b->weight))
        return isnan(a->weight) ? 1 : -1;
    if (isnan(a->weight) && order->column != COLUMN_NAME && x->idle != y->idle)
        return x->idle ? 1 : -1;
    if (order->column == COLUMN_WORK_SHARE_BEST && tier_of(x) != tier_of(y))
        return tier_of(x) - tier_of(y);
    /* Comparing weights is cheaper, but gains are ranked loop by loop. */
    bool is_gain =
        !order->values && (order->column == COLUMN_HALF_CUT || order->column == COLUMN_SPEEDUP);
    int natural = is_gain ? 0 : (a->weight < b->weight) - (a->weight > b->weight);
    if (!natural)
        natural =
            column_compare(order->column == COLUMN_WORK_SHARE_BEST ? COLUMN_TOTAL : order->column,
                           order->span, x, y);
    return order->inverted ? -natural : natural;
}

/* Turns groups of siblings into depth-first order. */
static void nest(ranked_list *order, const struct figures *figures)
{
    size_t count = order->count;
    const struct row *rows = figures->rows.items;
    struct placement {
        uint32_t size, offset; /* its rows; its place under its parent, later in the whole list */
    } *subtrees = or_die(calloc(count + 1, sizeof *subtrees));
    for (size_t i = count; i--;) {
        subtrees[i].size++;
        if (rows[i].parent != NO_INDEX)
            subtrees[rows[i].parent].size += subtrees[i].size;
    }
    for (size_t i = 1; i < count; i++) {
        uint32_t row = order->items[i].index, before = order->items[i - 1].index;
        if (order->items[i].group == order->items[i - 1].group)
            subtrees[row].offset = subtrees[before].offset + subtrees[before].size;
    }
    for (uint32_t i = 0; i < count; i++) {
        if (rows[i].parent != NO_INDEX)
            subtrees[i].offset += subtrees[rows[i].parent].offset + 1;
        order->items[subtrees[i].offset] = (struct ranked){.id = rows[i].id, .index = i};
    }
    free(subtrees);
}

/* Lists the row `first` and its siblings, or in a flat list every row, and sorts them. */
static void add_group(ranked_list *list, struct sorter *sorter, uint32_t first, size_t row_count)
{
    bool flat = sorter->order->flat;
    size_t start = list->count;
    for (uint32_t i = first; i < row_count; i = flat ? i + 1 : sorter->rows[i].next_sibling)
        *or_die(array_push(list)) = (struct ranked){
            .id = sorter->rows[i].id, .index = i, .group = first, .weight = weight_of(sorter, i)};
    if (list->count > start + 1)
        qsort_r(&list->items[start], list->count - start, sizeof *list->items, compare_rows,
                sorter);
}

void outline_sort(struct outline *outline, const struct figures *figures,
                  const struct outline_order *order, struct ranking *ranking)
{
    struct sorter sorter = {figures->rows.items, order};
    size_t count = figures->rows.count;
    outline->flat = order->flat;
    outline->by_share = order->column == COLUMN_WORK_SHARE_BEST && !order->flat && !order->inverted;
    outline->order.count = 0;
    add_group(&outline->order, &sorter, order->flat ? 0 : figures->first_row, count);
    for (size_t i = 0; i < count && !order->flat; i++)
        add_group(&outline->order, &sorter, sorter.rows[i].first_child, count);
    ranking_stabilize(ranking, &outline->order);
    if (!order->flat)
        nest(&outline->order, figures);
}

void outline_free(struct outline *outline)
{
    array_free(&outline->order);
    array_free(&outline->lines);
    map_free(&outline->choices);
}

/* The order of a process's rows. outline_lines.c picks those that are listed. */
#include "viewer/model/live/outline.h"

#include "viewer/base/or_die.h"

#include <math.h>

struct sorter {
    const struct row *rows;
    const struct outline_order *order;
};

static bool is_by_name(const struct outline_order *order)
{
    return order->column == COLUMN_NAME && !order->values;
}

static bool is_by_gain(const struct outline_order *order)
{
    return order->column == COLUMN_HALF_CUT || order->column == COLUMN_SPEEDUP;
}

/* NaN for an idle row, so that the ranking never moves it up. Half-cut rates all lie close to the
 * present one, so their weight is the gain. */
static double weight_of(const struct sorter *sorter, uint32_t row)
{
    const struct outline_order *order = sorter->order;
    const struct row_figures *figures = &sorter->rows[row].in[order->span];
    if (sorter->rows[row].idle)
        return NAN;
    if (order->values)
        return order->values[row];
    return is_by_gain(order) ? figures->speedup_best - 1 : column_value(order->column, figures);
}

/* Rows go by tier first, also when the order is inverted. */
enum tier {
    TIER_MEASURED,
    TIER_BESIDE,     /* by share: on another thread, which the loop may or may not wait for */
    TIER_OTHER_LOOP, /* by share */
    TIER_NO_FIGURE,
    TIER_IDLE,
};

static enum tier tier_of(const struct sorter *sorter, const struct ranked *ranked)
{
    const struct row *row = &sorter->rows[ranked->index];
    if (is_by_name(sorter->order))
        return TIER_MEASURED;
    if (isnan(ranked->weight))
        return row->idle ? TIER_IDLE : TIER_NO_FIGURE;
    if (sorter->order->column != COLUMN_WORK_SHARE_BEST)
        return TIER_MEASURED;
    if (!row->in_headline)
        return TIER_OTHER_LOOP;
    bool beside = row->loop != NO_INDEX && !(row->in[SPAN_RUN].work_percent > 0);
    return beside ? TIER_BESIDE : TIER_MEASURED;
}

static int compare_rows(const void *left, const void *right, void *context)
{
    const struct sorter *sorter = context;
    const struct outline_order *order = sorter->order;
    const struct ranked *a = left, *b = right;
    int tiers = (int)tier_of(sorter, a) - (int)tier_of(sorter, b);
    if (tiers)
        return tiers;
    /* Comparing weights is cheaper, but gains are ranked loop by loop. */
    int natural = is_by_gain(order) ? 0 : (a->weight < b->weight) - (a->weight > b->weight);
    if (!natural)
        natural =
            column_compare(order->column == COLUMN_WORK_SHARE_BEST ? COLUMN_TOTAL : order->column,
                           order->span, &sorter->rows[a->index], &sorter->rows[b->index]);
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

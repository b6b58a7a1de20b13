/* Keeps near-equal rows from changing places at every refresh. */
#include "viewer/model/live/ranking.h"

#include "protocol/containers/map.h"
#include "viewer/base/or_die.h"

#include <math.h>

/* Two weights are near-equal within this part of their own size, or of the largest weight. */
static const double own_margin = 0.05, largest_margin = 0.0001;

#define ABSENT UINT32_MAX

/* Finds rows in the exact order. Most keep their index, which spares them a look-up by id. */
struct finder {
    const ranked_list *rows;
    ARRAY(uint32_t) by_index;
    struct map by_id; /* filled when first needed */
};

static uint32_t find_row(struct finder *finder, const struct ranked *former)
{
    const ranked_list *rows = finder->rows;
    uint32_t guess =
        former->index < finder->by_index.count ? finder->by_index.items[former->index] : 0;
    if (rows->items[guess].id == former->id)
        return guess;
    if (!finder->by_id.count)
        for (size_t i = 0; i < rows->count; i++)
            or_die(map_put(&finder->by_id, rows->items[i].id, i));
    const uint64_t *found = map_find(&finder->by_id, former->id);
    return found ? (uint32_t)*found : ABSENT;
}

/* What is worked out for each position in the exact order. */
struct slot {
    uint32_t group_start;
    uint32_t listed; /* at a group's start: how many of its slots have their `former` */
    uint32_t former; /* the row that would stand here in the remembered order */
    bool remembered, placed;
};

static void list_former(struct slot *slots, uint32_t row)
{
    uint32_t start = slots[row].group_start;
    slots[start + slots[start].listed++].former = row;
    slots[row].remembered = true;
}

/* New rows come last in their groups. */
static void list_former_order(const struct ranking *ranking, const ranked_list *rows,
                              struct slot *slots)
{
    struct finder finder = {.rows = rows};
    for (uint32_t i = 0; i < rows->count; i++) {
        const struct ranked *row = &rows->items[i];
        slots[i].group_start = i && row->group == row[-1].group ? slots[i - 1].group_start : i;
        if (row->index >= finder.by_index.count)
            or_die(array_resize(&finder.by_index, row->index + 1));
        finder.by_index.items[row->index] = i;
    }
    ARRAY_FOR_EACH (former, &ranking->shown) {
        uint32_t row = find_row(&finder, former);
        if (row != ABSENT && !slots[row].remembered)
            list_former(slots, row);
    }
    for (uint32_t i = 0; i < rows->count; i++)
        if (!slots[i].remembered)
            list_former(slots, i);
    array_free(&finder.by_index);
    map_free(&finder.by_id);
}

static bool near_equal(double a, double b, double largest)
{
    double gap = fabs(a - b);
    return gap <= own_margin * fabs(a) || gap <= own_margin * fabs(b) ||
           gap <= largest_margin * largest;
}

/* Each place goes to the row that is next in the old order, unless the first of those left in the
 * exact order clearly beats it. */
static void stabilize_group(const struct ranked *exact, struct slot *slots, size_t first,
                            struct ranked *shown)
{
    size_t end = first + slots[first].listed, leader = first, next = first;
    double largest = 0;
    for (size_t i = first; i < end; i++)
        largest = fmax(largest, fabs(exact[i].weight));
    for (size_t i = first; i < end; i++) {
        while (slots[leader].placed)
            leader++;
        while (slots[slots[next].former].placed)
            next++;
        size_t former = slots[next].former;
        size_t chosen =
            near_equal(exact[former].weight, exact[leader].weight, largest) ? former : leader;
        shown[i] = exact[chosen];
        slots[chosen].placed = true;
    }
}

void ranking_stabilize(struct ranking *ranking, ranked_list *rows)
{
    if (!rows->count)
        return;
    struct slot *slots = or_die(calloc(rows->count, sizeof *slots));
    list_former_order(ranking, rows, slots);
    or_die(array_resize(&ranking->shown, rows->count));
    for (size_t first = 0; first < rows->count; first += slots[first].listed)
        stabilize_group(rows->items, slots, first, ranking->shown.items);
    memcpy(rows->items, ranking->shown.items, rows->count * sizeof *rows->items);
    free(slots);
}

void ranking_forget(struct ranking *ranking)
{
    array_free(&ranking->shown);
}

/* Keeps near-equal rows from changing places at every refresh. */
#include "viewer/model/live/ranking.h"

#include "viewer/base/or_die.h"

#include <math.h>

/* Two weights are near-equal within this part of their own size, or of the largest weight. */
static const double own_margin = 0.05, largest_margin = 0.0001;

struct old_place {
    uint64_t place; /* in the remembered order */
    size_t exact;
};

static int compare_old_places(const void *left, const void *right)
{
    const struct old_place *a = left, *b = right;
    if (a->place != b->place)
        return a->place < b->place ? -1 : 1;
    return a->exact < b->exact ? -1 : 1;
}

static bool near_equal(double a, double b, double largest)
{
    return fabs(a - b) <= fmax(own_margin * fmax(fabs(a), fabs(b)), largest_margin * largest);
}

static void stabilize_group(const struct ranking *ranking, struct ranked *rows, size_t count)
{
    if (count < 2 || !ranking->places.count)
        return;
    struct old_place *old = or_die(calloc(count, sizeof *old));
    struct ranked *exact = memcpy(or_die(calloc(count, sizeof *rows)), rows, count * sizeof *rows);
    bool *placed = or_die(calloc(count, sizeof *placed));
    double largest = 0;
    for (size_t i = 0; i < count; i++) {
        const uint64_t *place = map_find(&ranking->places, rows[i].id);
        old[i] = (struct old_place){place ? *place : UINT64_MAX, i};
        largest = fmax(largest, fabs(rows[i].weight));
    }
    qsort(old, count, sizeof *old, compare_old_places);

    /* Each place goes to the row that is next in the old order, unless the first of those left
     * in the exact order clearly beats it. */
    size_t leader = 0, next_old = 0;
    for (size_t i = 0; i < count; i++) {
        while (placed[leader])
            leader++;
        while (placed[old[next_old].exact])
            next_old++;
        size_t former = old[next_old].exact;
        size_t chosen =
            near_equal(exact[former].weight, exact[leader].weight, largest) ? former : leader;
        rows[i] = exact[chosen];
        placed[chosen] = true;
    }
    free(old);
    free(exact);
    free(placed);
}

void ranking_stabilize(struct ranking *ranking, ranked_list *rows)
{
    for (size_t first = 0, end = 1; first < rows->count; first = end++) {
        while (end < rows->count && rows->items[end].group == rows->items[first].group)
            end++;
        stabilize_group(ranking, &rows->items[first], end - first);
    }
    if (ranking->places.count > rows->count)
        ranking_forget(ranking);
    for (size_t i = 0; i < rows->count; i++)
        or_die(map_put(&ranking->places, rows->items[i].id, i));
}

void ranking_forget(struct ranking *ranking)
{
    map_free(&ranking->places);
}

/* Keeps near-equal rows from changing places at every refresh. */
#include "viewer/model/live/ranking.h"

#include "viewer/base/or_die.h"

#include <math.h>

/* Two weights are near-equal within this part of their own size, or of the largest weight. */
static const double own_margin = 0.05, largest_margin = 0.0001;

struct seat {
    uint64_t place; /* in the remembered order */
    size_t exact;
};

static int compare_seats(const void *left, const void *right)
{
    const struct seat *a = left, *b = right;
    if (a->place != b->place)
        return a->place < b->place ? -1 : 1;
    return a->exact < b->exact ? -1 : 1;
}

static bool near_equal(double a, double b, double largest)
{
    return fabs(a - b) <= fmax(own_margin * fmax(fabs(a), fabs(b)), largest_margin * largest);
}

static void steady_group(const struct ranking *ranking, struct ranked *rows, size_t count)
{
    if (count < 2 || !ranking->places.count)
        return;
    struct seat *seats = or_die(calloc(count, sizeof *seats));
    struct ranked *exact = memcpy(or_die(calloc(count, sizeof *rows)), rows, count * sizeof *rows);
    bool *placed = or_die(calloc(count, sizeof *placed));
    double largest = 0;
    for (size_t i = 0; i < count; i++) {
        const uint64_t *place = map_find(&ranking->places, rows[i].id);
        seats[i] = (struct seat){place ? *place : UINT64_MAX, i};
        largest = fmax(largest, fabs(rows[i].weight));
    }
    qsort(seats, count, sizeof *seats, compare_seats);

    /* Each place goes to the row that is next in the old order, unless the leader of those left
     * clearly beats it. */
    size_t leader = 0, seat = 0;
    for (size_t i = 0; i < count; i++) {
        while (placed[leader])
            leader++;
        while (placed[seats[seat].exact])
            seat++;
        size_t sitting = seats[seat].exact;
        size_t chosen =
            near_equal(exact[sitting].weight, exact[leader].weight, largest) ? sitting : leader;
        rows[i] = exact[chosen];
        placed[chosen] = true;
    }
    free(seats);
    free(exact);
    free(placed);
}

void ranking_steady(struct ranking *ranking, ranked_list *rows)
{
    for (size_t first = 0, end = 1; first < rows->count; first = end++) {
        while (end < rows->count && rows->items[end].group == rows->items[first].group)
            end++;
        steady_group(ranking, &rows->items[first], end - first);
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

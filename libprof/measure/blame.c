/* The scopes that most passed their usual self time in a frame. */
#include "libprof/measure/blame.h"

#include "libprof/base/atomic.h"

static void swap_with_next(struct blame *item)
{
    struct blame first = item[0];
    item[0] = item[1];
    item[1] = first;
}

/* Moves one whose excess has changed to its place. */
static void sort_in(struct blames *blames, size_t at)
{
    struct blame *items = blames->items;
    int64_t excess = blame_excess(&items[at]);
    while (at + 1 < blames->count && blame_excess(&items[at + 1]) > excess)
        swap_with_next(&items[at++]);
    while (at && blame_excess(&items[at - 1]) < excess)
        swap_with_next(&items[--at]);
}

void blames_add(struct blames *blames, struct blame blame)
{
    struct blame *items = blames->items;
    size_t at = 0;
    while (at < blames->count && (items[at].path != blame.path || items[at].role != blame.role ||
                                  items[at].group != blame.group))
        at++;
    if (at < blames->count) {
        items[at].self += blame.self;
        items[at].usual += blame.usual;
        items[at].count += blame.count;
        items[at].usual_count += blame.usual_count;
    } else if (at < BLAMES_KEPT) {
        items[at] = blame;
        FENCE_SIGNAL(); /* a handler that jumps out must leave no item counted and unwritten */
        blames->count++;
    } else if (blame_excess(&items[--at]) < blame_excess(&blame)) {
        items[at] = blame;
    }
    sort_in(blames, at);
}

void blames_add_all(struct blames *blames, const struct blames *more, bool with_idle)
{
    for (size_t i = 0; i < more->count; i++)
        if (with_idle || more->items[i].role != ROLE_IDLE)
            blames_add(blames, more->items[i]);
}

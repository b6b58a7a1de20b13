/* The scopes that most passed their usual self time in a frame. */
#include "libprof/measure/blame.h"

#include "libprof/base/atomic.h"

void blames_add(struct blames *blames, struct blame blame)
{
    struct blame *items = blames->items;
    size_t at = 0;
    while (at < blames->count && (items[at].path != blame.path || items[at].role != blame.role ||
                                  items[at].group != blame.group))
        at++;
    if (at < blames->count) {
        blame.self += items[at].self;
        blame.usual += items[at].usual;
        blame.count += items[at].count;
        blame.usual_count += items[at].usual_count;
    } else if (at < BLAMES_KEPT) {
        items[at] = blame;
        FENCE_SIGNAL(); /* a handler that jumps out must leave no item counted and unwritten */
        blames->count++;
    }

    for (; at + 1 < blames->count && blame_excess(&items[at + 1]) > blame_excess(&blame); at++)
        items[at] = items[at + 1];
    for (; at && blame_excess(&items[at - 1]) < blame_excess(&blame); at--)
        if (at < BLAMES_KEPT)
            items[at] = items[at - 1];
    if (at < BLAMES_KEPT)
        items[at] = blame;
}

void blames_add_all(struct blames *blames, const struct blames *more, bool with_idle)
{
    for (size_t i = 0; i < more->count; i++)
        if (with_idle || more->items[i].role != ROLE_IDLE)
            blames_add(blames, more->items[i]);
}

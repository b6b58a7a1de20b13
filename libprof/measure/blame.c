/* The scopes that most passed their usual self time in a frame. */
#include "libprof/measure/blame.h"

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
    } else {
        blames->count += blames->count < BLAMES_KEPT;
    }

    for (; at + 1 < blames->count && blame_excess(&items[at + 1]) > blame_excess(&blame); at++)
        items[at] = items[at + 1];
    for (; at && blame_excess(&items[at - 1]) < blame_excess(&blame); at--)
        if (at < BLAMES_KEPT)
            items[at] = items[at - 1];
    if (at < BLAMES_KEPT)
        items[at] = blame;
}

/* The scopes in which a loop's fiber is suspended. */
#include "libprof/measure/suspension.h"

#include <sys/param.h>

static uint64_t weight(const struct suspension *item)
{
    return item->open.self + item->usual.self;
}

void suspensions_add(struct suspensions *all, const struct symbol *path, bool idle, uint64_t ticks)
{
    struct suspension *item = all->items, *least = item;
    for (; item < all->items + SUSPENSION_PATHS && item->path != path; item++)
        least = weight(item) < weight(least) ? item : least;
    if (item == all->items + SUSPENSION_PATHS) {
        if (weight(least) > ticks)
            return;
        *(item = least) = (struct suspension){.path = path, .idle = idle};
    }
    item->open.self += ticks;
    item->open.count++;
}

void suspensions_blame(const struct suspensions *all, uint64_t least, bool with_idle,
                       struct blames *blames)
{
    uint64_t frames = MAX(all->usual_frames, 1);
    for (const struct suspension *item = all->items; item < all->items + SUSPENSION_PATHS; item++) {
        struct blame blame = {.path = item->path,
                              .self = item->open.self,
                              .usual = item->usual.self / frames,
                              .count = item->open.count,
                              .usual_count = item->usual.count * USUAL_COUNT_FRAMES / frames,
                              .role = item->idle ? ROLE_IDLE : ROLE_OWN};
        if (blame.path && blame.self > blame.usual + least && (with_idle || !item->idle))
            blames_add(blames, blame);
    }
}

void suspensions_end_frame(struct suspensions *all, bool was_usual)
{
    all->usual_frames += was_usual;
    unsigned halvings = all->usual_frames >= 2 * CHECKPOINT_FRAMES;
    all->usual_frames >>= halvings;
    for (struct suspension *item = all->items; item < all->items + SUSPENSION_PATHS; item++) {
        if (was_usual)
            item->usual = (struct counts){(item->usual.self + item->open.self) >> halvings,
                                          (item->usual.count + item->open.count) >> halvings};
        item->open = (struct counts){0};
    }
}

/* The scopes that took most of a fiber's frame. */
#include "libprof/measure/fiber_parts.h"

#include <sys/param.h>

static uint64_t weight(const struct fiber_part *item)
{
    return item->open.self + item->usual.self;
}

void fiber_parts_add(struct fiber_parts *all, struct fiber_part part)
{
    struct fiber_part *least = all->items;
    for (struct fiber_part *item = least; item < all->items + FIBER_PARTS; item++) {
        if (item->path == part.path && item->suspended == part.suspended) {
            item->open.self += part.open.self;
            item->open.count += part.open.count;
            return;
        }
        least = weight(item) < weight(least) ? item : least;
    }
    /* By the frame, so that a new hitch gets in beside a long usual. */
    if (least->open.self + least->usual.self / MAX(all->usual_frames, 1) <= part.open.self)
        *least = part;
}

struct fiber_paths fiber_parts_paths(const struct fiber_parts *all)
{
    struct blames work = {0};
    for (const struct fiber_part *item = all->items; item < all->items + FIBER_PARTS; item++)
        if (item->open.self && !item->idle && !item->suspended && item->path != &unscoped_path)
            blames_add(&work, (struct blame){.path = item->path, .self = item->open.self});
    struct fiber_paths paths = {{&unscoped_path}};
    for (size_t i = 0; i < work.count; i++)
        paths.items[i] = work.items[i].path;
    return paths;
}

static struct blame blame_of(const struct fiber_parts *all, const struct fiber_part *item)
{
    uint64_t frames = MAX(all->usual_frames, 1);
    return (struct blame){.path = item->path,
                          .self = item->open.self,
                          .usual = item->usual.self / frames,
                          .count = item->open.count,
                          .usual_count = item->usual.count * USUAL_COUNT_FRAMES / frames,
                          .role = item->idle ? ROLE_IDLE : ROLE_OWN};
}

void fiber_parts_blame_running(const struct fiber_parts *all, uint64_t least, bool with_idle,
                               bool with_usual, struct blames *blames)
{
    struct blames ran = {0};
    int64_t excess = 0;
    for (const struct fiber_part *item = all->items; item < all->items + FIBER_PARTS; item++) {
        if (!item->open.self || item->suspended || (item->idle && !with_idle))
            continue;
        struct blame blame = blame_of(all, item);
        if (!with_usual)
            blame.usual = blame.usual_count = 0;
        blames_add(&ran, blame);
        excess += MAX(blame_excess(&blame), 0);
    }
    if (excess > (int64_t)least)
        blames_add_all(blames, &ran, true);
}

void fiber_parts_blame_suspended(const struct fiber_parts *all, uint64_t least, bool with_idle,
                                 struct blames *blames)
{
    for (const struct fiber_part *item = all->items; item < all->items + FIBER_PARTS; item++) {
        struct blame blame = blame_of(all, item);
        if (item->suspended && blame.self > blame.usual + least && (with_idle || !item->idle))
            blames_add(blames, blame);
    }
}

void fiber_parts_end_frame(struct fiber_parts *all, bool was_usual)
{
    all->usual_frames += was_usual;
    unsigned halvings = all->usual_frames >= 2 * CHECKPOINT_FRAMES;
    all->usual_frames >>= halvings;
    for (struct fiber_part *item = all->items; item < all->items + FIBER_PARTS; item++) {
        if (was_usual)
            item->usual = (struct counts){(item->usual.self + item->open.self) >> halvings,
                                          (item->usual.count + item->open.count) >> halvings};
        item->open = (struct counts){0};
    }
}

void fiber_parts_forget_usual(struct fiber_parts *all)
{
    all->usual_frames = 0;
    for (struct fiber_part *item = all->items; item < all->items + FIBER_PARTS; item++)
        item->usual = (struct counts){0};
}

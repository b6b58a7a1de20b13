/* What each path has taken of a fibers' loop's frames, under each tag. */
#include "libprof/measure/fiber_tags.h"

#include <sys/param.h>

/* NULL if there is no room. */
static struct tagged_path *find_or_add(struct fiber_tags *sums, const struct symbol *path)
{
    for (size_t i = 0; i < FIBER_TAGGED_PATHS; i++) {
        struct tagged_path *sum = &sums->paths[(path->index + i) % FIBER_TAGGED_PATHS];
        if (!sum->path)
            STORE_RELEASE(sum->path, path);
        if (sum->path == path)
            return sum;
    }
    return NULL;
}

void fiber_tags_add(struct fiber_tags *sums, const struct fiber_parts *parts,
                    const struct tag_set *tags, struct arena *arena)
{
    uint64_t lightest = UINT64_MAX;
    for (const struct fiber_part *part = parts->items; part < parts->items + FIBER_PARTS; part++) {
        lightest = MIN(lightest, part->open.self);
        struct tagged_path *sum =
            part->open.self && !part->idle ? find_or_add(sums, part->path) : NULL;
        if (!sum)
            continue;
        OWNER_ADD(sum->self, part->open.self);
        if (tags->count && !sum->self_by_tag)
            STORE_RELEASE(sum->self_by_tag,
                          arena_take(arena, BUDGET_COUNTERS, TAG_SLOTS * sizeof(uint64_t)));
        for (size_t i = 0; sum->self_by_tag && i < tags->count; i++)
            OWNER_ADD(sum->self_by_tag[tags->slots[i]], part->open.self);
    }
    OWNER_ADD(sums->lightest.self, lightest);
    OWNER_ADD(sums->lightest.count, lightest != 0);
}

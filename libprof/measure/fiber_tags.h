/* What each path has taken of a fibers' loop's frames, under each tag. A frame's tags are known
 * only at its end, and by then its contexts are on any thread. Times are in ticks. */
#pragma once

#include "libprof/measure/fiber_parts.h"
#include "libprof/measure/tag.h"

enum {
    FIBER_TAGGED_PATHS = 256 /* the first to be among a frame's heaviest */
};

/* It has one writer at a time. A zeroed one is empty. */
struct fiber_tags {
    struct tagged_path {
        const struct symbol *path;
        uint64_t self;
        uint64_t *self_by_tag; /* TAG_SLOTS of them, once a frame has had a tag; released */
    } paths[FIBER_TAGGED_PATHS];

    /* The lightest part of each frame that had room for no more. One as light may be missing. */
    struct counts lightest;
};

/* Adds the work of the open frame. */
void fiber_tags_add(struct fiber_tags *sums, const struct fiber_parts *parts,
                    const struct tag_set *tags, struct arena *arena);

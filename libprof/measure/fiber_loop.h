/* The loops whose frames fibers mark. Those at one place that run the same scopes are one loop, as
 * a pool's threads are. */
#pragma once

#include "libprof/measure/fiber_tags.h"
#include "libprof/measure/marking_fiber.h"

enum {
    FIBER_LOOPS = 32,
    FIBER_STRIPES = 16,
};

/* Any thread writes it. */
struct fiber_loop {
    struct place *place;            /* claimed by COMPARE_SWAP, like the next two */
    struct fiber_loop *merged_into; /* an earlier one that it has proved to be a part of */
    const struct symbol *main_path; /* the heaviest in its first frame */
    struct fiber_paths heaviest;    /* those that have lately been the heaviest in a frame */
    uint32_t heaviest_count;
    bool has_own_contexts;  /* see fiber_context.h */
    int64_t unframed_turns; /* see fiber_loops_settle */

    /* Its frames are the sum of these. A fiber adds to the first that is free, so none waits. */
    struct fiber_stripe {
        bool busy;         /* exchanged for the right to write the loop */
        struct loop *loop; /* released, like the next */
        struct fiber_tags *tags;
    } stripes[FIBER_STRIPES];
};

extern struct fiber_loop fiber_loops[FIBER_LOOPS];

/* The first at this place; NULL if there is no room for one. */
struct fiber_loop *fiber_loop_at(struct place *place);

/* NULL if the place has none, or several. */
const struct fiber_loop *fiber_loop_alone_at(const struct place *place);

/* Sets the fiber's loop, by the frame that ends now. Its parts must be held. */
void fiber_loop_choose(struct marking_fiber *fiber);

/* Judges the fiber's frame, and adds it to its loop. False if there is no room. */
bool fiber_loop_add(struct marking_fiber *fiber, bool has_parts, struct ended_frame *frame,
                    struct judgement *judgement);

void fiber_loops_after_fork(void);

/* The one that stands for it now. It may be NULL. */
static inline struct fiber_loop *fiber_loop_whole(const struct fiber_loop *loop)
{
    while (loop && LOAD(loop->merged_into))
        loop = LOAD(loop->merged_into);
    return (struct fiber_loop *)loop;
}

/* Loops whose marks are made by fibers. Threads that such fibers move between, or share, run jobs
 * and other fibers too; so a frame is the fiber's, from its mark to its next, and the threads count
 * as workers. Fibers at one place that run the same scopes are one loop, as a pool's threads are.
 *
 * Until a frame shows that the threads cannot count the marks at a place, they do, and the frames
 * here are only kept in reserve. Times are in ticks. */
#pragma once

#include "libprof/measure/marking_fiber.h"

enum {
    FIBER_LOOPS = 16,
    FIBER_STRIPES = 16,
};

struct fiber_loop {
    struct place *place; /* claimed by COMPARE_SWAP */
    bool is_taken;       /* exchanged by the first fiber to end a frame in it */
    bool has_paths;      /* released after those */
    struct fiber_paths paths;
    const struct thread *marker; /* of its latest frame */

    /* Its frames are the sum of these. A fiber adds to the first that is free, so none waits. */
    struct fiber_stripe {
        bool busy;         /* exchanged for the right to write the loop */
        struct loop *loop; /* released */
    } stripes[FIBER_STRIPES];
};

extern struct fiber_loop fiber_loops[FIBER_LOOPS];

/* For a mark in this fiber, while the thread is held and charged. Returns the place that it counts
 * for, or NULL if there are too many. */
struct place *fiber_loop_mark(struct thread *thread, unsigned depth, const void *id,
                              const void *address);

/* The first at this place; NULL if there is no room for one. */
struct fiber_loop *fiber_loop_at(struct place *place);

void fiber_loops_after_fork(void);

/* A loop whose marks are made by a fiber that moves between threads. Those run jobs too, so its
 * frames are the fiber's and not theirs: from mark to mark, with all that is not the fiber's idling
 * as work. The threads count as workers.
 *
 * Until the fiber marks or idles on a second thread, the loop is its thread's as any other, and the
 * frames here are only kept in reserve. Times are in ticks. */
#pragma once

#include "libprof/measure/thread.h"

enum {
    FIBER_LOOPS = 8
};

struct fiber_loop {
    struct place *place; /* of its first mark; claimed by COMPARE_SWAP */
    struct loop *loop;   /* released */
    bool has_moved;      /* for good; released */
    bool given_up;       /* for good: several fibers mark here, each in a loop of its own */

    bool marking; /* exchanged for the right to write the loop, and the next four */
    const void *fiber;
    const struct thread *marker;
    uint32_t marker_tid, marks_of_fiber;

    /* Any thread that runs the fiber adds to these. There may be two for a moment, as a C++
     * coroutine is often resumed before the thread that suspended it has said so. */
    uint64_t resumes, suspends, cpu_readings;
    uint64_t idle, waited_for_work, cpu_ns; /* of the open frame */
    uint64_t idle_since; /* profile time + 1, if it is suspended in an idle scope; else 0 */
    bool awaits_work;    /* that scope */
};

extern struct fiber_loop fiber_loops[FIBER_LOOPS];

/* These are for the thread itself, while it is held and charged. The first is for a mark in this
 * fiber, and returns the loop that has counted it, or NULL. */
struct fiber_loop *fiber_loop_mark(struct thread *thread, const void *fiber, const void *address);
void fiber_loop_resume(struct thread *thread, const void *fiber);
void fiber_loop_suspend(struct thread *thread, unsigned depth); /* if it runs one */

void fiber_loops_after_fork(void);

static inline bool fiber_loops_exist(void)
{
    return LOAD(fiber_loops->place);
}

static inline bool fiber_loop_has_moved(const struct fiber_loop *loop)
{
    return loop && LOAD_ACQUIRE(loop->has_moved);
}

/* The thread's own loop: NULL if it has none, or if that has proved to be a fiber's. */
static inline struct loop *thread_loop(const struct thread *thread)
{
    struct loop *loop = LOAD_ACQUIRE(thread->run.loop);
    return loop && !fiber_loop_has_moved(LOAD(loop->of_fiber)) ? loop : NULL;
}

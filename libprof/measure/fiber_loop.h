/* A loop whose marks are made by a fiber that moves between threads. Those run jobs too, so its
 * frames are the fiber's and not theirs: from mark to mark, with all that is not the fiber's idling
 * as work. The threads count as workers.
 *
 * Until the fiber marks or idles on a second thread, the loop is its thread's as any other, and the
 * frames here are only kept in reserve. Times are in ticks. */
#pragma once

#include "libprof/measure/suspension.h"
#include "libprof/measure/thread.h"

enum {
    FIBER_LOOPS = 8
};

struct idle_time {
    uint64_t all, for_work; /* the second in scopes that are named as a wait for work */
};

struct fiber_loop {
    struct place *place;  /* of its first mark; claimed by COMPARE_SWAP */
    struct loop *loop;    /* released */
    bool has_moved;       /* for good; released */
    bool given_up;        /* for good: several fibers mark here, each in a loop of its own */
    bool moves_in_scopes; /* for good: so the threads' marks tell nothing of its frames */

    bool marking; /* exchanged for the right to write the loop, and the next four */
    const void *fiber;
    const struct thread *marker;
    uint32_t marker_tid, marks_of_fiber;

    /* Any thread that runs the fiber adds to these. There may be two for a moment, as a C++
     * coroutine is often resumed before the thread that suspended it has said so. */
    uint64_t resumes, suspends, cpu_readings;
    struct idle_time idle, idle_outside; /* of the open frame: see idle_of_frame */
    uint64_t cpu_ns;
    struct suspensions suspensions;
    int stays; /* rises when it resumes on the thread that it left, and falls fast otherwise */

    /* While it is suspended in a scope: the innermost, which is NULL otherwise and released after
     * the rest. The time is profile time. */
    const struct symbol *suspended_in;
    uint64_t suspended_at;
    uint32_t suspended_tid;
    bool suspended_idle, suspended_for_work;
};

extern struct fiber_loop fiber_loops[FIBER_LOOPS];

/* These are for the thread itself, while it is held and charged. The first is for a mark in this
 * fiber, and returns the loop that it belongs to, or NULL. */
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

/* Nothing tells of a fiber's end. One that has left no scope open may have had it. */
static inline bool fiber_loop_may_have_ended(const struct fiber_loop *loop)
{
    return LOAD(loop->given_up) ||
           (LOAD(loop->resumes) == LOAD(loop->suspends) && !LOAD(loop->suspended_in));
}

/* The thread's own loop: NULL if it has none, or if that has proved to be a fiber's. */
static inline struct loop *thread_loop(const struct thread *thread)
{
    struct loop *loop = LOAD_ACQUIRE(thread->run.loop);
    return loop && !fiber_loop_has_moved(LOAD(loop->of_fiber)) ? loop : NULL;
}

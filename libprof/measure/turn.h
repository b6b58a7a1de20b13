/* The frames of a thread that takes turns at several loops. Times are in ticks. */
#pragma once

#include "libprof/measure/blame.h"
#include "libprof/measure/stretch.h"
#include "libprof/measure/thread.h"

enum {
    TURN_LOOPS = 16
};

/* What a context has done for one of its thread's loops. */
struct turn_part {
    struct counts all;   /* released after the rest */
    struct counts ended; /* before that frame */
    uint64_t frame;      /* the latest that it ran in, by this thread's count from 1 */
};

/* One of a thread's loops, and its frame that has not been counted yet. */
struct turn {
    struct place *place; /* these two are fixed, for the collector to read */
    struct loop *loop;
    uint64_t start;   /* profile time */
    uint64_t ends_at; /* the number of a mark at the place, by any thread; 0 if none is awaited */
    uint64_t work, idle;
    struct blames parts;
    struct ended_frame heaviest; /* of the stretches that it has had work in */
};

struct turns {
    uint32_t count; /* released after the newest is filled */
    struct turn *items[TURN_LOOPS];
};

/* In place of ending a frame of the thread's own. `whole` is the stretch's times, and `from` is
 * NULL if it belongs to no frame. */
void turns_mark(struct thread *thread, struct stretch stretch, struct ended_frame whole);

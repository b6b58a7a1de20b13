/* Tells a fiber's wait for its next frame from its waits for jobs, where neither is in an idle
 * scope. Times are in ticks. */
#pragma once

#include "libprof/measure/thread.h"

enum {
    FIBER_WAITS = 4
};

struct wait_site {
    uint16_t in, after; /* numbers for the open scope, and for those of the turn before */
};

/* Of one fiber; any thread that runs it writes this. A zeroed one knows nothing. */
struct fiber_waits {
    /* The points in its code at which it has lately waited. */
    struct wait_point {
        struct wait_site at;
        int16_t votes;   /* up for each wait that looks like the timer, and down for the others */
        bool seen;       /* in the open frame */
        uint32_t weight; /* its usual length in microseconds, less for each scope around it */
    } points[FIBER_WAITS];
    int16_t own_idling; /* rises with each frame in which it has idled in a plainer way */
    uint8_t frames;     /* it wraps */
    bool is_steady;     /* its latest frame had the usual length */

    /* As it was last suspended. */
    uint8_t depth;
    struct wait_site at;
    uint64_t jobs_work;
};

enum wait_kind {
    WAIT_UNKNOWN,
    WAIT_IN_WORK,
    WAIT_FOR_NEXT_FRAME,
};

/* `depth` is how many scopes the fiber has open. */
void fiber_waits_begin(struct fiber_waits *waits, struct wait_site at, unsigned depth);

struct ended_wait {
    uint64_t length;
    uint64_t own_work;     /* of its thread meanwhile, if the fiber has stayed on that */
    uint64_t others_marks; /* meanwhile, at its place */
    bool is_early;         /* there are too few frames to go by */
    bool is_named;         /* as a wait, by its scope */
};

/* The fiber is resumed on this thread. */
enum wait_kind fiber_waits_end(struct fiber_waits *waits, const struct thread *thread,
                               struct ended_wait wait);

/* `has_idled`: in an idle scope, or in another way that needs no telling. */
void fiber_waits_end_frame(struct fiber_waits *waits, bool has_idled, bool is_steady);

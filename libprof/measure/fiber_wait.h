/* Tells a fiber's wait for its next frame from its waits for jobs, where neither is in an idle
 * scope. Times are in ticks. */
#pragma once

#include "libprof/measure/thread.h"

enum {
    FIBER_WAITS = 3
};

/* Of one fiber; any thread that runs it writes this. A zeroed one knows nothing. */
struct fiber_waits {
    /* The points in its code at which it has lately waited. */
    struct wait_point {
        uint16_t in, after; /* the paths of the open scope, and of one that had just ended */
        int16_t votes;      /* up for each wait that no job ended, and down for the others */
        bool seen;          /* in the open frame */
        uint32_t usual_us;
    } points[FIBER_WAITS];
    int16_t own_pauses; /* rises with each frame in which it has paused in a plainer way */

    /* As it was last suspended. */
    uint16_t in, after;
    uint64_t jobs_work;
};

enum wait_kind {
    WAIT_UNKNOWN,
    WAIT_FOR_JOBS,
    WAIT_FOR_TIME,
};

/* For the call log: the thread has been in this context, as far as it can tell, for so long. */
void fiber_waits_note_work(const struct thread *thread, const struct context *context,
                           uint64_t ticks);

/* `ended` may be NULL. */
void fiber_waits_begin(struct fiber_waits *waits, const struct context *open,
                       const struct context *ended);

/* It is resumed on this thread after `away`. `own_work` is what the thread did meanwhile, if the
 * fiber has stayed on it. `is_new` says that there are too few frames to go by. */
enum wait_kind fiber_waits_end(struct fiber_waits *waits, const struct thread *thread,
                               uint64_t away, uint64_t own_work, bool is_new);

/* `has_paused`: in an idle scope, or in another way that needs no telling. */
void fiber_waits_end_frame(struct fiber_waits *waits, bool has_paused);

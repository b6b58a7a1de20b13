/* A look at one thread. For the sampler's thread. */
#pragma once

#include "libprof/sample/timer.h"

struct watched {
    bool listed;       /* in /proc, at the latest listing */
    bool is_new;       /* it began after sampling did, and has had no timer yet */
    uint64_t early_ns; /* what it had run when it was found */
    struct look look;
    uint64_t seen_ns; /* at that look */
    struct task_schedule schedule;

    /* Its time in each state that is not yet in the weight of a sample, or of a look. */
    int64_t blocked_ns;
    uint64_t waiting_ns, running_ns;

    /* In the last second or so: its CPU time under a timer, and the weights of those samples. */
    uint64_t timed_ns, ticked_ns;
    double tick_scale; /* for a signal's weight */

    bool lacks_names; /* its blocked sample must be taken again */
    uint64_t described_ns;
    struct thread_timer timer;
    struct sample sample; /* its latest, if it is blocked */
};

/* Gives the collector what it finds. `room` is to work in. False if the thread has ended. */
bool look_at(struct watched *thread, const struct round *round, struct snapshot *room);

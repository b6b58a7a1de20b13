/* Measures what the library's calls cost the thread that makes them. No price list would do: with
 * cold caches a scope costs ten times what it does in a tight loop. So a small share of the real
 * calls are timed, and each stands for the others since the last.
 *
 * An end is never timed, as that would lengthen its scope. It finds everything in the cache, and is
 * counted with its begin, as one reading of the clock. */
#pragma once

#include "libprof/base/atomic.h"

#include <stdbool.h>
#include <stdint.h>

extern THREAD_LOCAL int32_t cost_countdown;

/* Of threads that have no counters, mostly as they end. The collector exchanges it. */
extern uint64_t cost_of_endings;

/* Counts a call. True if it is one to time. */
static inline bool cost_is_due(void)
{
    return RARELY(--cost_countdown < 0);
}

/* A sample is taken in rounds, of which only the last makes the call. */
enum cost_round {
    COST_EMPTY = 1, /* shows what the timing takes */
    COST_READ,      /* reads the clock */
    COST_CALL,
};

struct cost_sample {
    bool begins_scope;
    enum cost_round round;
    uint64_t entered; /* the sample is a cost too */
    uint64_t start, took[COST_CALL + 1];
};

/* Ends one round and starts the next. False after the last. */
bool cost_next_round(struct cost_sample *sample);

/* Makes the call, which is then not due, and times it. */
#define COST_TIME(call, begins)                                                               \
    for (struct cost_sample sample_ = {.begins_scope = (begins)}; cost_next_round(&sample_);) \
        if (sample_.round == COST_CALL)                                                       \
    (call)

/* Whether the library's own code, if it took so many ticks, must have been preempted. */
bool cost_was_preempted(uint64_t ticks);

/* For work that times itself, from `start` to now: a frame mark, a thread's start or end, or what
 * is rare in a scope. It looked at so many contexts, and stands for so many of its kind. */
void cost_add_since(uint64_t start, uint32_t contexts, unsigned times);

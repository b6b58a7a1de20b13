/* What is usual for the requests of one path. Times are in ticks. */
#pragma once

#include "libprof/measure/cpu_meter.h"
#include "libprof/measure/slow_detector.h"

/* One serves all threads. Whoever exchanges `busy` may update
 * it, and nobody waits for that. */
struct request_usual {
    struct threshold {
        uint64_t usual, limit; /* for any thread to read; the limit is 0 until one has ended */
    } work, unidle, length;
    uint64_t next_sample; /* profile time: before that, a brief request is not sampled */
    _Alignas(CACHE_LINE) bool busy;
    uint64_t last_slow_end; /* profile time */
    int64_t slow_lead;      /* since then: how many more have been slow than not */
    unsigned slow_streak;   /* of the latest such spells, in which several were, and most */
    uint64_t streak_since;  /* profile time */
    struct slow_detector work_detector, unidle_detector, length_detector;
};

/* Finds or adds; NULL if there is no memory. */
struct request_usual *request_usual_of(const struct symbol *path);

/* `unidle` is the request's work, with its time suspended in scopes that are not idle. */
void request_usual_update(struct request_usual *usual, const struct ended_frame *frame,
                          uint64_t unidle, bool slow);

void request_usuals_after_fork(void);

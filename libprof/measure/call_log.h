/* What a thread has lately been doing, for the slow frames of any thread to look back on.
 *
 * Logging every event would cost too much. So an event is logged if it ends a long call, or if none
 * has been for a while. The first gives a timeline. The second samples the short calls, and as each
 * record has its context's counters, two of them say exactly what it did in between.
 *
 * Each level has eight times the period of the one before, and so reaches eight times as far back.
 * A ring of its own has the calls that resumed after an unusually long suspension.
 */
#pragma once

#include "libprof/base/clock.h"

enum {
    CALL_LEVELS = 4,
    RESUMED_RING = CALL_LEVELS,
    CALL_LEVEL_BITS = 3,
    CALL_RECORDS = 256, /* in each level */
    CALL_MOST_DEPTH = 32,
    CALL_PERIODS_IN_MS = 10, /* of the first level */
};

enum call_state {
    CALL_OPEN,
    CALL_ENDED,
    CALL_SUSPENDED, /* with its fiber */
};

/* In profile time. */
struct call_record {
    uint64_t start;     /* of the call, or of its fiber's turn on this thread */
    uint64_t from, end; /* its latest stretch as the innermost scope */
    uint64_t self;      /* its context's, by `end` */
    uint32_t count;     /* likewise, but it wraps */
    uint32_t context : 20, depth : 8, state : 2, level : 2;
};

struct call_log {
    uint64_t written[RESUMED_RING + 1]; /* released after the record */
    uint64_t due[CALL_LEVELS];

    /* In this order, a brief thread touches one page, and a busy one soon all. */
    struct call_words {
        uint64_t words[sizeof(struct call_record) / sizeof(uint64_t)];
    } records[CALL_RECORDS][CALL_LEVELS], resumed[CALL_RECORDS];
};

static inline uint64_t call_period(unsigned level)
{
    return clock_facts.ticks_per_ms / CALL_PERIODS_IN_MS << level * CALL_LEVEL_BITS;
}

struct thread;

/* Logs the thread's latest event, until which the scope at `depth` was the innermost since `from`.
 * The thread must be held. */
void call_log_add(struct thread *thread, unsigned depth, uint64_t from, enum call_state state);

/* Logs that the call at `depth` has just resumed, after `away` suspended in all. The record has
 * that as `end` less `from`, and as `self` what is usual. */
void call_log_add_resumed(struct thread *thread, unsigned depth, uint64_t away);

/* For any thread; `ring` is a level or RESUMED_RING. False if there is no such record, or no
 * longer. */
bool call_log_read(const struct call_log *log, unsigned ring, uint64_t number,
                   struct call_record *record);

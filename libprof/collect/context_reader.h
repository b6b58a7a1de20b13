/* The part of reading a thread that goes by context. For reader.c. */
#pragma once

#include "libprof/base/clock.h"
#include "libprof/collect/aggregate.h"

/* What has already been taken from a context. */
struct context_taken {
    struct entry *entry;
    uint64_t self, sum, count, framed_self, framed_count; /* in the context's own terms */
    uint64_t self_ns, sum_ns, framed_self_ns;             /* as they went into the entry */
    uint64_t self_in_fibers;
    uint64_t suspended, suspended_ns, suspended_self, suspended_self_ns, open_suspensions;
    uint64_t window, recent_ns; /* of self time that had no entry to go to */
    struct buckets *buckets;
    uint64_t *self_by_tag;
    struct counts *by_turn;
};

/* The innermost open scope, with the time that it has not yet been charged. */
struct innermost {
    const struct context *context; /* NULL if the thread is too busy for that to matter */
    uint64_t now, self, uncharged;
    uint64_t before_marks, after_marks; /* its parts before the first mark and after the last */
};

struct innermost thread_read_innermost(const struct thread *thread);

/* A thread's part in a group. */
struct membership {
    struct group *group;
    size_t slot; /* see group_take_slot */
    struct loop_taken *loop;
};

/* One reading of one thread. */
struct reading {
    const struct thread *thread;
    struct group *group;
    const struct membership *turns; /* TURN_LOOPS of them, if it takes turns; else NULL */
    struct context_taken *taken;    /* by a context's number */
    struct arena *arena;            /* for what those point to */
    bool saw_first_mark, was_sampled, has_perf_timer;
    bool has_gaps;        /* between its frames or turns, where time in no scope is no row */
    uint64_t frame_since; /* the open frame's stamp */
    struct innermost innermost;
};

/* Adds what the context has counted since it was last read. */
void context_read(const struct reading *reading, const struct context *context);

/* Moves all that has been taken from it to the reading's group. Callers must be moved first. */
void context_move(const struct reading *reading, const struct context *context);

/* Adds a histogram's growth since `*taken`, and the tally of its context if it has one.
 */
void histogram_read(const struct reading *reading, const struct buckets *from,
                    const struct context *context, struct buckets **taken, struct span_buckets *to);

/* A thread does not wait, so two of its counters may be read a call apart. Each is taken as the
 * growth since its last reading: nothing is lost, and nothing goes backwards. */
static inline uint64_t take_growth(uint64_t *taken, uint64_t value)
{
    uint64_t growth = saturating_sub(value, *taken);
    *taken += growth;
    return growth;
}

/* Reads what threads have lately been doing, from their call logs. The collector's lock must be
 * held. Times are profile time. */
#pragma once

#include "libprof/collect/aggregate.h"

struct seen_call {
    struct call_record record;
    const struct context *context;
    bool still_open; /* it is from the thread's stack, not from its log */
};

typedef ARRAY(struct seen_call) seen_calls;

/* Replaces the calls with those that ended from `since` on, in that order, and then the open ones.
 */
void calls_read(const struct thread *thread, uint64_t since, seen_calls *calls);

/* Replaces them with the thread's records of calls that resumed from `since` on, the newest first.
 */
void calls_read_resumed(const struct thread *thread, uint64_t since, seen_calls *calls);

/* A thread that has ended and been read may have done the work that a frame waited for. So the most
 * telling few are kept for a while, and the others recycled. */
void ended_threads_add(struct thread *thread, struct group *group);
void ended_threads_recycle_old(void);

/* The group that a thread is in, or that one of those was in. NULL for any other. */
struct group *living_or_ended_group(struct thread *thread);

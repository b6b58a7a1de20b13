/* Lets brief threads share their counters, one after another.
 *
 * To make a thread's contexts, and to read them as it ends, costs far more than its scopes do. So
 * where many threads of one name come and go, as with one for each request, an ending one parks its
 * struct thread and a new one adopts that. To the collector it is then like a thread of a pool.
 *
 * Shared counters cannot follow one thread to another group, or say that it is sick. A thread that
 * may need that leaves them. */
#pragma once

#include "libprof/measure/thread.h"

/* For a calling thread that has none, and whose first scope has this site or handle. It needs no
 * guard, and makes it `thread_self` if it returns true. */
bool shared_thread_adopt(const void *site);

/* The calling thread is ending; this needs no guard either. False if it must retire as usual. */
bool shared_thread_park(void);

/* For the look around of a thread that shares. */
void shared_thread_review(struct thread *thread, bool looks_at_name);

/* Gives the calling thread counters of its own, with its scopes and its request still open. If it
 * `is_unlike` the threads before it, those that begin as it did stop sharing for a while. */
void shared_thread_leave(bool is_unlike);

/* For the collector: hands over those that have been parked since before this profile time. */
void shared_threads_end_unused(uint64_t before);

void shared_threads_after_fork(void);

static inline bool shared_thread_must_leave(const struct thread *thread)
{
    return thread->run.has_outgrown && !thread->run.request;
}

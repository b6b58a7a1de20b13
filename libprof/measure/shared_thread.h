/* Lets brief threads share their counters, one after another.
 *
 * To make a thread's contexts, and to read them as it ends, costs far more than its scopes do. So
 * where many threads of one name come and go, as with one for each request, an ending one parks its
 * struct thread and a new one adopts that. To the collector it is then like a thread of a pool.
 *
 * Shared counters cannot follow one thread to another group. One that marks frames, runs fibers or
 * is renamed leaves them, and those that begin as it did then stop sharing for a while. */
#pragma once

#include "libprof/measure/thread.h"

/* For a calling thread that has none, and whose first scope has this site or handle. It needs no
 * guard, and makes it `thread_self` if it returns true. */
bool shared_thread_adopt(const void *site, uint64_t now);

/* For a new one that was not adopted: ends a parked one, whose place among the threads it takes. */
void shared_thread_displace(const struct thread *thread);

/* The calling thread began to end at these ticks. This needs no guard either. False if it must
 * retire as usual. */
bool shared_thread_park(uint64_t start);

/* Now and then, for a thread that shares. */
void shared_thread_look_around(struct thread *thread);

/* If the calling thread shares, gives it counters of its own, with its scopes and its request still
 * open. */
void shared_thread_leave(void);

/* For the collector: hands over those that have been parked since before this profile time. */
void shared_threads_end_unused(uint64_t before);

void shared_threads_after_fork(void);

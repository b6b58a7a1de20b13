/* What threads do beside the fibers that mark frames, as far as their call logs see it: the work
 * that such a fiber may have waited for. Times are in ticks, and moments are profile time. */
#pragma once

#include "libprof/measure/thread.h"

/* For the call log: the thread has been in this context, as far as it can tell, for so long.
 * `ended_call` is the length of the call that ends there, or 0. */
void jobs_note(struct thread *thread, const struct context *context, uint64_t ticks,
               uint64_t ended_call);

/* All of it so far, and the latest moment at which there was any. */
uint64_t jobs_work(void);
uint64_t jobs_until(void);

/* Whether this thread has just worked, or any has just ended a call of at least this length. */
bool jobs_have_stopped(const struct thread *thread, uint64_t least_call);

/* That a thread has stopped after briefer calls shows only later. So a moment is watched, in place
 * of any other, and then asked about. */
void jobs_watch(uint64_t now);
bool jobs_stopped_when_watched(void);

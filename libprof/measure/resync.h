/* How a thread learns of what happened elsewhere, at no cost to the fast path: a pause, the first
 * frame mark, a scope ended by another thread. Whoever makes such a change invalidates the thread,
 * which shuts its fast path, and the thread resyncs at its next begin, end or mark. */
#pragma once

#include "libprof/base/clock.h"
#include "libprof/measure/thread.h"

/* Goes up with each change. */
extern uint64_t resync_epoch;

/* A copy of clock_is_paused that is cheaper to read. */
extern bool resync_paused;

/* The profile time of the latest pause, or 0. */
extern uint64_t resync_paused_at;

void resync_set_paused(bool paused);

/* Call it after making the change visible. */
void resync_invalidate(struct thread *thread);

/* Notes the process's first frame mark, if this is it. */
void resync_note_mark(uint64_t profile_time);

/* False if no thread has marked a frame. */
bool resync_first_mark(uint64_t *profile_time);

void resync_after_fork(void);

uint64_t resync_now(struct thread *thread, unsigned *depth);

/* Takes the ticks now, and returns them or later ones: never before the thread's last event. The
 * thread must be held. Scopes that another thread has ended leave the stack, so `depth` may change.
 */
static inline uint64_t resync_if_stale(struct thread *thread, unsigned *depth, uint64_t now)
{
    bool stale = LOAD(thread->run.epoch_seen) != LOAD(resync_epoch) ||
                 (clock_facts.is_counter && !LOAD(thread->limit));
    return stale || now - thread->last >= thread->max_gap ? resync_now(thread, depth) : now;
}

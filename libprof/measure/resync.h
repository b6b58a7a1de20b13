/* How a thread learns of what happened elsewhere, at no cost to the fast path: a pause, the first
 * frame mark, a scope ended by another thread. Whoever has news shuts the thread's fast path, and
 * the thread catches up at its next begin, end or mark. */
#pragma once

#include "libprof/base/clock.h"
#include "libprof/measure/thread.h"

/* Goes up with each piece of news. */
extern uint64_t resync_epoch;

/* Call these after making the news visible. */
void resync_invalidate(struct thread *thread);
void resync_invalidate_all(void);

/* Notes the process's first frame mark, if this is it. */
void resync_note_mark(uint64_t profile_time);

/* False if no thread has marked a frame. */
bool resync_first_mark(uint64_t *profile_time);

void resync_after_fork(void);

uint64_t resync_now(struct thread *thread, struct prof_open **top);

/* Takes the ticks now, and returns them or later ones: never before the thread's last event. The
 * thread must be held. Scopes that another thread has ended leave the stack, so `top` may change.
 */
static inline uint64_t resync_if_stale(struct thread *thread, struct prof_open **top, uint64_t now)
{
    bool news = LOAD(thread->run.epoch_seen) != LOAD(resync_epoch) ||
                (clock_facts.is_counter && !LOAD(thread->hot.scale));
    return news || now - thread->hot.last >= thread->hot.max_gap ? resync_now(thread, top) : now;
}

/* How a thread learns of what happened elsewhere, at no cost to the fast path: a pause, the first
 * frame mark, a scope ended by another thread. Whoever has news shuts the thread's fast path, and
 * the thread catches up at its next begin, end or mark. */
#pragma once

#include "libprof/base/clock.h"
#include "libprof/measure/thread.h"

/* Goes up with each piece of news. */
extern uint64_t attention_notice;

/* Call these after making the news visible. */
void attention_demand(struct thread *thread);
void attention_demand_all(void);

/* Notes the process's first frame mark, if this is it. */
void attention_note_mark(uint64_t profile_time);

/* False if no thread has marked a frame. */
bool attention_first_mark(uint64_t *profile_time);

void attention_after_fork(void);

uint64_t attention_catch_up(struct thread *thread, struct prof_open **top);

/* Takes the ticks now, and returns them or later ones: never before the thread's last event. The
 * thread must be held. Scopes that another thread has ended leave the stack, so `top` may change.
 */
static inline uint64_t attention_pay(struct thread *thread, struct prof_open **top, uint64_t now)
{
    bool news = LOAD(thread->run.notice_seen) != LOAD(attention_notice) ||
                (clock_facts.is_counter && !LOAD(thread->hot.scale));
    return news || now - thread->hot.last >= thread->hot.max_gap ? attention_catch_up(thread, top)
                                                                 : now;
}

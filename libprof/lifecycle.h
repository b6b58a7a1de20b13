/* The library's life in a process: its start, pauses, forks, the ends of threads, and its own. */
#pragma once

#include "libprof/measure/thread.h"

/* Reads the settings and starts the clock, once. Starts no thread. */
void lifecycle_prepare(void);

/* False in a child that was made without the fork handlers, by _Fork or clone. It lacks the heap
 * and the aggregate, which are kept from children. */
bool lifecycle_has_memory(void);

/* Starts the process's run, unless it has started or the library is paused. */
void lifecycle_start(void);

void lifecycle_join_now(const void *site);

/* At a thread's first scope, unless the library is paused: starts the process's run if need be, and
 * gives the thread its counters if there is memory. Any address may stand for the site. */
static inline void lifecycle_join(const void *site)
{
    if (!thread_self || thread_self->run.inherited || thread_self->run.sharing.must_leave)
        lifecycle_join_now(site);
}

/* The same, with counters that it does not share. For a fiber, which may bring open scopes, it
 * joins in a pause too once the run has started. */
void lifecycle_join_alone(bool for_fiber);

static inline void lifecycle_join_to_mark(void)
{
    if (!thread_self || thread_self->run.inherited || thread_self->run.sharing.is_shared)
        lifecycle_join_alone(false);
}

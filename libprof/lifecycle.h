/* The library's life in a process: its start, pauses, forks, the ends of threads, and its own. */
#pragma once

#include "libprof/measure/shared_thread.h"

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
    if (!thread_self || thread_self->run.inherited || shared_thread_must_leave(thread_self))
        lifecycle_join_now(site);
}

/* The same at a mark, for which the counters must be its own. */
static inline void lifecycle_join_to_mark(void)
{
    if (!thread_self || thread_self->run.inherited || thread_self->run.is_shared)
        lifecycle_join_now(NULL);
}

/* And for a thread that has none of its own; once the run has started also in a pause, as a fiber
 * may bring open scopes. */
void lifecycle_join_for_fiber(void);

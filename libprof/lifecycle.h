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

void lifecycle_join_now(void);

/* The same, and once the run has started also in a pause: a fiber may bring open scopes. */
void lifecycle_join_for_fiber(void);

/* At a thread's first scope or mark, unless the library is paused: starts the process's run if need
 * be, and gives the thread its counters if there is memory. */
static inline void lifecycle_join(void)
{
    if (!thread_self || thread_self->run.inherited)
        lifecycle_join_now();
}

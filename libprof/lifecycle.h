/* The library's life in a process: its start, pauses, forks, the ends of threads, and its own. */
#pragma once

#include <stdbool.h>

/* Reads the settings and starts the clock, once. Starts no thread. */
void lifecycle_prepare(void);

/* At a thread's first scope or mark: starts the process's run if need be, and gives the thread its
 * counters if there is memory. False if the thread is not to be measured. */
bool lifecycle_join(void);

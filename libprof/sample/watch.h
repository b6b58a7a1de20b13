/* The program's threads, and the samples that are taken of them. For the sampler's thread. */
#pragma once

#include "libprof/sample/timer.h"

/* It leaves out the threads that `is_ours` knows. False if there is no memory. */
bool watch_start(bool (*is_ours)(int tid));

/* Gives the collector the round's samples. Returns the time that the signals' handlers took. */
uint64_t watch_round(const struct round *round);

/* Whether it can take no more threads. */
bool watch_is_full(void);

void watch_stop_timers(void);

/* With `keep_stacks`, the collector still has each thread's latest sample. */
void watch_end(bool keep_stacks);

/* Gathers every thread's counters into the aggregate, and makes summaries of it. One lock covers
 * this; no scope or frame mark ever takes it. */
#pragma once

#include "protocol/summary.h"

/* The run begins: at the first scope of a process. */
void collector_start(void);

/* In a fork child: forgets the parent's run. */
void collector_after_fork(void);

/* Takes the last counters of ended threads and lets their memory be reused. It does
 * nothing while someone else has the lock. */
void collector_reap(void);

/* Ends the window without a summary, so that the next one starts now. */
void collector_skip_window(void);

/* A summary up to now, lacking only what the publisher adds; NULL when memory runs out. */
struct summary *collector_summarize(bool end_window);

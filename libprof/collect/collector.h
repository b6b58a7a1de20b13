/* Gathers every thread's counters into the aggregate, and makes summaries of it. One lock covers
 * this; no scope or frame mark ever takes it. */
#pragma once

#include "protocol/summary.h"

#include <sys/types.h>

/* The run begins: at the first scope of a process. */
void collector_start(void);

/* In a fork child: forgets the run of the parent, which is 0 if that had none. */
void collector_after_fork(pid_t parent);

/* Takes the last counters of ended threads and lets their memory be reused. It does
 * nothing while someone else has the lock. */
void collector_reap(void);

/* Ends the window without a summary, so that the next one starts now. */
void collector_skip_window(void);

/* The rest, but for USE_REPORT, is for the publisher. This has the next slow frame signal
 * `publisher_event`; or is false, if one has come already. */
bool collector_listen(void);

/* Examines the slow frames that have come, while the other threads' logs still reach back to them.
 */
void collector_examine(void);

/* See off_cpu.h. */
void collector_note_stop(uint64_t from_ns, uint64_t to_ns);

/* These are for the sampler: see samples.h. The last adds to the cost of profiling. */
struct sample;
struct look_times;
struct sample_scope collector_scope_of(uint32_t tid);
void collector_add_sample(const struct sample *sample);
bool collector_add_look(const struct sample *sample, const struct look_times *times);
void collector_forget_samples(uint32_t tid);
void collector_set_sampling(bool on, const char *fault, uint64_t cost_ns);

enum summary_use {
    USE_REPORT, /* it ends no window, and has no timelines */
    USE_STREAM, /* it has the details of only a few slow frames */
    USE_WHOLE,  /* it has all, for a new reader */
    USE_LAST,   /* so has this */
};

/* A summary up to now, lacking only what the publisher adds; NULL when memory runs out. */
struct summary *collector_summarize(enum summary_use use);

/* Tells why a slow frame's thread did not compute. The collector's lock must be held. */
#pragma once

#include "libprof/collect/aggregate.h"

/* Only the publisher may open files. */
enum off_cpu_reason off_cpu_reason(const struct slow_frame *frame, bool on_publisher);

/* For the publisher: notes how long a few of the threads with frames or requests have so far waited
 * for a core, for their next slow frames to be compared with. */
void off_cpu_watch(void);

/* For the publisher: how long the threads have waited for a core in all, as far as it has seen. */
uint64_t off_cpu_core_wait_ns(void);

/* The whole process was stopped at some time between these two of the monotonic clock. */
void off_cpu_note_stop(uint64_t from_ns, uint64_t to_ns);

void off_cpu_after_fork(void);

/* How old a live summary is when it arrives. No two hosts' clocks are compared, only how far each
 * has advanced: when summaries made 0.5 s apart arrive 2 s apart, the delay has grown by 1.5 s.
 * The result is a lower bound, as the delay that even the fastest summary had cannot be seen. */
#pragma once

#include "viewer/model/fleet.h"

/* Less than this is the ordinary jitter of a busy machine, and is not reported. */
#define LATENESS_NOTABLE_NS UINT64_C(2000000000)

/* Call it before the fleet has the summary. `process` is its run, or NULL if that is new. */
uint64_t lateness_estimate_ns(const struct fleet *fleet, const struct process *process,
                              const struct arrival *arrival);

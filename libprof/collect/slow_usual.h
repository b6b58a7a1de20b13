/* What is usual for a slow frame's own scopes, by the whole run's totals. The collector's lock must
 * be held. */
#pragma once

#include "libprof/collect/aggregate.h"

/* For each that is examined, and again if it goes to another group. */
void slow_frame_leave_out_of_usual(const struct slow_frame *frame);

/* Fills in the usual of its blames, if its thread did not know that, from all the threads of its
 * loop. Those must just have been read. */
void slow_frame_find_usual(struct slow_frame *frame);

/* A bound on an entry's self time in the frames that were not slow: all of its calls, with the few
 * that are far longer than this frame's usual taken for ordinary ones. It may be infinite. */
double usual_ns_at_most(const struct entry *entry, const struct slow_frame *frame);

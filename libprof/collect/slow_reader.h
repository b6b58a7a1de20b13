/* Takes slow frames from the threads' queue, examines them, and keeps them. The collector's lock
 * must be held. */
#pragma once

#include "libprof/collect/aggregate.h"

/* The thread has been read for the last time: notes the groups of its frames, and drops those that
 * turn out usual. */
void slow_frames_of_ended(const struct thread *thread);

/* A thread's first frames wait until there are enough to compare them with; with `for_summary`,
 * until there is any. */
void slow_frames_examine(bool on_publisher, bool for_summary);

/* Gives the kept frames of a dissolved group to the new groups of their threads, and drops those
 * that were only slow beside another loop's. Those that are no longer kept leave the count only if
 * each thread is now alone: in a pool they may have been a sick thread's. */
void slow_frames_regroup(struct group *dissolved, bool left_no_pool);

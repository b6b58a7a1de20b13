/* The thread of a pool whose frames have lately held the most work. The collector's lock must be
 * held. */
#pragma once

#include "libprof/collect/loop_reader.h"

/* Call it before the loop's histogram is read. Returns how unlikely it is that the frames since the
 * last reading are like those of the group's other threads: the negative logarithm of that chance.
 */
double member_surprise(const struct group *group, const struct loop *loop,
                       const struct loop_taken *taken);

/* Call it once those frames are in the group. */
void member_update(struct group *group, const struct thread *thread, const struct loop *loop,
                   struct loop_taken *taken, const struct durations *growth, double surprise);

/* The thread has ended. */
void member_leave(struct group *group, const struct thread *thread, const struct loop_taken *taken);

/* The mean work that the other threads, or the healthy ones among them, take for such frames as the
 * worst one's; 0 if they have had too few. */
uint64_t member_others_mean_ns(const struct group *group);

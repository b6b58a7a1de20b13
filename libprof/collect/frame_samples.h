/* The latest samples, kept singly so that a slow frame can have those that fell in it. The
 * collector's lock must be held. */
#pragma once

#include "libprof/collect/samples.h"

/* Keeps the thread's latest, which went to this node. `goes_on` if it is of the wait that the one
 * before was. */
void frame_samples_add(struct sampled_thread *thread, const struct sample *sample, uint32_t node,
                       bool goes_on);

/* Adds to each slow frame's detail the functions that its thread was in, and first any that it
 * waited for; once, and only if it ended by this profile time. Its last samples come a round late.
 */
void frame_samples_describe(uint64_t until);

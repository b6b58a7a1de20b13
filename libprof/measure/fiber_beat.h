/* Follows a sample of fibers by their addresses alone, whatever becomes of their records. */
#pragma once

#include "libprof/measure/place.h"

/* For each mark in a fiber: the place that it counts for, or NULL if there are too many. `last` is
 * that of the fiber's record, or NULL. `now` is the profile time. */
struct place *fiber_beat_mark(const void *id, const void *address, struct place *last,
                              uint64_t now);

/* Whether the fibers there have proved to last, and each to keep a beat of its own. */
bool fibers_keep_beats(const struct place *place);

void fiber_beats_after_fork(void);

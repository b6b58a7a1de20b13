/* A run's slow frames in the database, which keeps more of them than any one summary holds. */
#pragma once

#include "protocol/summary.h"
#include "viewer/store/roll_up.h"

/* Stores one, unless it is there already or roll-up would drop it. */
void slow_frame_store(struct store *store, const struct run_age *age, const struct summary *summary,
                      const struct summary_slow_frame *frame);

/* Adds to a run's latest summary those of its worst stored frames that it lacks. */
void slow_frames_restore(struct store *store, int64_t run, struct summary *summary);

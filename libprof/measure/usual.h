/* What each context usually does in a frame, at no cost to a usual frame.
 *
 * That is the growth of its counters since a checkpoint, over the frames since then. Every few
 * hundred frames, those that ran get a new checkpoint. A frame that stands out is left out by
 * moving the checkpoints on by its part. */
#pragma once

#include "libprof/measure/blame.h"
#include "libprof/measure/context.h"

/* Each is called as a frame ends. `frames` counts the usual ones before it. */
void usual_count_frame(struct context_tree *tree, uint32_t *frames);
void usual_skip_frame(struct context_tree *tree);
void usual_start_anew(struct context_tree *tree, uint32_t frames);

/* Adds each path that ran in the frame, beside its usual. Idle ones only if `with_idle`. */
void usual_compare(struct context_tree *tree, uint32_t frames, bool with_idle,
                   struct blames *blames);

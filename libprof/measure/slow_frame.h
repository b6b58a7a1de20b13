/* Records why a frame was slow, on the thread that ran it. */
#pragma once

#include "libprof/measure/loop.h"

/* In the whole process. */
extern uint64_t slow_frame_count;

/* The listed contexts hold their self time in the frame, and their usual one without it. */
void slow_frame_record(struct loop *loop, const struct context_tree *tree,
                       const struct ended_frame *frame);

/* For the collector. False if the thread was writing; it will be there next time. */
bool slow_frames_read(const struct loop *loop, struct slow_log *copy);

/* A stored slow frame's notes, gauges, functions and timeline. `id` is its row in slow_frames. */
#pragma once

#include "protocol/summary.h"
#include "viewer/store/store.h"

/* Does nothing if there is no detail, or the frame has had its own. */
void frame_detail_store(struct store *store, int64_t id, const struct summary_detail *detail);

/* Fills an empty detail, whose strings the summary keeps. */
void frame_detail_restore(struct store *store, int64_t id, struct summary *summary,
                          struct summary_detail *detail);

/* A slow frame's detail comes in only some of the summaries that list the frame. */
#pragma once

#include "protocol/summary.h"

/* Gives each slow frame of `summary` that has no detail a copy of the one in `other`, a summary of
 * the same run. So a detail lasts as long as a summary that lists its frame, and no longer. */
void slow_details_fill(struct summary *summary, const struct summary *other);

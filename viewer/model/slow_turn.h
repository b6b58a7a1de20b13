/* A slow request also makes the turn of the event loop around it slow. The two are one incident. */
#pragma once

#include "protocol/summary.h"

/* Whether a slow frame is such a turn, and the summary has its request. */
bool slow_turn_repeats_request(const struct summary *summary,
                               const struct summary_slow_frame *turn);

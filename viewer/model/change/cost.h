/* The one measure by which scopes are compared: time per frame, or else time per call. */
#pragma once

#include "protocol/figures.h"

/* Time over frames; or over calls for a scope that has run in no frame, such as one at start-up.
 * A zeroed one is no measurement. */
struct cost {
    double ms, units;
    uint64_t loop; /* a key for the loop whose frames the units are; 0 when they are calls */
};

/* Both are of the whole run so far. A loop's cost is its work, and `thread` may be NO_INDEX. */
struct cost cost_of_row(const struct figures *figures, const struct row *row);
struct cost cost_of_loop(const struct summary *summary, uint32_t thread);

void cost_add(struct cost *sum, struct cost more);

/* Milliseconds for each frame or call; NaN without any. */
double cost_mean_ms(struct cost cost);

/* Whether a delta is too small a part of the frame's work to raise an alarm. Never so when
 * `work_ms` is NaN. */
bool cost_is_negligible(double delta_ms, double work_ms);

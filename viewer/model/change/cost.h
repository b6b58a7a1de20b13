/* The one measure by which scopes are compared: time per request, per frame, or else per call. */
#pragma once

#include "protocol/figures.h"

/* A zeroed one is no measurement. */
struct cost {
    double ms, units;
    uint64_t loop; /* a key for the frames or requests that the units are; 0 when they are calls */
};

/* In the key of requests, and in no other. */
#define COST_OF_REQUESTS (UINT64_C(1) << 63)
/* A key of frames, for costs that are known to be of one loop. */
#define COST_OF_ANY_FRAMES 1

/* Where a scope has been measured in two ways, the later one here is used. */
enum cost_unit {
    PER_CALL,
    PER_FRAME,
    PER_REQUEST,
};

static inline enum cost_unit cost_unit(struct cost cost)
{
    if (!cost.loop)
        return PER_CALL;
    return cost.loop & COST_OF_REQUESTS ? PER_REQUEST : PER_FRAME;
}

/* A scope that has gone from one loop to another has nothing to be compared with. */
static inline bool costs_are_of_other_loops(struct cost one, struct cost other)
{
    return cost_unit(one) == PER_FRAME && cost_unit(other) == PER_FRAME && one.loop != other.loop;
}

/* "call", "frame" or "request". */
const char *cost_unit_name(enum cost_unit unit);

/* Counts loops of frames from 1; the requests are 0. It changes less often than a name. */
uint32_t loop_number(const struct summary *summary, uint32_t thread);

/* A loop's work over its own frames or requests, in the whole run. `thread` may be NO_INDEX. */
struct cost cost_of_loop(const struct summary *summary, uint32_t thread);

void cost_add(struct cost *sum, struct cost more);

/* Milliseconds for each unit; NaN without any. */
double cost_mean_ms(struct cost cost);

/* Whether a delta is too small a part of the frame's work to raise an alarm. Never so when
 * `work_ms` is NaN. */
bool cost_is_negligible(double delta_ms, double work_ms);

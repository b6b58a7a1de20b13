/* The kernel samples a running thread only at its ticks. So where work keeps step with those, as in
 * a loop that sleeps until each 20th millisecond, the same few moments of it are seen every time,
 * and what lies between them never is. This finds that out, from when in a tick the work starts. */
#pragma once

#include "protocol/summary.h"

enum {
    HARMONICS = 72 /* at 144 Hz, frames start at so many moments of a tick of 4 ms */
};

/* The Fourier series of some moments' phases in the tick. The recent span is the last second or
 * two. A zeroed one has no moment. */
struct phases {
    _Complex float sums[SPAN_COUNT][HARMONICS];
    float count[SPAN_COUNT];
};

/* Adds a start that the sampler has learned of by a look. `looks` has the times of all its looks:
 * on a busy machine they favour the tick themselves, which is allowed for. It may be NULL. */
void phases_add(struct phases *phases, uint64_t start_ns, const struct phases *looks,
                uint64_t look_ns);

void phases_halve(struct phases *phases, enum span span);

/* By what part of work this long a function's samples may be off; 0 if chance explains it all. */
double phases_error(const struct phases *phases, enum span span, double length_ns);

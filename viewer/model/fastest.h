/* A scope's fastest call. A busy machine only ever adds time, so this holds still when the mean
 * does not, and shows a change in the code that the mean's noise would hide. */
#pragma once

#include "protocol/histogram.h"

/* A zeroed one is no measurement. */
struct fastest {
    double ms;
    double quartile_low_ms, quartile_high_ms; /* bounds on the lower quartile of the calls */
};

/* None if the calls are too few, or if the fastest is so unlike most that it does other work. */
struct fastest fastest_of(double min_ms, const struct histogram *calls);

/* The faster of two runs'. */
struct fastest fastest_merge(struct fastest a, struct fastest b);

/* NaN unless it changed by at least 10%, and the lower quartile clearly went the same way: one
 * call alone may have been lucky. */
double fastest_change_percent(struct fastest before, struct fastest after);

/* Whether both are measured, and the later is at most a few percent slower. */
bool fastest_held(struct fastest before, struct fastest after);

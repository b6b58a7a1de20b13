/* One scope's recorded samples, and their trend. */
#pragma once

#include "viewer/model/change/series.h"
#include "viewer/model/run_group.h"

/* Runs stand in the order of their starts. All costs have the same kind of unit. */
typedef ARRAY(struct scope_sample {
    const struct past_run *run;
    struct sample time;
    struct cost cost;
}) scope_samples;

/* The mean cost over `count` equal steps of time, NaN where there is none. The time between runs
 * is left out, and runs at the same time are averaged. Returns the length of a step. */
double scope_samples_trend(const scope_samples *samples, double *means_ms, size_t count);

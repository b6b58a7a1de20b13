/* Finds where a scope's cost moved within a run, and stayed, for a reason of its own. That makes
 * its stretches differ, but it is no noise. */
#pragma once

#include "viewer/model/change/cost_stats.h"

/* What else happened in the same run. */
struct run_course {
    ARRAY(const struct cost_stats *) witnesses; /* scopes that would show a slower machine */
    const struct cost_stats *core_wait;         /* of all threads; 0 if unknown */
    const struct cost_stats *served;            /* the time in which requests came */
};

/* A copy of one run's stats, in which the batches have their `drift_ms`. For `floor`, see
 * series_id_of_floor; `fastest_ms` is its fastest call, or NaN. */
struct cost_stats drift_find(const struct cost_stats *stats, const struct cost_stats *floor,
                             double fastest_ms, const struct run_course *course);

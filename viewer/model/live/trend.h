/* How one process's paths, gauges and frames went, window by window. */
#pragma once

#include "protocol/containers/map.h"
#include "protocol/report/column.h"
#include "viewer/model/live/thinned_list.h"

/* A zeroed one is empty. */
struct trend {
    struct map indexes;         /* a series' index in each point */
    struct thinned_list points; /* arrays of floats, by the process's own uptime */
};

/* The worst_frame of the headline loop. */
#define TREND_WORST_FRAME 0

uint64_t trend_of_gauge(const struct summary_gauge *gauge);

/* Adds the latest window of figures made with FIGURES_DEFAULT. */
void trend_add(struct trend *trend, const struct figures *figures);

/* Gives the largest value in each of `count` steps that end at the uptime `end_ns`, and NaN
 * where nothing was received. */
void trend_read(const struct trend *trend, uint64_t series, uint64_t end_ns, uint64_t step_ns,
                double *values, size_t count);

/* The same for a row's paths, over all their callers and threads: their time per frame, or
 * without frames their total in each half second. */
void trend_read_row(const struct trend *trend, const struct figures *figures, const struct row *row,
                    uint64_t end_ns, uint64_t step_ns, double *values, size_t count);

/* For thinned_list_thin: a point that covers several windows holds their largest values. */
void trend_merge_points(struct thinned_entry *later, const struct thinned_entry *earlier);

void trend_free(struct trend *trend);

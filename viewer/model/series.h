/* What the scopes of recorded runs cost, sample by sample. */
#pragma once

#include "viewer/model/reading.h"
#include "viewer/model/run_group.h"

/* A stretch of one run: a second, or longer where it was rolled up or summaries were missed. */
struct sample {
    const struct past_run *run;
    double from_ms, to_ms; /* since the run started */
    int64_t time_ms;       /* Unix time at its start */
};

struct series_scope {
    int64_t id; /* of the path, in the database */
    char *path;
    bool idle;
    bool per_frame;           /* in any sample; the samples without frames then do not count */
    ARRAY(struct cost) costs; /* one for each sample */
};

/* A zeroed one is empty. Runs stand in the order of their starts. */
struct series {
    ARRAY(struct sample) samples;
    ARRAY(struct series_scope) scopes; /* any one, then the others by id */
};

void series_add_scope(struct series *series, int64_t id, const char *path, bool idle);
void series_free(struct series *series);

/* A scope's cost in one sample; nothing if that is per call and its others are per frame. */
struct cost series_cost(const struct series_scope *scope, size_t sample);

/* A scope's mean cost over `count` equal steps of time, NaN where it has none. The time between
 * runs is left out, and runs at the same time are averaged. Returns the length of a step. */
double series_trend(const struct series *series, const struct series_scope *scope, double *means_ms,
                    size_t count);

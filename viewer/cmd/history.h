/* The parts of `profview history PATH`. */
#pragma once

#include "viewer/cmd/query.h"
#include "viewer/export/grid.h"
#include "viewer/model/scope_samples.h"

/* One scope in some runs of one program. */
struct scope_history {
    struct store *store;
    const run_group *runs;
    const struct series *scope; /* for its id and path */
    const char *length_of;      /* if it is the length of frames, the path of their work */
    scope_samples samples;
    struct cost sum;
};

/* Adds the durations of its calls over one whole run. */
void history_add_calls(const struct scope_history *history, const struct past_run *run,
                       struct histogram *calls);

/* Compares it across hosts, builds or runs: all three in `json`; or, if that is NULL, prints those
 * that `by` asks for. */
void history_groups(const struct scope_history *history, const char *by, cJSON *json);

/* Adds its sampled functions to `json`; or, if that is NULL, prints any that it has. */
void history_functions(const struct scope_history *history, cJSON *json);

/* `by` is "host", "build" or "run"; or NULL for whichever of those tell the runs apart. */
enum status history_path(const struct query *query, const char *path, const char *by);

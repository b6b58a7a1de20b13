/* Compares what one scope costs across hosts, builds or runs. */
#pragma once

#include "viewer/cmd/query.h"
#include "viewer/export/grid.h"
#include "viewer/model/scope_samples.h"

/* One scope in some runs of one program. */
struct scope_history {
    struct store *store;
    const run_group *runs;
    const struct series *scope; /* for its id and path */
    scope_samples samples;
    struct cost sum;
};

/* Adds each grouping to `json`; without that, prints those that `by` asks for, as for
 * history_path. */
void history_groups(const struct scope_history *history, const char *by, cJSON *json);

/* Compares what one scope costs across hosts, builds or runs. */
#pragma once

#include "viewer/cmd/query.h"
#include "viewer/export/grid.h"

/* One scope in some runs of one program. */
struct scope_history {
    struct store *store;
    const run_group *runs;
    struct series series;
    const struct series_scope *scope;
};

/* Adds each grouping to `json`; without that, prints those that `by` asks for, as for
 * history_path. */
void history_groups(const struct scope_history *history, const char *by, cJSON *json);

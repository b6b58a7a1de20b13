/* Writes what has been heard of one run. */
#pragma once

#include "viewer/model/reading.h"
#include "viewer/store/store.h"

struct heard_summary {
    struct summary *summary;
    char *json;
    int64_t heard_ms; /* Unix time by the recorder's clock */
};

/* `heard` holds summaries of one run, the latest first. Those that add nothing change nothing.
 * Call it inside a transaction. `scratch` only saves allocations. */
void run_write(struct store *store, const struct heard_summary *heard, size_t count,
               struct reading *scratch);

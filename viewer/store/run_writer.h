/* Writes what has been heard of one run. */
#pragma once

#include "viewer/model/scope_list.h"
#include "viewer/store/store.h"

struct heard_summary {
    struct summary *summary;
    char *json;
    int64_t heard_ms; /* Unix time by the recorder's clock */
    size_t order;     /* of its run among those waiting to be written */
};

struct written_run {
    int64_t id;
    bool renamed; /* its earlier readings of a loop have another path now */
};

/* `heard` holds summaries of one run, the latest first. Those that add nothing change nothing.
 * Call it inside a transaction. `scratch` only saves allocations. */
struct written_run run_write(struct store *store, const struct heard_summary *heard, size_t count,
                             struct scope_list *scratch);

/* A run's sampled functions, for each scope in whose self time they ran. */
#pragma once

#include "protocol/summary.h"
#include "viewer/model/function_totals.h"
#include "viewer/store/store.h"

/* Replaces a run's functions with those of its latest summary. */
void functions_store(struct store *store, int64_t run, const struct summary *summary);

/* One scope's functions in some runs. Each run counts by the time that was sampled in it, and so
 * the times in the list are parts of `sampled_ms`. A zeroed one is empty. */
struct scope_functions {
    ARRAY(struct function_total) list;
    struct map indexes;
    double sampled_ms;
};

/* Returns the part of the scope's time that is self time; NaN if the run has no samples. */
double functions_add_run(struct store *store, int64_t run, uint64_t path,
                         struct scope_functions *functions);
void scope_functions_free(struct scope_functions *functions);

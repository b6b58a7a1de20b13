/* Reads what recorded scopes cost: their samples and their distributions. */
#pragma once

#include "viewer/store/past_runs.h"

/* The scopes that any of the runs has, without costs: FRAME_PATH always, then the others by id. */
void samples_list_scopes(struct store *store, const run_group *runs, struct series *series);

/* Those of the runs that have the scope. */
run_group samples_runs_with(struct store *store, const run_group *runs,
                            const struct series_scope *scope);

/* Fills a series that has only its scopes yet, with the runs' samples in the filter's time. */
void samples_load(struct store *store, const run_group *runs, const struct run_filter *filter,
                  struct series *series);

/* Adds the durations of a scope's calls over a whole run. */
void samples_add_histogram(struct store *store, const struct past_run *run,
                           const struct series_scope *scope, struct histogram *histogram);

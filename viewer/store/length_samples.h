/* Reads how long a recorded loop's frames were, idle time included. */
#pragma once

#include "viewer/model/scope_samples.h"
#include "viewer/store/past_runs.h"

/* Each takes the loop by the path of its work, such as "(frame)". */

/* Adds up to about `most` samples. False if the run does not have the loop. */
bool length_samples_add(struct store *store, const struct past_run *run, const char *loop_path,
                        const struct run_filter *filter, size_t most, scope_samples *samples);

/* Of the whole run. */
void length_samples_add_histogram(struct store *store, const struct past_run *run,
                                  const char *loop_path, struct histogram *histogram);

/* Finds recorded runs, and reads their summaries back. */
#pragma once

#include "protocol/summary.h"
#include "viewer/model/run_group.h"
#include "viewer/store/store.h"

/* Follows the program's name in a child's row. */
#define CHILD_SUFFIX " (child)"

/* NULL matches anything. The others are patterns, as in the shell. A program's name matches its
 * children too. */
struct run_filter {
    const char *run; /* no pattern: a run's number, or the run id in its summaries */
    const char *program, *host, *build;
    int64_t since_ms, until_ms; /* some of the run lies between these */
};

extern const struct run_filter any_run;

/* The groups that these two return own their runs. */
run_group past_runs_find(struct store *store, const struct run_filter *filter);
run_group past_runs_latest(struct store *store, const char *program, int64_t most);
void past_runs_free(run_group *runs);

/* A run whose state is unknown is neither. */
bool past_run_is_live(const struct past_run *run);
bool past_run_has_ended(const struct past_run *run);

/* The run's latest summary, with its worst stored slow frames. NULL once the store has failed. */
struct summary *past_run_summary(struct store *store, int64_t run);

/* Hands over the summaries that were kept, oldest first. The last is past_run_summary's. */
void past_run_replay(struct store *store, int64_t run,
                     void (*take)(void *context, const char *json), void *context);

/* Reads what recorded scopes cost: their samples and their distributions. */
#pragma once

#include "viewer/model/change/load.h"
#include "viewer/model/scope_samples.h"
#include "viewer/store/past_runs.h"

/* Reads a run's samples into a table of series. The caller sets the first four members. */
struct sample_reader {
    struct store *store;
    struct series_table *series;
    const struct run_filter *filter; /* for its times */
    uint64_t only_path;              /* 0 for every scope; what gives its units is read too */

    int64_t run, second; /* of the last reading taken */
    double uptime_ms;
};

/* Adds a run's scopes to the table. A series' id is that of its path. */
void sample_reader_list_scopes(struct sample_reader *reader, int64_t run);

/* Goes to a run's first sample that ends in the filter's time, and in `first_second` or later. */
void sample_reader_start(struct sample_reader *reader, int64_t run, int64_t first_second);

/* Advances the series by a sample. False if there is none before `end_second`. */
bool sample_reader_next(struct sample_reader *reader, int64_t end_second, struct sample *sample);

/* Adds to a table the scopes that some of the runs have, and whose paths fit what was typed. */
void samples_find_scopes(struct store *store, const run_group *runs,
                         bool (*fits)(const char *path, const char *typed), const char *typed,
                         struct series_table *table);

/* Adds one scope's samples in one run. False if the run does not have the scope. */
bool samples_of_scope(struct store *store, const struct past_run *run, uint64_t path,
                      const struct run_filter *filter, scope_samples *samples);

/* Adds a whole run's traffic to `load`, and one scope's calls and units in it to `scope`. */
void samples_add_load(struct store *store, const struct past_run *run, uint64_t path,
                      struct load *load, struct loaded_scope *scope);

/* Adds the durations of a scope's calls over a whole run. */
void samples_add_histogram(struct store *store, const struct past_run *run, uint64_t path,
                           struct histogram *histogram);

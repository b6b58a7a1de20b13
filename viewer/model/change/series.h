/* One series for each scope: its cumulative cost, turned into samples. Every comparison and every
 * search for shifts gets its samples here, whether from summaries or from the database. */
#pragma once

#include "protocol/containers/map.h"
#include "viewer/model/change/change.h"
#include "viewer/model/change/measure.h"

/* A stretch of one run: a second, or longer where it was rolled up or summaries were missed. */
struct sample {
    double from_ms, to_ms; /* since the run started */
    int64_t time_ms;       /* Unix time at its start */
};

struct series {
    uint64_t id;
    char *path; /* this and the next six are the caller's to set; the table frees the path */
    bool idle, is_leaf;
    bool is_loop; /* or a kind of request: its calls are the units of its own cost and of others */
    enum exposure exposure;
    struct cost reported; /* the run's total so far, for the next series_advance */
    double reported_calls;

    struct cost total, sample; /* at the end of the latest sample, and in it */
    double total_calls, sample_calls;
    uint64_t key;            /* of a loop: that in the costs whose units it gives */
    struct cost_stats stats; /* of the samples of this run */
    uint32_t loop; /* the series of the loop that it last ran in, in any run; or NO_INDEX */
};

/* A zeroed one is empty. */
struct series_table {
    ARRAY(struct series) scopes;
    struct map indexes, loops; /* to an index in `scopes`: from an id, and from a cost's loop */
};

/* Finds or adds one. Adding may move the others. */
struct series *series_get(struct series_table *table, uint64_t id);

/* NULL if there is none. */
struct series *series_find(const struct series_table *table, uint64_t id);

/* Empty if there is none. */
const struct cost_stats *series_stats(const struct series_table *table, uint64_t id);

/* Ends a sample: each scope's is what its reported cost adds to the one before. A scope costs
 * nothing in frames of its loop that it is not in, even in a run that never enters it. */
void series_advance(struct series_table *table);

/* Ends a sample at a summary: for its loops, whose ids are the keys in cost_of_loop, and for its
 * rows in each tree up to `last_tree`. */
void series_add_summary(struct series_table *table, const struct summary *summary,
                        enum tree_kind last_tree, bool with_floors);
uint64_t series_id_of_row(enum tree_kind tree, const struct row *row);

/* Of the time for which requests were suspended: in a path, or in all that are not idle. */
uint64_t series_id_of_suspension(uint64_t id);

/* Of what a path or a loop would have cost, had each call been the fastest of its window. */
uint64_t series_id_of_floor(uint64_t id);

/* Of a path that runs in several loops, for the one that this cost is in. */
uint64_t series_id_in_loop(const struct row *row, struct cost cost);

/* Goes on to another run, whose costs count from zero. */
void series_restart(struct series_table *table);

void series_table_free(struct series_table *table);

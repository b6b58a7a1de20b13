/* One cost in each of a side's runs. Runs that went side by side are replicas, as a server's
 * workers or shards are: they split the traffic. On one host, how they differ is no noise. */
#pragma once

#include "viewer/model/change/cost_stats.h"

/* Runs with the same `replica_set` went side by side; and with the same `group`, on one host too.
 */
struct run_place {
    size_t run, group, replica_set;
};

/* A zeroed one is empty. */
struct split {
    ARRAY(struct run_cost) runs;
    ARRAY(struct cost_stats) replicas; /* the dearest of each set, then the next, and so on */
};

/* In the order of the runs. */
void split_add_run(struct split *split, struct run_place place, const struct cost_stats *stats);

/* Ranks the replicas, and returns the stats of all runs. Runs that only `unit` has count as frames
 * or requests in which it cost nothing; that may be NULL. */
struct cost_stats split_pool(struct split *split, const struct split *unit);

/* By how much the first side's mean would change if its replicas had the second side's shares. */
double split_shift_ms(const struct split *before, const struct split *after);

/* Whether its replicas differ much in what they cost. */
bool split_is_uneven(const struct split *split);

/* The other side's replicas differ, and this one lacks one or has too few calls of it. So its
 * fastest call may be another replica's. */
bool split_may_lack_fastest(const struct split *split, const struct split *other);

/* How many times as dear the middle replica is. */
double split_usual_ratio(const struct split *before, const struct split *after);

/* How many times the share of the mean unit's replica is what it was; 1 for the same shares. */
double split_crowding(const struct split *before, const struct split *after);

void split_free(struct split *split);

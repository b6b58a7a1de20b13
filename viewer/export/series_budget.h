/* Decides which series a scrape may hold. Series come in groups that make sense only together,
 * such as a histogram's buckets. A group that was let in keeps its place for as long as every
 * round claims it, so that the choice does not change from scrape to scrape. */
#pragma once

#include "protocol/containers/array.h"
#include "protocol/containers/map.h"

/* The later a rank stands here, the less of the limit it may fill, which leaves room for the more
 * important series of a process that starts later. */
enum series_rank {
    RANK_PROCESS,
    RANK_COUNTERS,
    RANK_HISTOGRAM,
};

struct series_group {
    uint64_t key; /* the same in every round; of two with one key, only the first is written */
    size_t size;
    enum series_rank rank;
    double weight; /* within a rank, the heaviest get in first */
};

/* Set `limit` in a zeroed one. */
struct series_budget {
    size_t limit;
    size_t used, omitted; /* series, in this round */
    struct map held;      /* what `claimed` was in the last round */
    struct map claimed;   /* keys seen in this round, and whether they have a place */
    ARRAY(struct series_group) waiting;
};

/* Starts a round, and frees the places that the last round did not claim. */
void series_budget_begin(struct series_budget *budget);

/* Whether to write this group. If not, it waits for series_budget_admit. */
bool series_budget_claim(struct series_budget *budget, struct series_group group);

/* Gives the free places to waiting groups. True if any got one: the next round will write it. */
bool series_budget_admit(struct series_budget *budget);

void series_budget_free(struct series_budget *budget);

/* Decides which series a scrape may hold. Series come in groups that make sense only together,
 * such as a histogram's buckets. A group that was let in keeps its place for as long as every
 * round claims it, so that the choice does not change from scrape to scrape. It loses it only to a
 * live process, once its own is no longer live. */
#pragma once

#include "protocol/containers/array.h"
#include "protocol/containers/map.h"

/* The later a rank stands here, the less of the limit it may fill, which leaves room for the more
 * important series of a process that starts later. */
enum series_rank {
    RANK_PROCESS,
    RANK_LOOP,
    RANK_COUNTERS,
    RANK_HISTOGRAM,
};

struct series_group {
    uint64_t key; /* the same in every round; of two with one key, only the first is written */
    size_t size;
    enum series_rank rank;
    double weight; /* within a rank, the heaviest get in first */
    bool live;     /* its process is running */
    bool held;     /* it has a place; set by series_budget_claim */
};

/* Set `limit` in a zeroed one. */
struct series_budget {
    size_t limit;
    size_t reserved, used, omitted;    /* series, in this round */
    struct map held;                   /* what `claimed` was in the last round */
    struct map claimed;                /* keys seen in this round, and whether they have a place */
    ARRAY(struct series_group) groups; /* claimed in this round */
};

/* Starts a round, and frees the places that the last round did not claim. `reserved`
 * series are written in any case. */
void series_budget_begin(struct series_budget *budget, size_t reserved);

/* Whether to write this group. If not, it waits for series_budget_admit. */
bool series_budget_claim(struct series_budget *budget, struct series_group group);

/* Shares the places out anew. True if a waiting group got one: the next round will write it. */
bool series_budget_admit(struct series_budget *budget);

void series_budget_free(struct series_budget *budget);

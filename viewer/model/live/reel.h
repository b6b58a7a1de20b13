/* Records in time order that fit a memory budget by growing sparser, never shorter. */
#pragma once

#include "protocol/containers/array.h"

#include <stdint.h>

struct reel_entry {
    uint64_t from_ns, to_ns; /* the time that it stands for */
    void *data;              /* the reel's to release */
    size_t size;
};

/* A zeroed one is empty. */
struct reel {
    void (*release)(void *data);      /* NULL for free */
    ARRAY(struct reel_entry) entries; /* by to_ns */
    size_t bytes;
};

struct reel_thinning {
    size_t max_bytes, max_entries;
    bool evenly;       /* else the older an entry, the sooner it goes */
    uint64_t spare_ns; /* the entry that is current at this time stays */
    /* Lets an entry take in the one before it, which is about to go. May be NULL. */
    void (*absorb)(struct reel_entry *later, const struct reel_entry *earlier);
};

void reel_add(struct reel *reel, struct reel_entry entry);

/* If the reel is past a limit, thins it to well under, so that thinning is rare. The first and
 * the last entry always stay. */
void reel_thin(struct reel *reel, const struct reel_thinning *thinning);

/* How many entries end at or before this time. */
size_t reel_count_until(const struct reel *reel, uint64_t time_ns);

void reel_free(struct reel *reel);

/* A histogram that takes memory only for the range in use. One thread writes it; others may read.
 */
#pragma once

#include "libprof/base/memory.h"

#include <stdint.h>

/* The buckets from `first` up to `end`. A NULL pointer to one is an empty histogram. */
struct buckets {
    unsigned first, end;
    uint64_t counts[];
};

/* Widens it to hold the buckets from `first` up to `end`. False if there is no memory. */
bool buckets_cover(struct buckets **buckets, unsigned first, unsigned end, struct arena *arena,
                   enum budget budget);

/* The same for one bucket, with room to spare on its side. */
bool buckets_widen(struct buckets **buckets, unsigned bucket, struct arena *arena,
                   enum budget budget);

static inline uint64_t *buckets_at(struct buckets *buckets, unsigned bucket)
{
    return &buckets->counts[bucket - buckets->first];
}

/* The place of a bucket's count, or NULL if there is no memory for it. */
static inline uint64_t *buckets_reach(struct buckets **buckets, unsigned bucket,
                                      struct arena *arena, enum budget budget)
{
    bool covered = *buckets && bucket >= (*buckets)->first && bucket < (*buckets)->end;
    if (!covered && !buckets_widen(buckets, bucket, arena, budget))
        return NULL;
    return buckets_at(*buckets, bucket);
}

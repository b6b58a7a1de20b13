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

bool buckets_widen(struct buckets **buckets, unsigned bucket, struct arena *arena,
                   enum budget budget);

/* The place of a bucket's count, or NULL if there is no memory for it. */
static inline uint64_t *buckets_reach(struct buckets **buckets, unsigned bucket,
                                      struct arena *arena, enum budget budget)
{
    bool covered = *buckets && bucket >= (*buckets)->first && bucket < (*buckets)->end;
    if (!covered && !buckets_widen(buckets, bucket, arena, budget))
        return NULL;
    return &(*buckets)->counts[bucket - (*buckets)->first];
}

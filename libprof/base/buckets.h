/* A histogram that takes memory only for the range in use. It has one writer. */
#pragma once

#include "libprof/base/memory.h"

#include <stdint.h>

/* The buckets from `first` up to `end`. A NULL pointer to one is an empty histogram. */
struct buckets {
    unsigned first, end;
    uint64_t counts[];
};

struct bucket_range {
    unsigned first, end;
};

/* Widens it to hold the range. False if there is no memory. */
bool buckets_cover(struct buckets **buckets, struct bucket_range range, struct arena *arena);

/* The same for one bucket, with room to spare. */
bool buckets_widen(struct buckets **buckets, unsigned bucket, struct arena *arena);

static inline struct bucket_range buckets_range(const struct buckets *buckets)
{
    return (struct bucket_range){buckets->first, buckets->end};
}

static inline bool buckets_hold(const struct buckets *buckets, struct bucket_range range)
{
    return buckets && buckets->first <= range.first && buckets->end >= range.end;
}

static inline uint64_t *buckets_at(struct buckets *buckets, unsigned bucket)
{
    return &buckets->counts[bucket - buckets->first];
}

/* A bucket's count, or NULL if there is no memory for it. */
static inline uint64_t *buckets_reach(struct buckets **buckets, unsigned bucket,
                                      struct arena *arena)
{
    if (!buckets_hold(*buckets, (struct bucket_range){bucket, bucket + 1}) &&
        !buckets_widen(buckets, bucket, arena))
        return NULL;
    return buckets_at(*buckets, bucket);
}

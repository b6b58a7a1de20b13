/* A histogram that takes memory only for the range in use. */
#include "libprof/base/buckets.h"

#include "libprof/base/shared.h"
#include "protocol/histogram.h"

/* The old block stays where it is, as another thread may be reading it. Each widening takes half as
 * much again, so that all the old ones together stay small. */
bool buckets_widen(struct buckets **buckets, unsigned bucket, struct arena *arena,
                   enum budget budget)
{
    const struct buckets *old = *buckets;
    unsigned first = old ? old->first : bucket, end = old ? old->end : bucket;
    unsigned margin = HISTOGRAM_STEPS + (end - first) / 2;
    if (bucket <= first)
        first = bucket > margin ? bucket - margin : 0;
    if (bucket >= end)
        end = bucket + margin < HISTOGRAM_BUCKETS ? bucket + margin : HISTOGRAM_BUCKETS;

    struct buckets *wider =
        arena_take(arena, budget, sizeof *wider + (end - first) * sizeof(uint64_t));
    if (!wider)
        return false;
    wider->first = first;
    wider->end = end;
    if (old)
        memcpy(wider->counts + old->first - first, old->counts,
               (old->end - old->first) * sizeof(uint64_t));
    PUBLISH(*buckets, wider);
    return true;
}

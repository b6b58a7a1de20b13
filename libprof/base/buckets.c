/* A histogram that takes memory only for the range in use. */
#include "libprof/base/buckets.h"

#include "libprof/base/shared.h"
#include "protocol/histogram.h"

/* The old block stays where it is, as another thread may be reading it. */
bool buckets_cover(struct buckets **buckets, unsigned first, unsigned end, struct arena *arena,
                   enum budget budget)
{
    const struct buckets *old = *buckets;
    if (old && old->first <= first && old->end >= end)
        return true;
    first = old && old->first < first ? old->first : first;
    end = old && old->end > end ? old->end : end;
    struct buckets *wider =
        arena_take(arena, budget, sizeof *wider + (end - first) * sizeof(uint64_t));
    if (!wider)
        return false;
    wider->first = first;
    wider->end = end;
    if (old)
        memcpy(buckets_at(wider, old->first), old->counts,
               (old->end - old->first) * sizeof(uint64_t));
    PUBLISH(*buckets, wider);
    return true;
}

/* Half as much again each time, so that all the old blocks together stay small. In whole
 * doublings, so that the ranges of different threads tend to agree. */
bool buckets_widen(struct buckets **buckets, unsigned bucket, struct arena *arena,
                   enum budget budget)
{
    const struct buckets *old = *buckets;
    unsigned margin = old ? (old->end - old->first) / 2 : HISTOGRAM_STEPS;
    unsigned first = old && bucket >= old->first ? bucket : bucket > margin ? bucket - margin : 0;
    unsigned end = (old && bucket < old->first ? bucket : bucket + margin) + HISTOGRAM_STEPS;
    end = end < HISTOGRAM_BUCKETS ? end : HISTOGRAM_BUCKETS;
    return buckets_cover(buckets, first - first % HISTOGRAM_STEPS, end - end % HISTOGRAM_STEPS,
                         arena, budget);
}

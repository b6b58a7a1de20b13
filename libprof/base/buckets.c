/* A histogram that takes memory only for the range in use. */
#include "libprof/base/buckets.h"

#include "libprof/base/atomic.h"
#include "protocol/histogram.h"

/* The old block stays where it is, as another thread may be reading it. It runs outside a guard, so
 * it calls no memcpy. */
bool buckets_cover(struct buckets **buckets, struct bucket_range range, struct arena *arena)
{
    const struct buckets *old = *buckets;
    if (buckets_hold(old, range))
        return true;
    if (budget_only_reserve_left())
        return false;
    unsigned first = old && old->first < range.first ? old->first : range.first;
    unsigned end = old && old->end > range.end ? old->end : range.end;
    struct buckets *wider =
        arena_take(arena, BUDGET_COUNTERS, sizeof *wider + (end - first) * sizeof(uint64_t));
    if (!wider)
        return false;
    memory_make_resident(wider->counts, (end - first) * sizeof(uint64_t));
    wider->first = first;
    wider->end = end;
    for (unsigned bucket = old ? old->first : 0; old && bucket < old->end; bucket++)
        STORE(*buckets_at(wider, bucket), old->counts[bucket - old->first]);
    STORE_RELEASE(*buckets, wider);
    return true;
}

/* Old blocks are waste, so this takes room for the durations that are bound to come: a brief
 * scope will some day miss the cache. In whole doublings, so that the ranges of
 * different threads tend to agree. */
bool buckets_widen(struct buckets **buckets, unsigned bucket, struct arena *arena)
{
    const struct buckets *old = *buckets;
    unsigned margin = old ? (old->end - old->first) / 4 : 2 * HISTOGRAM_STEPS;
    unsigned first = bucket > margin ? bucket - margin : 0, end = bucket + margin + HISTOGRAM_STEPS;
    if (!old && bucket >= histogram_bucket(8) && bucket < histogram_bucket(128)) {
        first = histogram_bucket(8);
        end = histogram_bucket(512);
    }
    end = end < HISTOGRAM_BUCKETS ? end - end % HISTOGRAM_STEPS : HISTOGRAM_BUCKETS;
    return buckets_cover(buckets, (struct bucket_range){first - first % HISTOGRAM_STEPS, end},
                         arena);
}

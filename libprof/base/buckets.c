/* A histogram that takes memory only for the range in use. */
#include "libprof/base/buckets.h"

#include "libprof/base/shared.h"
#include "protocol/histogram.h"

/* The old block stays where it is, as another thread may be reading it. The new one has room to
 * spare on a side that grows, in proportion, so that there are never many old ones. */
bool buckets_cover(struct buckets **buckets, struct bucket_range range, struct arena *arena,
                   enum budget budget)
{
    const struct buckets *old = *buckets;
    if (old && old->first <= range.first && old->end >= range.end)
        return true;
    unsigned margin = old ? (old->end - old->first) / 4 : HISTOGRAM_STEPS;
    unsigned first = range.first > margin ? range.first - margin : 0;
    unsigned end = range.end + margin < HISTOGRAM_BUCKETS ? range.end + margin : HISTOGRAM_BUCKETS;
    first = old && old->first <= range.first ? old->first : first;
    end = old && old->end >= range.end ? old->end : end;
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

struct bucket_range buckets_in_use(struct buckets *buckets)
{
    struct bucket_range range = {buckets ? buckets->first : 0, buckets ? buckets->end : 0};
    while (range.first < range.end && !LOAD(*buckets_at(buckets, range.first)))
        range.first++;
    while (range.first < range.end && !LOAD(*buckets_at(buckets, range.end - 1)))
        range.end--;
    return range;
}

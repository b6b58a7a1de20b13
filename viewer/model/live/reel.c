/* Records in time order that fit a memory budget by growing sparser, never shorter. */
#include "viewer/model/live/reel.h"

#include "viewer/base/or_die.h"

#include <math.h>

static size_t cost_of(const struct reel_entry *entry)
{
    return entry->size + sizeof *entry;
}

static void drop(struct reel *reel, const struct reel_entry *entry)
{
    reel->bytes -= cost_of(entry);
    (reel->release ? reel->release : free)(entry->data);
}

void reel_add(struct reel *reel, struct reel_entry entry)
{
    *or_die(array_push(&reel->entries)) = entry;
    reel->bytes += cost_of(&entry);
}

size_t reel_count_until(const struct reel *reel, uint64_t time_ns)
{
    size_t low = 0, high = reel->entries.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (reel->entries.items[middle].to_ns <= time_ns)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* How much it hurts to have nothing between two entries. */
static double hole_between(const struct reel_entry *before, const struct reel_entry *after,
                           uint64_t end_ns, bool evenly)
{
    double length = (double)(after->to_ns - before->to_ns);
    return evenly ? length : length / ((double)(end_ns - before->to_ns) + 1);
}

static bool within_goal(size_t bytes, size_t count, const struct reel_thinning *thinning)
{
    return bytes <= thinning->max_bytes / 8 * 7 && count <= thinning->max_entries / 8 * 7;
}

/* Drops entries, oldest first, that leave a hole of at most `limit`, until the goal is met.
 * Returns the smallest hole that was refused, or infinity if there is nothing left to do. */
static double thin_once(struct reel *reel, const struct reel_thinning *thinning, double limit)
{
    struct reel_entry *entries = reel->entries.items;
    size_t count = reel->entries.count, kept = 1;
    size_t spared = reel_count_until(reel, thinning->spare_ns) - 1;
    double least_refused = INFINITY;
    for (size_t i = 1; i < count; i++) {
        struct reel_entry *entry = &entries[i], *next = entry + 1;
        bool stays =
            i == count - 1 || i == spared || within_goal(reel->bytes, kept + count - i, thinning);
        double hole = stays ? INFINITY
                            : hole_between(&entries[kept - 1], next, entries[count - 1].to_ns,
                                           thinning->evenly);
        if (hole > limit) {
            least_refused = fmin(least_refused, hole);
            entries[kept++] = *entry;
            continue;
        }
        if (thinning->absorb)
            thinning->absorb(next, entry);
        next->from_ns = entry->from_ns;
        drop(reel, entry);
    }
    reel->entries.count = kept;
    return least_refused;
}

void reel_thin(struct reel *reel, const struct reel_thinning *thinning)
{
    if (reel->bytes <= thinning->max_bytes && reel->entries.count <= thinning->max_entries)
        return;
    for (double limit = 0; isfinite(limit);)
        limit = 1.25 * thin_once(reel, thinning, limit);
}

void reel_free(struct reel *reel)
{
    ARRAY_FOR_EACH (entry, &reel->entries)
        drop(reel, entry);
    array_free(&reel->entries);
}

/* Records in time order that fit a memory budget by growing sparser, never shorter. */
#include "viewer/model/live/thinned_list.h"

#include "viewer/base/or_die.h"

#include <math.h>

static size_t cost_of(const struct thinned_entry *entry)
{
    return entry->size + sizeof *entry;
}

static void drop(struct thinned_list *list, const struct thinned_entry *entry)
{
    list->bytes -= cost_of(entry);
    (list->release ? list->release : free)(entry->data);
}

void thinned_list_add(struct thinned_list *list, struct thinned_entry entry)
{
    *or_die(array_push(&list->entries)) = entry;
    list->bytes += cost_of(&entry);
}

size_t thinned_list_count_until(const struct thinned_list *list, uint64_t time_ns)
{
    size_t low = 0, high = list->entries.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (list->entries.items[middle].to_ns <= time_ns)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* The time between two entries; unless `evenly`, as a part of their age. */
static double gap_between(const struct thinned_entry *before, const struct thinned_entry *after,
                          uint64_t end_ns, bool evenly)
{
    double length = (double)(after->to_ns - before->to_ns);
    return evenly ? length : length / ((double)(end_ns - before->to_ns) + 1);
}

static bool within_goal(size_t bytes, size_t count, const struct thinning *thinning)
{
    return bytes <= thinning->max_bytes / 8 * 7 && count <= thinning->max_entries / 8 * 7;
}

/* Drops entries, oldest first, that leave a gap of at most `limit`, until the goal is met.
 * Returns the smallest gap that was refused, or infinity if there is nothing left to do. */
static double thin_once(struct thinned_list *list, const struct thinning *thinning, double limit)
{
    struct thinned_entry *entries = list->entries.items;
    size_t count = list->entries.count, kept = 1;
    size_t current = thinned_list_count_until(list, thinning->keep_ns) - 1;
    double least_refused = INFINITY;
    for (size_t i = 1; i < count; i++) {
        struct thinned_entry *entry = &entries[i], *next = entry + 1;
        bool stays =
            i == count - 1 || i == current || within_goal(list->bytes, kept + count - i, thinning);
        double gap = stays ? INFINITY
                           : gap_between(&entries[kept - 1], next, entries[count - 1].to_ns,
                                         thinning->evenly);
        if (gap > limit) {
            least_refused = fmin(least_refused, gap);
            entries[kept++] = *entry;
            continue;
        }
        if (thinning->merge)
            thinning->merge(next, entry);
        next->from_ns = entry->from_ns;
        drop(list, entry);
    }
    list->entries.count = kept;
    return least_refused;
}

void thinned_list_thin(struct thinned_list *list, const struct thinning *thinning)
{
    if (list->bytes <= thinning->max_bytes && list->entries.count <= thinning->max_entries)
        return;
    for (double limit = 0; isfinite(limit);)
        limit = 1.25 * thin_once(list, thinning, limit);
}

void thinned_list_free(struct thinned_list *list)
{
    ARRAY_FOR_EACH (entry, &list->entries)
        drop(list, entry);
    array_free(&list->entries);
}

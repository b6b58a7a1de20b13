/* Decides which series a scrape may hold. */
#include "viewer/export/series_budget.h"

#include "viewer/base/or_die.h"

static const size_t ceiling_percent[] = {
    [RANK_PROCESS] = 100,
    [RANK_COUNTERS] = 80,
    [RANK_HISTOGRAM] = 50,
};

void series_budget_begin(struct series_budget *budget)
{
    map_free(&budget->held);
    budget->held = budget->claimed;
    budget->claimed = (struct map){0};
    budget->used = budget->omitted = budget->waiting.count = 0;
}

bool series_budget_claim(struct series_budget *budget, struct series_group group)
{
    if (map_find(&budget->claimed, group.key)) {
        budget->omitted += group.size;
        return false;
    }
    const uint64_t *held = map_find(&budget->held, group.key);
    bool has_place = held && *held;
    or_die(map_put(&budget->claimed, group.key, has_place));
    if (has_place) {
        budget->used += group.size;
    } else {
        budget->omitted += group.size;
        *or_die(array_push(&budget->waiting)) = group;
    }
    return has_place;
}

static int compare_groups(const void *first, const void *second)
{
    const struct series_group *a = first, *b = second;
    if (a->rank != b->rank)
        return a->rank < b->rank ? -1 : 1;
    return (a->weight < b->weight) - (a->weight > b->weight);
}

bool series_budget_admit(struct series_budget *budget)
{
    if (!budget->waiting.count)
        return false;
    qsort(budget->waiting.items, budget->waiting.count, sizeof *budget->waiting.items,
          compare_groups);
    size_t promised = budget->used;
    ARRAY_FOR_EACH (group, &budget->waiting) {
        if (promised + group->size > budget->limit * ceiling_percent[group->rank] / 100)
            continue;
        promised += group->size;
        or_die(map_put(&budget->claimed, group->key, true));
    }
    return promised > budget->used;
}

void series_budget_free(struct series_budget *budget)
{
    map_free(&budget->held);
    map_free(&budget->claimed);
    array_free(&budget->waiting);
}

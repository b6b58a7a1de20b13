/* Decides which series a scrape may hold. */
#include "viewer/export/series_budget.h"

#include "viewer/base/or_die.h"

static const size_t ceiling_percent[] = {
    [RANK_PROCESS] = 100,
    [RANK_LOOP] = 100,
    [RANK_COUNTERS] = 80,
    [RANK_HISTOGRAM] = 50,
};

void series_budget_begin(struct series_budget *budget, size_t reserved)
{
    map_free(&budget->held);
    budget->held = budget->claimed;
    budget->claimed = (struct map){0};
    budget->used = budget->reserved = reserved;
    budget->omitted = budget->groups.count = 0;
}

bool series_budget_claim(struct series_budget *budget, struct series_group group)
{
    if (map_find(&budget->claimed, group.key)) {
        budget->omitted += group.size;
        return false;
    }
    const uint64_t *held = map_find(&budget->held, group.key);
    group.held = held && *held;
    or_die(map_put(&budget->claimed, group.key, group.held));
    *or_die(array_push(&budget->groups)) = group;
    if (group.held)
        budget->used += group.size;
    else
        budget->omitted += group.size;
    return group.held;
}

static int compare_groups(const void *first, const void *second)
{
    const struct series_group *a = first, *b = second;
    if (a->live != b->live)
        return b->live - a->live;
    if (a->held != b->held)
        return b->held - a->held;
    if (a->rank != b->rank)
        return a->rank < b->rank ? -1 : 1;
    return (a->weight < b->weight) - (a->weight > b->weight);
}

bool series_budget_admit(struct series_budget *budget)
{
    if (!budget->omitted)
        return false;
    array_sort(&budget->groups, compare_groups);
    size_t promised = budget->reserved;
    bool admitted = false;
    ARRAY_FOR_EACH (group, &budget->groups) {
        size_t percent = group->held ? 100 : ceiling_percent[group->rank];
        bool fits = promised + group->size <= budget->limit * percent / 100;
        promised += fits ? group->size : 0;
        admitted |= fits && !group->held;
        or_die(map_put(&budget->claimed, group->key, fits));
    }
    return admitted;
}

void series_budget_free(struct series_budget *budget)
{
    map_free(&budget->held);
    map_free(&budget->claimed);
    array_free(&budget->groups);
}

/* What all threads have measured, summed by thread name. */
#include "libprof/collect/aggregate.h"

#include "libprof/base/clock.h"
#include "protocol/containers/map.h"
#include "protocol/containers/utf8.h"

#define OTHER_THREADS "(other)"

enum {
    CHAINS = 1 << 13,
    MAX_ENTRIES = 49152, /* more than fit in a summary; the budget has room for overflow's too */
};

#define EMPTY                                                                        \
    {                                                                                \
        .arena.kept_from_children = true, .histogram_arena.kept_from_children = true \
    }

struct aggregate aggregate = EMPTY;

void aggregate_after_fork(void)
{
    aggregate = (struct aggregate)EMPTY;
}

static void *take(size_t bytes)
{
    return arena_take(&aggregate.arena, BUDGET_AGGREGATE, bytes);
}

struct group *aggregate_group(const char *name, bool marks_frames)
{
    struct group wanted = {.marks_frames = marks_frames, .first_mark = UINT64_MAX};
    utf8_copy(wanted.name, sizeof wanted.name, name);
    for (uint32_t i = 0; i < aggregate.group_count; i++)
        if (aggregate.groups[i]->marks_frames == marks_frames &&
            strcmp(aggregate.groups[i]->name, wanted.name) == 0)
            return aggregate.groups[i];
    if (aggregate.group_count >= MAX_GROUPS && strcmp(name, OTHER_THREADS) != 0)
        return aggregate_group(OTHER_THREADS, marks_frames);

    struct group *group = take(sizeof *group);
    if (group) {
        *group = wanted;
        group->index = aggregate.group_count++;
        aggregate.groups[group->index] = group;
    }
    return group;
}

struct entry *aggregate_entry(struct group *group, struct entry *caller, const struct symbol *path,
                              bool idle)
{
    aggregate.chains =
        aggregate.chains ? aggregate.chains : take(CHAINS * sizeof *aggregate.chains);
    if (!aggregate.chains)
        return NULL;
    uint64_t hash = hash_number(caller ? (uintptr_t)caller : (uintptr_t)group, path->index);
    struct entry **chain = &aggregate.chains[hash % CHAINS], *entry;
    for (entry = *chain; entry; entry = entry->next_in_chain)
        if (entry->caller == caller && entry->path == path && entry->group == group &&
            entry->idle == idle)
            return entry;
    if (aggregate.entry_count >= MAX_ENTRIES && path != &overflow_path && path != &unscoped_path)
        return caller && caller->path == &overflow_path && caller->idle == idle
                   ? caller
                   : aggregate_entry(group, caller, &overflow_path, idle);

    entry = take(sizeof *entry);
    if (!entry)
        return NULL;
    *entry = (struct entry){.group = group, .caller = caller, .path = path, .idle = idle};
    entry->index = aggregate.entry_count++;
    entry->born = UINT64_MAX;
    entry->next_in_group = group->entries;
    entry->next_in_chain = *chain;
    *(aggregate.last_entry ? &aggregate.last_entry->next : &aggregate.first_entry) = entry;
    return aggregate.last_entry = group->entries = *chain = entry;
}

static void empty_recent(struct span_buckets *histogram)
{
    struct buckets *recent = histogram->buckets[SPAN_RECENT];
    if (recent)
        memset(recent->counts, 0, (recent->end - recent->first) * sizeof *recent->counts);
}

void entry_enter_window(struct entry *entry)
{
    if (entry->window == aggregate.window)
        return;
    entry->window = aggregate.window;
    entry->in[SPAN_RECENT] = (struct context_counters){0};
    empty_recent(&entry->histogram);
}

bool span_buckets_cover(struct span_buckets *histogram, struct bucket_range range)
{
    for (enum span span = SPAN_RUN; span < SPAN_COUNT && !histogram->lost; span++)
        histogram->lost =
            !buckets_cover(&histogram->buckets[span], range, &aggregate.histogram_arena);
    return !histogram->lost;
}

void entry_add_unsettled(struct entry *entry, uint64_t self_ns, uint64_t count)
{
    entry->unsettled_self_ns += (double)self_ns;
    entry->unsettled_count += count;
    if (entry->unsettled || !(self_ns || count))
        return;
    entry->unsettled = true;
    entry->next_unsettled = aggregate.unsettled;
    aggregate.unsettled = entry;
}

void entry_remove_framed(struct entry *entry, uint64_t self_ns, uint64_t count)
{
    entry->unsettled_self_ns -= (double)self_ns;
    if (entry->unsettled_self_ns < 0) {
        entry->in[SPAN_RUN].framed_self_ns += entry->unsettled_self_ns;
        entry->unsettled_self_ns = 0;
    }
    entry->in[SPAN_RUN].framed_count -= saturating_sub(count, entry->unsettled_count);
    entry->unsettled_count = saturating_sub(entry->unsettled_count, count);
}

void aggregate_settle(void)
{
    bool frame_ended = false;
    for (uint32_t i = 0; i < aggregate.group_count; i++)
        frame_ended |= aggregate.groups[i]->frames[SPAN_RECENT].work.count != 0;
    for (struct entry **link = &aggregate.unsettled, *entry; frame_ended && (entry = *link);) {
        if (entry->born >= aggregate.last_mark) {
            link = &entry->next_unsettled;
            continue;
        }
        entry_enter_window(entry);
        for (enum span span = SPAN_RUN; span < SPAN_COUNT; span++) {
            entry->in[span].framed_self_ns += entry->unsettled_self_ns;
            entry->in[span].framed_count += entry->unsettled_count;
        }
        entry->unsettled_self_ns = 0;
        entry->unsettled_count = 0;
        entry->unsettled = false;
        *link = entry->next_unsettled;
    }
}

void aggregate_next_window(void)
{
    aggregate.window++;
    aggregate.cost_ns[SPAN_RECENT] = 0;
    for (uint32_t i = 0; i < aggregate.group_count; i++) {
        aggregate.groups[i]->frames[SPAN_RECENT] = (struct frame_counters){0};
        empty_recent(&aggregate.groups[i]->histogram);
    }
}

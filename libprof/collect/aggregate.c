/* What all threads have measured, summed by group. */
#include "libprof/collect/aggregate.h"

#include <sys/param.h>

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

struct entry *aggregate_entry(struct group *group, struct entry *caller, const struct symbol *path,
                              unsigned flags, const struct fiber_loop *fiber_loop)
{
    const struct symbol *request_path = caller ? caller->request_path : NULL;
    bool idle = flags & PROF_IDLE_, request = flags & PROF_REQUEST_FLAG_ && !request_path;
    aggregate.chains =
        aggregate.chains ? aggregate.chains : take(CHAINS * sizeof *aggregate.chains);
    if (!aggregate.chains)
        return NULL;
    uint64_t hash = hash_number(caller ? (uintptr_t)caller : (uintptr_t)group, path->index);
    struct entry **chain = &aggregate.chains[hash % CHAINS], *entry;
    for (entry = *chain; entry; entry = entry->next_in_chain)
        if (entry->caller == caller && entry->path == path && entry->group == group &&
            entry->idle == idle && entry->request == request && entry->fiber_loop == fiber_loop)
            return entry;
    if (aggregate.entry_count >= MAX_ENTRIES && path != &overflow_path && path != &unscoped_path)
        return caller && caller->path == &overflow_path && caller->idle == idle
                   ? caller
                   : aggregate_entry(group, caller, &overflow_path, flags, fiber_loop);

    entry = take(sizeof *entry);
    if (!entry)
        return NULL;
    *entry = (struct entry){.group = group, .caller = caller, .path = path, .idle = idle};
    entry->fiber_loop = fiber_loop;
    entry->request = request;
    entry->request_path = request ? path : request_path;
    entry->index = aggregate.entry_count++;
    entry->born = UINT64_MAX;
    entry->next_in_group = group->entries;
    entry->next_in_chain = *chain;
    *(aggregate.last_entry ? &aggregate.last_entry->next : &aggregate.first_entry) = entry;
    return aggregate.last_entry = group->entries = *chain = entry;
}

/* Top down, without recursion: a chain may be long, and this thread's stack is small. */
struct entry *aggregate_entry_of(struct group *group, const struct context *context)
{
    if (!context->site)
        return group->kind == GROUP_WORKERS ? NULL
                                            : aggregate_entry(group, NULL, context->path, 0, NULL);
    struct entry *entry = NULL;
    for (const struct context *done = NULL; done != context;) {
        const struct context *next = context;
        while (next->caller != done && next->caller->site)
            next = next->caller;
        entry = aggregate_entry(group, entry, next->path, context_flags(next), next->fiber_loop);
        done = entry ? next : context;
    }
    return entry;
}

void entry_keep(struct entry *entry)
{
    for (; entry && !entry->kept; entry = entry->caller) {
        entry->kept = true;
        entry->users++;
    }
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

void span_buckets_move(struct buckets *moved, enum span span, struct span_buckets *from,
                       struct span_buckets *to)
{
    to->lost |= from->lost;
    if (!moved || from->lost)
        return;
    bool room = span_buckets_cover(to, buckets_range(moved));
    for (unsigned bucket = moved->first; bucket < moved->end; bucket++) {
        uint64_t count = *buckets_at(moved, bucket);
        *buckets_at(from->buckets[span], bucket) -= count;
        if (room)
            *buckets_at(to->buckets[span], bucket) += count;
    }
}

void span_buckets_copy(const struct span_buckets *from, enum span span, struct histogram *to)
{
    struct buckets *buckets = from->lost ? NULL : from->buckets[span];
    histogram_clear(to);
    for (unsigned bucket = buckets ? buckets->first : 0; buckets && bucket < buckets->end; bucket++)
        if (*buckets_at(buckets, bucket))
            histogram_add(to, bucket, *buckets_at(buckets, bucket));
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
    struct context_counters *run = &entry->in[SPAN_RUN];
    entry->unsettled_self_ns -= (double)self_ns;
    if (entry->unsettled_self_ns < 0) {
        run->framed_self_ns = MAX(run->framed_self_ns + entry->unsettled_self_ns, 0);
        entry->unsettled_self_ns = 0;
    }
    run->framed_count =
        saturating_sub(run->framed_count, saturating_sub(count, entry->unsettled_count));
    entry->unsettled_count = saturating_sub(entry->unsettled_count, count);
}

void aggregate_settle(void)
{
    bool frame_ended = false;
    for (uint32_t i = 0; i < aggregate.group_count; i++)
        frame_ended |= aggregate.groups[i]->kind == GROUP_LOOP &&
                       aggregate.groups[i]->frames[SPAN_RECENT].work.count;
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
        empty_recent(&aggregate.groups[i]->work_histogram);
        empty_recent(&aggregate.groups[i]->length_histogram);
    }
}

/* What threads without frames did before a loop began. */
#include "libprof/collect/late_loop.h"

#include "libprof/measure/resync.h"

#include <math.h>
#include <sys/param.h>

enum {
    MOST_LATE_LOOPS = 8,
    LATE_MS = 50,
};

/* The time since the last settling is known only as a sum, and is taken to be spread evenly. */
static struct early_counters early_part(const struct entry *entry, uint64_t since, uint64_t start)
{
    since = MAX(since, entry->born);
    if (entry->group->kind != GROUP_WORKERS || entry->born >= start)
        return (struct early_counters){0};
    double part = fmin((double)saturating_sub(start, since) /
                           (double)MAX(saturating_sub(aggregate.last_mark, since), 1),
                       1);
    const struct context_counters *run = &entry->in[SPAN_RUN];
    return (struct early_counters){run->framed_count +
                                       (uint64_t)llround(part * (double)entry->unsettled_count),
                                   run->framed_self_ns + part * entry->unsettled_self_ns};
}

static void note(struct group *loop, uint64_t since)
{
    loop->early =
        arena_take(&aggregate.arena, BUDGET_AGGREGATE, aggregate.entry_count * sizeof *loop->early);
    if (!loop->early)
        return;
    aggregate.late_loops++;
    loop->early_count = aggregate.entry_count;
    for (const struct entry *entry = aggregate.first_entry; entry; entry = entry->next)
        loop->early[entry->index] = early_part(entry, since, loop->first_start);
}

void late_loops_note(void)
{
    uint64_t first_mark, ms = clock_facts.ticks_per_ms;
    if (!resync_first_mark(&first_mark))
        return;
    uint64_t since = MAX(aggregate.settled_until, first_mark);
    for (uint32_t i = 0; i < aggregate.group_count && aggregate.late_loops < MOST_LATE_LOOPS; i++) {
        struct group *loop = aggregate.groups[i];
        /* One that is told apart only long after it began has no such record. */
        if (loop->kind == GROUP_LOOP && loop->frames[SPAN_RUN].work.count && !loop->early &&
            loop->first_start > first_mark + LATE_MS * ms &&
            loop->first_start + SUMMARY_PERIOD_MS * ms >= since)
            note(loop, since);
    }
    aggregate.settled_until = aggregate.last_mark;
}

struct early_counters late_loop_early(const struct group *loop, const struct entry *entry)
{
    if (entry->index >= loop->early_count)
        return (struct early_counters){0};
    const struct context_counters *run =
        &entry->in[SPAN_RUN]; /* less, if a thread has moved away */
    return (struct early_counters){MIN(loop->early[entry->index].count, run->framed_count),
                                   fmin(loop->early[entry->index].self_ns, run->framed_self_ns)};
}

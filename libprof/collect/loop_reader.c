/* Adds to the aggregate what one thread's frames, or its requests, have come to since the last
 * time.
 */
#include "libprof/collect/loop_reader.h"

#include "libprof/base/settings.h"
#include "libprof/collect/group.h"
#include "libprof/collect/member.h"

#include <sys/param.h>

static uint64_t grown_ns(uint64_t *taken, uint64_t ticks)
{
    return clock_ns(take_growth(taken, ticks));
}

/* How much longer the group has now been running frames, on any of its threads. */
static uint64_t take_active(struct group *group, const struct loop *loop)
{
    uint64_t before = saturating_sub(group->last_end, group->first_start);
    before = group->last_end ? before : 0;
    group->first_start = MIN(group->first_start, loop->first_start);
    group->last_end = MAX(group->last_end, LOAD(loop->last_end));
    return group->last_end - group->first_start - before;
}

static void read_tags(struct group *group, const struct loop *loop, struct loop_taken *taken)
{
    for (size_t slot = 0; slot < TAG_SLOTS; slot++) {
        struct tag_sums *sum = &group->by_tag[slot];
        struct tag_totals *before = &taken->by_tag[slot];
        sum->frames += take_growth(&before->frames, LOAD(loop->by_tag[slot].frames));
        sum->work_ns += (double)grown_ns(&before->work, LOAD(loop->by_tag[slot].work));
        take_growth(&sum->max_work_ns, clock_ns(LOAD(loop->by_tag[slot].max_work)));
    }
}

static bool ends_before(const struct single *one, const struct single *other)
{
    return (int32_t)(one->end_us - other->end_us) < 0;
}

/* The threads of a loop that moves are read one by one, so this window's frames need sorting. */
static void read_singles(struct group *group, const struct loop *loop, uint64_t end, size_t count)
{
    size_t at = group->latest.count, all = at + count;
    if (!array_resize(&group->latest, all)) {
        group->latest.count = 0;
        return;
    }
    struct single *singles = group->latest.items;
    for (uint64_t frame = end - count; frame < end; frame++) {
        const struct single *single = &loop->latest[frame % SINGLES_MOST];
        singles[at++] = (struct single){LOAD(single->codes), LOAD(single->end_us)};
    }
    size_t first_recent = all - MIN(group->frames[SPAN_RECENT].work.count, all);
    ARRAY_SORT_FEW(&group->latest, first_recent, ends_before);
    group->latest.count = MIN(all, SINGLES_MOST);
    memmove(singles, singles + all - group->latest.count, group->latest.count * sizeof *singles);
}

void loop_read(const struct reading *reading, const struct thread *thread, const struct loop *loop,
               struct loop_taken *taken)
{
    struct group *group = reading->group;
    const struct frame_totals *totals = &loop->totals;
    if (LOAD_ACQUIRE(totals->count) <= taken->totals.count)
        return;
    group->first_tid =
        loop->first_start < group->first_start ? LOAD(thread->run.tid) : group->first_tid;
    bool is_member = !group->of_fibers &&
                     (!LOAD(thread->run.sharing.is_shared) || LOAD(thread->run.sharing.is_member));
    double surprise = is_member ? member_surprise(group, loop, taken) : 0;
    uint64_t count = take_growth(&taken->totals.count, LOAD_ACQUIRE(totals->count));
    struct frame_counters growth = {
        .work = {count, (double)grown_ns(&taken->totals.work, LOAD(totals->work)),
                 clock_ns(LOAD(totals->min_work)), clock_ns(LOAD(totals->max_work)), NULL},
        .length_ns = (double)grown_ns(&taken->totals.length, LOAD(totals->length)),
        .max_length_ns = clock_ns(LOAD(totals->max_length)),
        .active_ns = (double)clock_ns(take_active(group, loop)),
    };
    for (enum span span = SPAN_RUN; span < SPAN_COUNT; span++)
        frame_counters_add(&group->frames[span], &growth);
    group->moves = group->turns_at ? group->most_fibers <= 1 : handover_moves(&loop->handover);
    group->has_named_frames = LOAD(loop->is_named);
    group->held_pace = LOAD(loop->pace.held);
    group->paced_frames += take_growth(&taken->totals.paced, LOAD(totals->paced));
    histogram_read(reading, LOAD_ACQUIRE(loop->work_buckets), NULL, &taken->work_buckets,
                   &group->work_histogram);
    histogram_read(reading, LOAD_ACQUIRE(loop->length_buckets), NULL, &taken->length_buckets,
                   &group->length_histogram);
    read_tags(group, loop, taken);
    if (group_has_singles(group))
        read_singles(group, loop, taken->totals.count, MIN(count, SINGLES_MOST));
    else
        group->latest.count = 0;

    bool is_pool = group->slots.count > 1 || group->threads_ever > group->threads_ended + 1 ||
                   group->most_fibers > 1;
    if (group->kind == GROUP_LOOP && !settings.slow_ns)
        STORE(((struct loop *)loop)->pool_limit, is_pool ? group_usual(group).limit : 0);
    if (is_member)
        member_update(group, thread, loop, taken, &growth.work, surprise);
}

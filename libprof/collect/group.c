/* Which threads are summed as one. Those that mark frames go by their loop: see loop_match.h. Any
 * other goes by its name, less the numbers in that. */
#include "libprof/collect/group.h"

#include "libprof/base/name.h"
#include "libprof/collect/loop_match.h"
#include "protocol/containers/utf8.h"

#include <sys/param.h>

#define IN_USE UINT64_MAX

static struct thread_label stem_of(const char *name)
{
    struct thread_label stem;
    utf8_copy(stem.text, sizeof stem.text, name);
    name_to_stem(stem.text);
    return stem;
}

void group_add_name(struct group *group, const char *name, bool anew)
{
    struct thread_label own, stem = stem_of(name);
    utf8_copy(own.text, sizeof own.text, name);
    if (group->takes_the_rest || group->kind == GROUP_REQUESTS)
        return;
    if (anew || !*group->name.text) {
        group->name = own;
        group->stem = stem;
        group->has_other_names = false;
    } else if (strcmp(stem.text, group->stem.text) != 0) {
        group->has_other_names = true;
    } else if (strcmp(own.text, group->name.text) != 0) {
        group->name = stem;
    }
}

static struct group *add(enum group_kind kind)
{
    for (uint32_t i = MAX_GROUPS; i < aggregate.group_count; i++)
        if (aggregate.groups[i]->kind == kind)
            return aggregate.groups[i];
    struct group *group = arena_take(&aggregate.arena, BUDGET_AGGREGATE, sizeof *group);
    if (!group)
        return NULL;
    group->kind = kind;
    group->first_start = UINT64_MAX;
    group->takes_the_rest = aggregate.group_count >= MAX_GROUPS;
    if (group->takes_the_rest)
        group->name = (struct thread_label){OTHER_NAME};
    group->index = aggregate.group_count++;
    return aggregate.groups[group->index] = group;
}

struct group *group_for_requests(void)
{
    if (!aggregate.requests && (aggregate.requests = add(GROUP_REQUESTS)))
        aggregate.requests->name = (struct thread_label){"requests"};
    return aggregate.requests;
}

static struct group *find_or_add_at(const struct place *place, const struct fiber_loop *of_fibers)
{
    for (uint32_t i = 0; i < aggregate.group_count; i++)
        if (aggregate.groups[i]->turns_at == place && aggregate.groups[i]->of_fibers == of_fibers)
            return aggregate.groups[i];
    struct group *group = add(GROUP_LOOP);
    if (group && !group->takes_the_rest) {
        group->turns_at = place;
        group->of_fibers = of_fibers;
    }
    return group;
}

struct group *group_for_place(const struct place *place)
{
    return find_or_add_at(place, NULL);
}

struct group *group_for_fibers(const struct fiber_loop *loop)
{
    struct group *group = find_or_add_at(LOAD(loop->place), fiber_loop_whole(loop));
    if (group && !group->takes_the_rest)
        group->name = (struct thread_label){"fibers"};
    return group;
}

void group_add_turn(struct group *group, const struct thread *thread, uint32_t turn)
{
    group_add_name(group, thread_name(thread), false);
    const struct context *heaviest = NULL;
    uint32_t count = group->main_path ? 0 : LOAD_ACQUIRE(thread->tree.count);
    CONTEXTS_IN (context, LOAD_ACQUIRE(thread->tree.all), count)
        if (LOAD(context->turn) == turn + 1 && context->site && !context_idle(context) &&
            (!heaviest || LOAD(context->self) > LOAD(heaviest->self)))
            heaviest = context;
    group->main_path = heaviest ? heaviest->path : group->main_path;
}

static enum group_kind kind_of(const struct loop *loop)
{
    return !loop ? GROUP_WORKERS : LOAD_ACQUIRE(loop->totals.count) ? GROUP_LOOP : GROUP_STARTING;
}

bool group_has_stem_of(const struct group *group, const struct thread *thread)
{
    return strcmp(group->stem.text, stem_of(thread_name(thread)).text) == 0;
}

bool group_numbers_its_threads(const struct group *group, const struct thread *thread)
{
    return strchr(group->stem.text, '*') && group_has_stem_of(group, thread) &&
           strcmp(group->name.text, thread_name(thread)) != 0;
}

bool group_suits(const struct group *group, const struct thread *thread, const struct loop *loop)
{
    return group->kind == kind_of(loop) &&
           (group->kind == GROUP_LOOP || group->takes_the_rest || group_has_stem_of(group, thread));
}

static struct group *find_or_add_loop(const struct thread *thread, const struct loop *loop)
{
    const struct symbol *name;
    struct group *found = group_find_loop(thread, loop, &name);
    found = found ? found : add(GROUP_LOOP);
    if (found) {
        group_add_places(found, loop);
        found->main_path = found->main_path ? found->main_path : name;
    }
    return found;
}

static struct group *find_by_name(enum group_kind kind, const char *name)
{
    struct thread_label stem = stem_of(name);
    for (uint32_t i = 0; i < aggregate.group_count; i++)
        if (aggregate.groups[i]->kind == kind && !strcmp(aggregate.groups[i]->stem.text, stem.text))
            return aggregate.groups[i];
    return add(kind);
}

struct group *group_for_thread(const struct thread *thread, const struct loop *loop)
{
    enum group_kind kind = kind_of(loop);
    return kind == GROUP_LOOP ? find_or_add_loop(thread, loop)
                              : find_by_name(kind, thread_name(thread));
}

struct group *group_for_name(const char *name)
{
    struct group *group = *name ? find_by_name(GROUP_WORKERS, name) : NULL;
    if (group)
        group_add_name(group, name, false);
    return group;
}

/* The one that became free last before the thread was born, or else a new one. */
size_t group_take_slot(struct group *group, const struct thread *thread)
{
    size_t slot = group->slots.count;
    const uint64_t *free_since = group->slots.items;
    for (size_t i = 0; i < group->slots.count; i++)
        if (free_since[i] <= thread->run.first_born &&
            (slot == group->slots.count || free_since[i] > free_since[slot]))
            slot = i;
    if (slot == group->slots.count && !array_push(&group->slots))
        return 0;
    group->slots.items[slot] = IN_USE;
    return slot + 1;
}

void group_free_slot(struct group *group, size_t slot, uint64_t profile_time)
{
    if (slot)
        group->slots.items[slot - 1] = profile_time;
}

static void hand_on_slow_frames(const struct group *group, struct group *successor, uint64_t until)
{
    struct slow_log *log = &aggregate.slow;
    for (size_t at = log->count; at--;) {
        struct slow_frame *frame = &log->frames[at]->frame;
        if (frame->group != group)
            continue;
        frame->group = frame->ended.end < until ? successor : NULL;
        if (frame->group)
            continue;
        slow_frame_withdraw(frame);
        slow_log_drop(log, at);
    }
}

void group_dissolve(struct group *group, struct group *successor, uint64_t until)
{
    group->kind = GROUP_DISSOLVED;
    memset(group->frames, 0, sizeof group->frames);
    memset(group->by_tag, 0, sizeof group->by_tag);
    for (struct entry *entry = group->entries; entry; entry = entry->next_in_group) {
        for (enum span span = SPAN_RUN; span < SPAN_COUNT; span++) {
            entry->in[span].framed_self_ns = 0;
            entry->in[span].framed_count = 0;
        }
        if (entry->path == &unscoped_path)
            entry->users = 0; /* that was the wait for a turn */
    }
    hand_on_slow_frames(group, successor, until);
}

void group_merge(struct group *group, struct group *into)
{
    into->first_start = MIN(into->first_start, group->first_start);
    into->last_end = MAX(into->last_end, group->last_end);
    for (enum span span = SPAN_RUN; span < SPAN_COUNT; span++) {
        double active_ns = MAX(into->frames[span].active_ns, group->frames[span].active_ns);
        frame_counters_add(&into->frames[span], &group->frames[span]);
        into->frames[span].active_ns = active_ns;
        struct span_buckets *work = &group->work_histogram, *length = &group->length_histogram;
        span_buckets_move(work->buckets[span], span, work, &into->work_histogram);
        span_buckets_move(length->buckets[span], span, length, &into->length_histogram);
    }
    into->frames[SPAN_RUN].active_ns =
        (double)clock_ns(saturating_sub(into->last_end, into->first_start));
    into->paced_frames += group->paced_frames;
    for (size_t slot = 0; slot < TAG_SLOTS; slot++) {
        into->by_tag[slot].frames += group->by_tag[slot].frames;
        into->by_tag[slot].work_ns += group->by_tag[slot].work_ns;
        OWNER_RAISE(into->by_tag[slot].max_work_ns, group->by_tag[slot].max_work_ns);
    }
    group->successor = into;
    group_dissolve(group, into, UINT64_MAX);
}

static void read_quartiles(const struct span_buckets *from, uint64_t ticks[3])
{
    static struct histogram histogram; /* not on the stack of a thread that is ending */
    double ns[] = {0.25, 0.5, 0.75};
    span_buckets_copy(from, SPAN_RUN, &histogram);
    histogram_quantiles_ns(&histogram, ns, COUNT_OF(ns));
    for (size_t i = 0; i < COUNT_OF(ns); i++)
        ticks[i] = histogram.total ? clock_ticks_in(ns[i]) : 0;
}

/* The rule of slow_detector.c. Four mean deviations are some 2.5 times the middle half's range. */
struct group_usual group_usual(const struct group *group)
{
    enum {
        ENOUGH_FOR_SPREAD = 16
    };
    uint64_t work[3], length[3];
    read_quartiles(&group->work_histogram, work);
    read_quartiles(&group->length_histogram, length);
    bool has_spread = group->frames[SPAN_RUN].work.count >= ENOUGH_FOR_SPREAD;
    uint64_t allowed = MAX(work[1], has_spread ? 5 * (work[2] - work[0]) / 2 : 0);
    return (struct group_usual){work[1], length[1],
                                work[1] + MAX(allowed, clock_facts.ticks_per_ms)};
}

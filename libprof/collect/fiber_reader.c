/* Adds the frames of fibers to the aggregate, and looks over the fibers of a pool. */
#include "libprof/collect/fiber_reader.h"

#include "libprof/collect/group.h"
#include "libprof/collect/loop_reader.h"
#include "libprof/measure/fiber_context.h"

#include <math.h>
#include <sys/param.h>

static void read_stripes(const struct fiber_loop *of_fibers, struct fiber_loop_taken *taken,
                         const struct thread *thread)
{
    struct reading reading = {.group = taken->group, .arena = &aggregate.histogram_arena};
    for (size_t i = 0; i < FIBER_STRIPES; i++) {
        const struct loop *loop = LOAD_ACQUIRE(of_fibers->stripes[i].loop);
        if (loop && !taken->stripes[i])
            taken->stripes[i] =
                arena_take(&aggregate.arena, BUDGET_AGGREGATE, sizeof(struct loop_taken));
        if (loop && taken->stripes[i])
            loop_read(&reading, thread, loop, taken->stripes[i]);
    }
    int64_t unframed_turns = LOAD(of_fibers->unframed_turns);
    taken->group->unframed_turns += unframed_turns - taken->unframed_turns;
    taken->unframed_turns = unframed_turns;
}

void fiber_loops_read(const struct thread *thread)
{
    for (size_t i = 0; i < FIBER_LOOPS && LOAD(fiber_loops[i].place); i++) {
        const struct fiber_loop *loop = &fiber_loops[i];
        struct fiber_loop_taken *taken = &aggregate.of_fiber_loops[i];
        struct group *group =
            place_counts_fibers(LOAD(loop->place)) ? group_for_fibers(loop) : NULL;
        if (!group || group->takes_the_rest)
            continue;
        if (taken->group && taken->group != group && taken->group->kind == GROUP_LOOP)
            group_merge(taken->group, group);
        taken->group = group;
        group->main_path = LOAD(group->of_fibers->main_path);
        read_stripes(loop, taken, thread);
        take_growth(&aggregate.last_mark, group->last_end);
    }
}

void fiber_loops_take_over(const struct thread *thread, struct group *own)
{
    const struct loop *loop = LOAD_ACQUIRE(thread->run.loop);
    struct place *place = loop ? LOAD(loop->fibers_at) : NULL;
    if (own && group_marks_frames(own) && place_counts_fibers(place))
        group_dissolve(own, group_for_fibers(fiber_loop_at(place)),
                       LOAD(place->fibers.threads_right_until) + 1);
}

const struct group *fiber_group(const struct marking_fiber *fiber)
{
    if (!marking_fiber_counts(fiber))
        return NULL;
    const struct fiber_loop *loop = LOAD_ACQUIRE(fiber->loop);
    return group_for_fibers(loop ? loop : fiber_loop_at(LOAD(fiber->place)));
}

void fiber_entry_add(struct entry *entry, uint64_t ns)
{
    entry->self_ns_in_fibers += (double)ns;
    if (entry->fiber_loop &&
        fiber_loop_whole(entry->fiber_loop) == fiber_context_loop(NULL, entry->path))
        map_put(&aggregate.ns_in_own_contexts, entry->path->index,
                map_get(&aggregate.ns_in_own_contexts, entry->path->index) + ns);
}

/* What is shared with jobs stays the workers'. A fiber's turn before its first mark looks like a
 * job, and may be most of what its loop has left outside its own contexts. */
const struct group *fiber_group_of_entry(const struct entry *entry)
{
    const struct fiber_loop *loop = fiber_context_loop(entry->fiber_loop, entry->path);
    if (!loop || entry->group->kind != GROUP_WORKERS || !place_counts_fibers(LOAD(loop->place)))
        return NULL;
    double in_jobs = entry->in[SPAN_RUN].self_ns - entry->self_ns_in_fibers;
    double in_fibers = entry->self_ns_in_fibers +
                       (double)map_get(&aggregate.ns_in_own_contexts, entry->path->index);
    return 9 * in_jobs <= in_fibers ? group_for_fibers(loop) : NULL;
}

void fiber_loops_settle(void)
{
    for (struct entry *entry = aggregate.unsettled; entry; entry = entry->next_unsettled) {
        const struct group *group = fiber_group_of_entry(entry);
        if (!group || !group->unframed_turns)
            continue;
        double frames = (double)(group->frames[SPAN_RUN].work.count - group->settled_frames);
        double framed = frames / fmax(frames + (double)group->unframed_turns, 1);
        entry->unsettled_self_ns *= framed;
        entry->unsettled_count = (uint64_t)llround((double)entry->unsettled_count * framed);
    }
    for (uint32_t i = 0; i < aggregate.group_count; i++) {
        aggregate.groups[i]->settled_frames = aggregate.groups[i]->frames[SPAN_RUN].work.count;
        aggregate.groups[i]->unframed_turns = 0;
    }
}

struct pool_sums {
    uint32_t alive;
    const struct marking_fiber *worst;
    double worst_work, work, squares; /* the sums are of those that are fit to compare it with */
};

/* Several that no longer keep the pace must not hide each other. */
static double comparable_work(const struct marking_fiber *fiber, bool paced)
{
    double work = (double)LOAD(fiber->usual_work);
    return paced && work > 0.9 * (double)LOAD(fiber->usual_length) ? 0 : work;
}

static void add_to_others(struct pool_sums *pool, double work)
{
    pool->work += work;
    pool->squares += work * work;
}

static struct pool_sums sum_up_pool(const struct fiber_loop *loop, bool paced)
{
    struct pool_sums pool = {0};
    uint64_t now = clock_profile_time();
    for (uint32_t i = 0; i < LOAD_ACQUIRE(marking_fiber_count); i++) {
        const struct marking_fiber *fiber = marking_fiber_at(i), *other = fiber;
        if (!fiber || fiber_loop_whole(LOAD(fiber->loop)) != loop ||
            marking_fiber_seems_ended(fiber, now))
            continue;
        pool.alive++;
        double work = (double)LOAD(fiber->usual_work);
        if (work > pool.worst_work) {
            other = pool.worst;
            pool.worst = fiber;
            pool.worst_work = work;
        }
        add_to_others(&pool, other ? comparable_work(other, paced) : 0);
    }
    return pool;
}

void fiber_loop_describe(struct builder *builder, struct group *group, struct summary_thread *loop)
{
    struct pool_sums pool = sum_up_pool(group->of_fibers, loop->paced);
    const struct frame_counters *run = &group->frames[SPAN_RUN];
    /* Those that came and went while nobody listened show only in the length of their frames. */
    uint32_t at_once = (uint32_t)lround(run->length_ns / fmax(run->active_ns, 1));
    bool several = LOAD(LOAD(group->of_fibers->place)->fibers.several);
    loop->alive = several ? pool.alive : MIN(pool.alive, 1);
    group->most_fibers = MAX(MAX(group->most_fibers, 1), MAX(loop->alive, at_once));
    group->moves = loop->moves = group->most_fibers == 1;
    loop->members = group->most_fibers;
    loop->fibers = true;
    if (loop->alive < 2 || !pool.worst)
        return;
    text_truncate(&builder->packed, 0);
    text_addf(&builder->packed, "fiber %u", pool.worst->number);
    /* Weighted by their work, so that many empty rooms make no full one look sick. */
    double others = pool.work > 0 ? pool.squares / pool.work : pool.worst_work;
    loop->worst_member = (struct summary_member){.name = builder_keep_packed(builder),
                                                 .work_ns = clock_ns((uint64_t)pool.worst_work),
                                                 .others_ns = clock_ns((uint64_t)others)};
}

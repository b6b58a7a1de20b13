/* Adds to the aggregate what each thread has counted since the last time. */
#include "libprof/collect/reader.h"

#include "libprof/collect/group.h"
#include "libprof/collect/loop_reader.h"

enum {
    TRIES = 3
};

/* What has already been taken from a thread. */
struct thread_taken {
    struct membership {
        struct group *group;
        size_t seat;
        struct loop_taken *loop;
    } of[UNIT_KINDS]; /* its own group, and that of the requests */
    bool renamed;
    uint64_t own_cost;
    ARRAY(struct context_taken) contexts;
    struct arena arena;
};

static ARRAY(struct thread_taken) threads; /* by a thread's number */

/* Makes room for what is taken from the contexts that there are by now, and returns them. Their
 * number is then taken->contexts.count. */
static struct context **list_contexts(const struct thread *thread, struct thread_taken *taken,
                                      struct reading *reading)
{
    size_t before = taken->contexts.count;
    if (array_resize(&taken->contexts, LOAD_ACQUIRE(thread->tree.count)))
        budget_overdraw(BUDGET_COUNTERS, (taken->contexts.count - before) * sizeof *reading->taken);
    reading->taken = taken->contexts.items;
    return LOAD_ACQUIRE(thread->tree.all);
}

static void read_contexts(const struct thread *thread, struct thread_taken *taken,
                          struct reading *reading)
{
    reading->saw_first_mark = LOAD_ACQUIRE(thread->run.saw_first_mark);
    reading->innermost = thread_read_innermost(thread);
    reading->frame_since = LOAD_ACQUIRE(thread->tree.units[UNIT_FRAME].since);
    struct context **contexts = list_contexts(thread, taken, reading);

    /* An open scope gathers time without becoming dirty. */
    const struct context *previous = NULL;
    for (unsigned i = 0, depth = thread_depth(thread); i <= depth; i++) {
        const struct context *open = thread_context(thread, i);
        if (open != previous && open->number < taken->contexts.count)
            context_read(reading, open);
        previous = open;
    }
    CONTEXTS_IN (context, contexts, taken->contexts.count)
        if (LOAD(context->dirty))
            context_read(reading, context);
}

/* If a frame ends meanwhile, it goes again, so that frames and their parts land in one window. */
static void read_with_frames(const struct thread *thread, const struct loop *loop,
                             struct thread_taken *taken, struct reading *reading)
{
    for (int tries = TRIES; tries--;) {
        uint64_t sequence = LOAD_ACQUIRE(loop->sequence);
        read_contexts(thread, taken, reading);
        loop_read(reading, thread, loop, taken->of[UNIT_FRAME].loop);
        take_growth(&aggregate.last_mark, reading->group->last_end);
        FENCE_LOADS(); /* pairs with the fence in end_frame */
        if (sequence % 2 == 0 && LOAD(loop->sequence) == sequence)
            break;
    }
}

static bool join(struct membership *membership, struct group *group, const struct thread *thread,
                 struct arena *arena)
{
    bool has_loop = group && (group->kind == GROUP_LOOP || group->kind == GROUP_REQUESTS);
    if (has_loop && !membership->loop)
        membership->loop = arena_take(arena, BUDGET_COUNTERS, sizeof *membership->loop);
    if (!group || (has_loop && !membership->loop))
        return false;
    if (membership->group) {
        group_leave(membership->group, membership->seat, 0);
        membership->group->threads_ever--;
        membership->group->successor = group;
    }
    membership->group = group;
    membership->seat = group_join(group, thread);
    return true;
}

/* A thread's loop is known only once it has ended a frame, and its name may come late. What it did
 * before then moves with it. */
static bool find_group(const struct thread *thread, const struct loop *loop,
                       struct thread_taken *taken, struct reading *reading)
{
    struct membership *own = &taken->of[UNIT_FRAME];
    struct group *before = own->group;
    bool renamed = LOAD_ACQUIRE(thread->run.renamed);
    if (!(before && group_suits(before, thread, loop)) &&
        !join(own, group_for_thread(thread, loop), thread, &taken->arena))
        return false;
    reading->group = own->group;
    group_add_name(own->group, thread_name(thread),
                   before == own->group && renamed != taken->renamed);
    taken->renamed = renamed;
    if (before && before != own->group) {
        struct context **contexts = list_contexts(thread, taken, reading);
        CONTEXTS_IN (context, contexts, taken->contexts.count)
            context_move(reading, context);
    }
    return true;
}

static void read_requests(const struct thread *thread, struct thread_taken *taken)
{
    const struct loop *requests = LOAD_ACQUIRE(thread->run.requests);
    struct membership *membership = &taken->of[UNIT_REQUEST];
    if (requests &&
        (membership->group || join(membership, group_for_requests(), thread, &taken->arena)))
        loop_read(&(struct reading){.group = membership->group, .arena = &taken->arena}, thread,
                  requests, membership->loop);
}

void reader_read_thread(struct thread *thread)
{
    if (thread->number >= threads.count && !array_resize(&threads, thread->number + 1))
        return;
    struct thread_taken *taken = &threads.items[thread->number];
    taken->arena.kept_from_children = true;
    const struct loop *loop = LOAD_ACQUIRE(thread->run.loop);
    struct reading reading = {.arena = &taken->arena};
    if (!find_group(thread, loop, taken, &reading))
        return;
    if (reading.group->kind == GROUP_LOOP)
        read_with_frames(thread, loop, taken, &reading);
    else
        read_contexts(thread, taken, &reading);
    read_requests(thread, taken);
    uint64_t cost_ns = clock_ns(take_growth(&taken->own_cost, LOAD(thread->own_cost)));
    for (enum span span = SPAN_RUN; span < SPAN_COUNT; span++)
        aggregate.cost_ns[span] += cost_ns;
}

void reader_forget_thread(const struct thread *thread)
{
    if (thread->number >= threads.count)
        return;
    struct thread_taken *taken = &threads.items[thread->number];
    for (struct membership *of = taken->of; of < taken->of + UNIT_KINDS; of++) {
        if (!of->group)
            continue;
        group_leave(of->group, of->seat, thread_profile_time(thread));
        of->group->worst_member.has_ended |= of->group->worst_member.tid == thread->run.tid;
    }
    budget_return(BUDGET_COUNTERS, taken->contexts.count * sizeof *taken->contexts.items);
    array_free(&taken->contexts);
    arena_free(&taken->arena, BUDGET_COUNTERS);
    *taken = (struct thread_taken){0};
}

struct group *reader_group(const struct thread *thread)
{
    return thread->number < threads.count ? threads.items[thread->number].of[UNIT_FRAME].group
                                          : NULL;
}

struct group *reader_group_now(struct thread *thread)
{
    const struct group *group = reader_group(thread);
    if (!group || !group_suits(group, thread, LOAD_ACQUIRE(thread->run.loop)))
        reader_read_thread(thread);
    return reader_group(thread);
}

void reader_after_fork(void)
{
    memset(&threads, 0, sizeof threads);
}

/* Adds to the aggregate what each thread has counted since the last time. */
#include "libprof/collect/reader.h"

#include "libprof/collect/fiber_reader.h"
#include "libprof/collect/group.h"
#include "libprof/collect/loop_match.h"
#include "libprof/collect/loop_reader.h"
#include "libprof/collect/member.h"
#include "libprof/collect/samples.h"
#include "libprof/collect/turn_reader.h"

enum {
    TRIES = 3,
    MOST_REGROUPINGS = 3, /* for one thread, since each uses up a group */
};

/* What has already been taken from a thread. */
struct thread_taken {
    struct membership of[UNIT_KINDS]; /* its own group, and that of the requests */
    struct membership *turns;         /* TURN_LOOPS of them, once it takes turns */
    bool renamed;
    struct review {
        uint64_t frames;                   /* after so many, its group is checked again; */
        uint32_t pools_found, regroupings; /* or when the aggregate has more of these */
    } review;
    uint64_t own_cost;
    ARRAY(struct context_taken) contexts;
    struct arena arena;
};

static ARRAY(struct thread_taken) threads; /* by a thread's number */

/* An ended thread's, for the next: with a thread for each request, mapping one each time would cost
 * more than all the rest. */
static struct arena spare_arena;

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

static bool join(struct membership *membership, struct group *group, struct arena *arena)
{
    bool has_loop = group && (group->kind == GROUP_LOOP || group->kind == GROUP_REQUESTS);
    if (membership->group && membership->group->kind == GROUP_DISSOLVED)
        membership->loop = NULL; /* all is taken anew */
    if (has_loop && !membership->loop)
        membership->loop = arena_take(arena, BUDGET_COUNTERS, sizeof *membership->loop);
    if (!group || (has_loop && !membership->loop))
        return false;
    if (membership->group) {
        group_free_slot(membership->group, membership->slot, 0);
        membership->group->threads_ever--;
        membership->group->successor = group;
    }
    membership->group = group;
    membership->slot = 0;
    group->threads_ever++;
    aggregate.pools_found += group->kind == GROUP_LOOP && group->threads_ever == 2;
    return true;
}

static void read_turns(const struct thread *thread, struct thread_taken *taken)
{
    const struct turns *turns = LOAD_ACQUIRE(thread->run.turns);
    for (uint32_t i = 0; turns && i < LOAD_ACQUIRE(turns->count); i++) {
        const struct turn *turn = turns->items[i];
        struct membership *of = &taken->turns[i];
        if (!of->group && !join(of, group_for_place(turn->place), &taken->arena))
            continue;
        group_add_turn(of->group, thread, i);
        loop_read(&(struct reading){.group = of->group, .arena = &taken->arena}, thread, turn->loop,
                  of->loop);
        take_growth(&aggregate.last_mark, of->group->last_end);
    }
}

/* If a frame ends meanwhile, it goes again, so that frames and their parts land in one window. */
static void read_with_frames(const struct thread *thread, const struct loop *loop,
                             struct thread_taken *taken, struct reading *reading)
{
    for (int tries = TRIES; tries--;) {
        uint64_t sequence = LOAD_ACQUIRE(loop->sequence);
        if (taken->turns)
            read_turns(thread, taken); /* first: its contexts go by the frames that were taken */
        read_contexts(thread, taken, reading);
        if (!taken->turns)
            loop_read(reading, thread, loop, taken->of[UNIT_FRAME].loop);
        take_growth(&aggregate.last_mark, reading->group->last_end);
        FENCE_LOADS(); /* pairs with the fence in end_frame */
        if (sequence % 2 == 0 && LOAD(loop->sequence) == sequence)
            break;
    }
}

/* False if there is no memory. */
static bool prepare_turns(const struct thread *thread, struct thread_taken *taken)
{
    if (taken->turns || !thread_takes_turns(thread))
        return true;
    struct group *mixed = taken->of[UNIT_FRAME].group;
    if (mixed && mixed->kind == GROUP_LOOP)
        group_split(mixed, LOAD(LOAD(thread->run.loop)->handover.place));
    taken->turns = arena_take(&taken->arena, BUDGET_COUNTERS, TURN_LOOPS * sizeof *taken->turns);
    return taken->turns;
}

/* A thread's loop is known only once it has ended a frame, and its name may come late. What it did
 * before then moves with it. */
static bool find_group(const struct thread *thread, const struct loop *loop,
                       struct thread_taken *taken, struct reading *reading)
{
    struct membership *own = &taken->of[UNIT_FRAME];
    struct group *before = own->group;
    struct group *better = before && loop ? group_better_than(before, thread, loop) : NULL;
    if (better)
        group_dissolve(before, better, UINT64_MAX);
    bool renamed = LOAD_ACQUIRE(thread->run.renamed);
    if (!(before && group_suits(before, thread, loop)) &&
        !join(own, group_for_thread(thread, loop), &taken->arena))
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
    if (requests && (membership->group || join(membership, group_for_requests(), &taken->arena)))
        loop_read(&(struct reading){.group = membership->group, .arena = &taken->arena}, thread,
                  requests, membership->loop);
}

void reader_read_thread(struct thread *thread)
{
    if (thread->number >= threads.count && !array_resize(&threads, thread->number + 1))
        return;
    struct thread_taken *taken = &threads.items[thread->number];
    if (!taken->arena.chunk) {
        taken->arena = (struct arena){.chunk = spare_arena.chunk, .kept_from_children = true};
        spare_arena.chunk = NULL;
    }
    if (!prepare_turns(thread, taken))
        return;
    const struct loop *loop = thread_loop(thread);
    struct reading reading = {.thread = thread, .turns = taken->turns, .arena = &taken->arena};
    reading.was_sampled = samples.on || samples.off_from_window > aggregate.window;
    reading.has_perf_timer = samples_have_perf_timer(LOAD(thread->run.tid));
    reading.has_gaps =
        loop && (LOAD(loop->gap) || (!taken->turns && handover_moves(&loop->handover)));
    if (!loop)
        fiber_loops_take_over(thread, taken->of[UNIT_FRAME].group);
    if (!find_group(thread, taken->turns ? NULL : loop, taken, &reading))
        return;
    fiber_loops_read(thread);
    if (loop && (taken->turns || reading.group->kind == GROUP_LOOP))
        read_with_frames(thread, loop, taken, &reading);
    else
        read_contexts(thread, taken, &reading);
    read_requests(thread, taken);
    aggregate_add_cost(clock_ns(take_growth(&taken->own_cost, LOAD(thread->own_cost))));
}

void reader_read_living(bool loops)
{
    for (struct thread *thread = thread_first(); thread; thread = thread->next)
        if (thread_has_counters(thread) && (LOAD(thread->run.loop) != NULL) == loops)
            reader_read_thread(thread);
}

bool reader_group_is_due(const struct thread *thread)
{
    const struct group *group = reader_group(thread);
    if (!group || group->kind != GROUP_LOOP)
        return false;
    const struct thread_taken *taken = &threads.items[thread->number];
    return taken->review.regroupings < MOST_REGROUPINGS &&
           (taken->of[UNIT_FRAME].loop->totals.count > taken->review.frames ||
            taken->review.pools_found != aggregate.pools_found);
}

struct group *reader_review_group(const struct thread *thread)
{
    if (!reader_group_is_due(thread))
        return NULL;
    struct thread_taken *taken = &threads.items[thread->number];
    struct group *group = taken->of[UNIT_FRAME].group;
    const struct frame_totals *totals = &taken->of[UNIT_FRAME].loop->totals;
    taken->review.frames = totals->count + totals->count / 4;
    taken->review.pools_found = aggregate.pools_found;
    if (!group_is_wrong(group, thread, totals))
        return NULL;
    taken->review.regroupings++;
    group_dissolve(group, group, UINT64_MAX);
    return group;
}

static void take_slot(struct membership *of, const struct thread *thread)
{
    if (!of->slot)
        of->slot = group_take_slot(of->group, thread);
}

static void leave(struct membership *of, const struct thread *thread)
{
    take_slot(of, thread);
    group_free_slot(of->group, of->slot, thread_profile_time(thread));
    of->group->threads_ended++;
    if (of->loop)
        member_leave(of->group, thread, of->loop);
}

static void in_each_group(const struct thread *thread,
                          void (*act)(struct membership *, const struct thread *))
{
    struct thread_taken *taken = &threads.items[thread->number];
    for (size_t i = 0; i < UNIT_KINDS; i++)
        if (taken->of[i].group)
            act(&taken->of[i], thread);
    for (size_t i = 0; taken->turns && i < TURN_LOOPS; i++)
        if (taken->turns[i].group)
            act(&taken->turns[i], thread);
}

void reader_count_thread(const struct thread *thread)
{
    if (thread->number < threads.count)
        in_each_group(thread, take_slot);
}

void reader_forget_thread(const struct thread *thread)
{
    if (thread->number >= threads.count)
        return;
    struct thread_taken *taken = &threads.items[thread->number];
    in_each_group(thread, leave);
    budget_return(BUDGET_COUNTERS, taken->contexts.count * sizeof *taken->contexts.items);
    array_free(&taken->contexts);
    arena_free(&spare_arena, BUDGET_COUNTERS);
    spare_arena = taken->arena;
    arena_reset(&spare_arena, BUDGET_COUNTERS);
    *taken = (struct thread_taken){0};
}

struct group *reader_group(const struct thread *thread)
{
    return thread->number < threads.count ? threads.items[thread->number].of[UNIT_FRAME].group
                                          : NULL;
}

struct group *reader_turn_group(const struct thread *thread, size_t turn)
{
    const struct membership *turns = threads.items[thread->number].turns;
    return turns && turn < TURN_LOOPS ? turns[turn].group : NULL;
}

struct group *reader_group_now(struct thread *thread)
{
    const struct group *group = reader_group(thread);
    const struct loop *loop = thread_takes_turns(thread) ? NULL : thread_loop(thread);
    if (!group || !group_suits(group, thread, loop))
        reader_read_thread(thread);
    return reader_group(thread);
}

void reader_after_fork(void)
{
    memset(&threads, 0, sizeof threads);
    spare_arena = (struct arena){0};
}

/* Copies into a summary where each living thread is. The threads run on meanwhile. */
#include "libprof/base/clock.h"
#include "libprof/collect/builder.h"
#include "libprof/collect/fiber_reader.h"
#include "libprof/collect/loop_match.h"
#include "libprof/collect/reader.h"
#include "libprof/collect/turn_reader.h"

#include <sys/param.h>

enum {
    MAX_STACKS = 256,
    KEPT_AT_EACH_END = 16, /* of a deep stack */
};

/* Where readings race with the thread, they err towards less work, so that no stall is imagined. */
static uint64_t frame_work_so_far(const struct thread *thread, const struct context *innermost,
                                  uint64_t quiet, uint64_t now)
{
    const struct loop *loop = thread_loop(thread);
    if (!loop || !LOAD(loop->in_frame))
        return 0;
    uint64_t sequence = LOAD_ACQUIRE(loop->sequence), start = LOAD(loop->last_end);
    bool takes_turns = thread_takes_turns(thread);
    if (!thread_depth(thread) && (takes_turns || handover_has_moved_on(&loop->handover, start)))
        return 0;
    uint64_t idle = context_idle(innermost) ? quiet : 0;
    uint64_t since = LOAD_ACQUIRE(thread->tree.units[UNIT_FRAME].since);
    for (const struct context *context = LOAD_ACQUIRE(thread->tree.first_idle); context;
         context = context->next_idle)
        if (LOAD_ACQUIRE(context->stamp) >= since)
            idle += saturating_sub(LOAD(context->self), LOAD(context->frame_mark.self));
    if (takes_turns)
        idle +=
            saturating_sub(LOAD(thread->tree.root->self), LOAD(thread->tree.root->frame_mark.self));
    uint64_t length = saturating_sub(now, start);
    FENCE_LOADS(); /* pairs with the fence in end_frame */
    return sequence % 2 == 0 && LOAD(loop->sequence) == sequence ? saturating_sub(length, idle) : 0;
}

static void read_stack(struct builder *builder, const struct thread *thread,
                       struct summary_stack *stack)
{
    uint64_t now = clock_profile_time(), last = LOAD_ACQUIRE(thread->last);
    unsigned depth = thread_depth(thread);
    uint64_t offset = LOAD(thread->run.offset), quiet = saturating_sub(now, last - offset);
    stack->frame_work_ns =
        clock_ns(frame_work_so_far(thread, thread_context(thread, depth), quiet, now));

    for (unsigned i = 1; i <= depth; i++) {
        const struct open_scope *open = thread_open(thread, i);
        if (open_is_placeholder(open) || thread_orphaned(thread, i))
            continue;
        stack->depth++;
        if (stack->depth > KEPT_AT_EACH_END && depth - i >= KEPT_AT_EACH_END)
            continue;
        const struct context *context = thread_context(thread, i);
        uint64_t age_ns = clock_ns(saturating_sub(now, LOAD(open->start) - offset));
        builder_add(builder, &stack->scopes,
                    (struct summary_open_scope){builder_path(builder, context->path),
                                                context_idle(context), age_ns});
    }
    FENCE_LOADS(); /* pairs with the fence in thread_hold */
    bool still = thread_depth(thread) == depth && LOAD(thread->last) == last &&
                 LOAD(thread->run.offset) == offset;
    stack->quiet_ns = still ? clock_ns(quiet) : 0;
    stack->frame_work_ns =
        still ? stack->frame_work_ns : saturating_sub(stack->frame_work_ns, clock_ns(quiet));
}

/* Past the limit, a stalled thread replaces one that is not. */
static void keep_stack(struct builder *builder, struct summary_stack *stack)
{
    struct summary *summary = builder->summary;
    struct summary_stack *slot = NULL;
    if (summary->stacks.count < MAX_STACKS) {
        slot = builder_push(builder, &summary->stacks);
    } else {
        summary->losses[LOSS_STACKS]++;
        for (size_t i = 0; i < MAX_STACKS && !slot && summary_stack_stalled(summary, stack); i++)
            slot = summary_stack_stalled(summary, &summary->stacks.items[i])
                       ? NULL
                       : &summary->stacks.items[i];
    }
    array_free(slot ? &slot->scopes : &stack->scopes);
    if (slot)
        *slot = *stack;
}

static bool stands_before(const struct summary_stack *a, const struct summary_stack *b)
{
    return a->thread != b->thread ? a->thread < b->thread : a->tid < b->tid;
}

static void count_alive(struct builder *builder, const struct group *group)
{
    uint32_t index = builder_thread(builder, group);
    if (builder->failed)
        return;
    struct summary_thread *counted = &builder->summary->threads.items[index];
    counted->alive++;
    if (counted->members < counted->alive) /* the newest may have no slot yet */
        counted->members = counted->alive;
}

/* Its ended frames say nothing of a stall. */
static void note_stall(struct builder *builder, const struct group *group,
                       const struct thread *thread, const struct summary_stack *stack)
{
    struct summary *summary = builder->summary;
    uint32_t index = builder_thread(builder, group);
    if (builder->failed || !summary_stack_stalled(summary, stack))
        return;
    struct summary_thread *loop = &summary->threads.items[index];
    uint64_t stall_ns = summary_stack_stall_ns(stack);
    if (loop->members > 1 && !loop->fibers && loop->frames[SPAN_RUN].work.count &&
        (!summary_member_stalled(summary, index) || stall_ns > loop->worst_member.work_ns))
        loop->worst_member =
            (struct summary_member){.name = builder_keep(builder, thread_name(thread)),
                                    .tid = stack->tid,
                                    .work_ns = stall_ns};
}

/* A suspended fiber's scopes cannot stall, but its loop's frame can. It has no thread id. */
static void add_stalled_fibers(struct builder *builder)
{
    uint64_t now = clock_profile_time();
    for (uint32_t i = 0; i < LOAD_ACQUIRE(marking_fiber_count); i++) {
        const struct marking_fiber *fiber = marking_fiber_at(i);
        const struct symbol *path = fiber ? LOAD_ACQUIRE(fiber->suspended_in) : NULL;
        if (!path || LOAD(fiber->suspended_idle) || marking_fiber_has_left(fiber))
            continue;
        uint64_t away_ns = clock_ns(saturating_sub(now, LOAD(fiber->suspended_at)));
        const struct group *group =
            away_ns >= SUMMARY_STALL_MS * NS_PER_MS ? fiber_group(fiber) : NULL;
        if (!group)
            continue;
        struct summary_stack stack = {
            .thread = builder_thread(builder, group), .depth = 1, .frame_work_ns = away_ns};
        builder_add(builder, &stack.scopes,
                    (struct summary_open_scope){builder_path(builder, path), false, away_ns});
        keep_stack(builder, &stack);
    }
}

/* As a loading screen's is, whose thread then only waits for the game's. But a loop that hangs as
 * it starts a loading screen has stalled, until that has outlasted it. */
static bool has_been_replaced(const struct group *group)
{
    uint64_t grace = SUMMARY_STALL_MS * clock_facts.ticks_per_ms;
    uint64_t active = group->last_end - group->first_start;
    for (uint32_t i = 0; group->kind == GROUP_LOOP && i < aggregate.group_count; i++) {
        const struct group *next = aggregate.groups[i];
        if (next != group && next->kind == GROUP_LOOP && next->frames[SPAN_RUN].work.count &&
            next->first_start + MIN(grace, active / 4) >= group->last_end &&
            next->first_start < group->last_end + grace &&
            next->last_end - next->first_start >= active)
            return true;
    }
    return false;
}

/* The loop that it is in at the moment, if that is not its own group; or NULL. */
static const struct group *loop_in_progress(const struct thread *thread)
{
    const struct group *of_fiber = fiber_group(LOAD_ACQUIRE(thread->run.marking_fiber));
    if (of_fiber)
        return of_fiber;
    return thread_takes_turns(thread)
               ? group_of_open_scope(thread_context(thread, thread_depth(thread)))
               : NULL;
}

void builder_stacks(struct builder *builder)
{
    struct summary *summary = builder->summary;
    for (const struct thread *thread = thread_first(); thread; thread = thread->next) {
        if (LOAD_ACQUIRE(thread->state) != THREAD_LIVE || !reader_group(thread))
            continue;
        const struct group *own = reader_group(thread), *now_in = loop_in_progress(thread);
        now_in = now_in ? now_in : own;
        struct summary_stack stack = {.thread = builder_thread(builder, now_in),
                                      .tid = LOAD(thread->run.tid)};
        count_alive(builder, own);
        for (size_t turn = 0; reader_turn_group(thread, turn); turn++)
            count_alive(builder, reader_turn_group(thread, turn));
        if (builder->failed)
            return;
        read_stack(builder, thread, &stack);
        if (!stack.depth && stack.frame_work_ns >= SUMMARY_STALL_MS * NS_PER_MS &&
            has_been_replaced(own))
            stack.frame_work_ns = 0;
        note_stall(builder, now_in, thread, &stack);
        if (LOAD(thread->run.requests) && aggregate.requests &&
            builder->thread_numbers[aggregate.requests->index]) {
            count_alive(builder, aggregate.requests);
            note_stall(builder, aggregate.requests, thread, &stack);
        }
        keep_stack(builder, &stack);
    }
    add_stalled_fibers(builder);
    ARRAY_SORT_FEW(&summary->stacks, 0, stands_before);
}

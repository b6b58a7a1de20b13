/* Copies into a summary where each living thread is. The threads run on meanwhile. */
#include "libprof/base/clock.h"
#include "libprof/collect/builder.h"
#include "libprof/collect/reader.h"

enum {
    MAX_STACKS = 256,
    KEPT_AT_EACH_END = 16, /* of a deep stack */
};

/* Where readings race with the thread, they err towards less work, so that no stall is imagined. */
static uint64_t frame_work_so_far(const struct thread *thread, const struct context *innermost,
                                  uint64_t quiet, uint64_t now)
{
    const struct loop *loop = LOAD_ACQUIRE(thread->run.loop);
    if (!loop || !LOAD(loop->in_frame))
        return 0;
    uint64_t sequence = LOAD_ACQUIRE(loop->sequence), start = LOAD(loop->last_end);
    if (!thread_depth(thread) && pace_has_moved_on(&loop->pace, start))
        return 0;
    uint64_t idle = context_idle(innermost) ? quiet : 0;
    uint64_t since = LOAD_ACQUIRE(thread->tree.units[UNIT_FRAME].since);
    for (const struct context *context = LOAD_ACQUIRE(thread->tree.first_idle); context;
         context = context->next_idle)
        if (LOAD_ACQUIRE(context->stamp) >= since)
            idle += saturating_sub(LOAD(context->self), LOAD(context->frame_mark.self));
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
        struct summary_open_scope *scope = builder_push(builder, &stack->scopes);
        if (scope)
            *scope = (struct summary_open_scope){
                builder_path(builder, context->path), context_idle(context),
                clock_ns(saturating_sub(now, LOAD(open->start) - offset))};
    }
    FENCE_LOADS(); /* pairs with the fence in thread_hold */
    bool still = thread_depth(thread) == depth && LOAD(thread->last) == last &&
                 LOAD(thread->run.offset) == offset;
    stack->quiet_ns = still ? clock_ns(quiet) : 0;
    stack->frame_work_ns =
        still ? stack->frame_work_ns : saturating_sub(stack->frame_work_ns, clock_ns(quiet));
}

/* Past the limit, a stalled thread takes the place of one that is not. */
static void keep_stack(struct builder *builder, struct summary_stack *stack)
{
    struct summary *summary = builder->summary;
    struct summary_stack *place = NULL;
    if (summary->stacks.count < MAX_STACKS) {
        place = builder_push(builder, &summary->stacks);
    } else {
        summary->losses[LOSS_STACKS]++;
        for (size_t i = 0; i < MAX_STACKS && !place && summary_stack_stalled(summary, stack); i++)
            place = summary_stack_stalled(summary, &summary->stacks.items[i])
                        ? NULL
                        : &summary->stacks.items[i];
    }
    array_free(place ? &place->scopes : &stack->scopes);
    if (place)
        *place = *stack;
}

static bool stands_before(const struct summary_stack *a, const struct summary_stack *b)
{
    return a->thread != b->thread ? a->thread < b->thread : a->tid < b->tid;
}

void builder_stacks(struct builder *builder)
{
    struct summary *summary = builder->summary;
    for (const struct thread *thread = thread_first(); thread; thread = thread->next) {
        if (LOAD_ACQUIRE(thread->state) != THREAD_LIVE || !reader_group(thread))
            continue;
        struct summary_stack stack = {.thread = builder_thread(builder, reader_group(thread)),
                                      .tid = thread->run.tid};
        if (builder->failed)
            return;
        summary->threads.items[stack.thread].alive++;
        if (LOAD(thread->run.requests) && aggregate.requests &&
            builder->thread_numbers[aggregate.requests->index])
            summary->threads.items[builder_thread(builder, aggregate.requests)].alive++;
        read_stack(builder, thread, &stack);
        keep_stack(builder, &stack);
    }
    ARRAY_SORT_FEW(&summary->stacks, 0, stands_before);
}

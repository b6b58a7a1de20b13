/* Copies into a summary where each living thread is. The threads run on meanwhile. */
#include "libprof/base/clock.h"
#include "libprof/collect/snapshot.h"

enum {
    MAX_STACKS = 256,
    KEPT_AT_EACH_END = 16, /* of a deep stack */
};

/* Where readings race with the thread, they err towards less work, so that no stall is imagined. */
static uint64_t frame_work_so_far(const struct thread *thread, const struct context *innermost,
                                  uint64_t quiet, uint64_t now)
{
    const struct loop *loop = ACQUIRE(thread->run.loop);
    if (!loop || !LOAD(loop->in_frame))
        return 0;
    uint64_t sequence = ACQUIRE(loop->sequence);
    uint64_t idle = context_idle(innermost) ? quiet : 0;
    for (const struct context *context = ACQUIRE(thread->tree.first_idle); context;
         context = context->next_idle)
        idle += clock_between(ACQUIRE(context->marked_self), ACQUIRE(context->hot.self));
    uint64_t length = clock_between(ACQUIRE(loop->frame_start) - ACQUIRE(thread->run.offset), now);
    return sequence % 2 == 0 && LOAD(loop->sequence) == sequence ? clock_between(idle, length) : 0;
}

static void read_stack(struct snapshot *snapshot, const struct thread *thread,
                       struct summary_stack *stack)
{
    uint64_t now = clock_profile_time(), offset = ACQUIRE(thread->run.offset);
    uint64_t last = ACQUIRE(thread->hot.last);
    const struct prof_open *top = thread_top(thread);
    uint64_t quiet = clock_between(last - offset, now);
    stack->frame_work_ns = clock_ns(frame_work_so_far(thread, open_context(top), quiet, now));

    for (const struct prof_open *open = thread->stack + 1; open <= top; open++) {
        if (open_is_ghost(open) || thread_orphaned(thread, open))
            continue;
        stack->depth++;
        if (stack->depth > KEPT_AT_EACH_END && top - open >= KEPT_AT_EACH_END)
            continue;
        const struct context *context = open_context(open);
        struct summary_open_scope *scope = snapshot_push(snapshot, &stack->scopes);
        if (scope)
            *scope = (struct summary_open_scope){
                snapshot_path(snapshot, context->path), context_idle(context),
                clock_ns(clock_between(LOAD(open->start) - offset, now))};
    }
    bool still = ACQUIRE(thread->hot.last) == last && thread_top(thread) == top;
    stack->quiet_ns = still ? clock_ns(quiet) : 0;
    stack->frame_work_ns =
        still ? stack->frame_work_ns : clock_between(clock_ns(quiet), stack->frame_work_ns);
}

/* Past the limit, a stalled thread takes the place of one that is not. */
static void keep_stack(struct snapshot *snapshot, struct summary_stack *stack)
{
    struct summary *summary = snapshot->summary;
    struct summary_stack *place = NULL;
    if (summary->stacks.count < MAX_STACKS) {
        place = snapshot_push(snapshot, &summary->stacks);
    } else {
        summary->losses[LOSS_STACKS]++;
        for (size_t i = 0; i < MAX_STACKS && !place && summary_stack_stalled(stack); i++)
            place =
                summary_stack_stalled(&summary->stacks.items[i]) ? NULL : &summary->stacks.items[i];
    }
    array_free(place ? &place->scopes : &stack->scopes);
    if (place)
        *place = *stack;
}

static int compare_stacks(const void *left, const void *right)
{
    const struct summary_stack *a = left, *b = right;
    return a->thread != b->thread ? (a->thread > b->thread ? 1 : -1)
                                  : (a->tid > b->tid) - (a->tid < b->tid);
}

void snapshot_stacks(struct snapshot *snapshot)
{
    struct summary *summary = snapshot->summary;
    for (const struct thread *thread = thread_first(); thread; thread = thread->next) {
        if (ACQUIRE(thread->state) != THREAD_LIVE || !thread->run.group)
            continue;
        struct summary_stack stack = {.thread = snapshot_thread(snapshot, thread->run.group),
                                      .tid = thread->run.tid};
        if (snapshot->failed)
            return;
        summary->threads.items[stack.thread].alive++;
        read_stack(snapshot, thread, &stack);
        keep_stack(snapshot, &stack);
    }
    if (summary->stacks.count)
        qsort(summary->stacks.items, summary->stacks.count, sizeof *summary->stacks.items,
              compare_stacks);
}

/* Which loop of fibers a context's time is for. */
#include "libprof/measure/fiber_context.h"

/* By a path's index: 1 + that of its loop, set once by COMPARE_SWAP; or 0. */
static uint8_t owners[PATH_INDEXES];

void fiber_contexts_after_fork(void)
{
    if (LOAD(marking_fiber_count))
        memset(owners, 0, sizeof owners);
}

const struct fiber_loop *fiber_context_loop(const struct fiber_loop *own, const struct symbol *path)
{
    uint8_t owner = LOAD(owners[path->index]);
    return fiber_loop_whole(own || !owner ? own : &fiber_loops[owner - 1]);
}

void fiber_context_credit(struct context *context, struct fiber_loop *loop, uint64_t self)
{
    OWNER_ADD(context->self_in_fibers, self);
    context_mark_dirty(context);
    if (!loop || !context->site)
        return;
    uint8_t *owner = &owners[context->path->index];
    if (!LOAD(*owner))
        COMPARE_SWAP(*owner, &(uint8_t){0}, (uint8_t)(loop - fiber_loops + 1));
    if (!LOAD(loop->has_own_contexts) && fiber_context_loop(NULL, context->path) != loop)
        STORE(loop->has_own_contexts, true);
}

/* NULL for the thread's own. Where it has a loop, fibers are a part of that one's frames. */
static const struct fiber_loop *contexts_for(const struct thread *thread,
                                             const struct marking_fiber *fiber)
{
    if (!marking_fiber_counts(fiber) || thread_loop(thread))
        return NULL;
    const struct fiber_loop *loop = fiber_loop_whole(LOAD(fiber->loop));
    loop = loop ? loop : fiber_loop_alone_at(LOAD(fiber->place));
    return loop && LOAD(loop->has_own_contexts) ? loop : NULL;
}

/* A callee is found by its caller. So the scope that resumed the fiber is replaced by a copy. */
void fiber_contexts_choose(struct thread *thread, const struct marking_fiber *fiber, unsigned base,
                           unsigned depth)
{
    while (open_is_placeholder(&thread->stack[base]))
        base--;
    struct context *before = thread->stack[base].context;
    const struct fiber_loop *loop = contexts_for(thread, fiber);
    if (loop == before->fiber_loop)
        return;
    struct context *context = before->original ? before->original : before;
    if (loop)
        context = context_copy(&thread->tree, context, loop, thread_profile_time(thread));
    for (unsigned i = base; i <= depth; i++)
        context_mark_dirty(thread_context(thread, i));
    thread_enter_again(thread, context, base, depth);
}

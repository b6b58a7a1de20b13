/* Fibers and coroutines. */
#include "libprof/measure/fiber.h"

#include "libprof/base/guard.h"
#include "libprof/base/loss.h"
#include "libprof/measure/away.h"
#include "libprof/measure/fiber_context.h"
#include "libprof/measure/fiber_frame.h"
#include "libprof/measure/fiber_table.h"
#include "libprof/measure/request.h"
#include "libprof/measure/resync.h"
#include "libprof/measure/scope.h"

/* Not in struct thread, which a thread lacks if the library has been paused from the start. */
static THREAD_LOCAL const void *current;
static THREAD_LOCAL unsigned own_skipped; /* scope_skipped of the thread's own code */

static size_t bytes_for(unsigned scopes)
{
    return sizeof(struct suspended_fiber) + scopes * sizeof(struct suspended_scope);
}

static void discard(struct thread *thread, struct suspended_fiber *fiber)
{
    if (fiber->request)
        request_discard(thread, fiber->request);
    pool_give(thread_spares(thread), fiber, bytes_for(fiber->room));
}

static void forget_resumed(struct thread *thread)
{
    struct suspended_fiber *fiber = thread->fiber.resumed;
    thread->fiber.resumed = NULL;
    FENCE_SIGNAL();
    if (fiber)
        discard(thread, fiber);
}

/* One with room for so many scopes. Those that go on from its last turn are in it, and its `depth`.
 */
static struct suspended_fiber *take_block(struct thread *thread, unsigned count)
{
    struct suspended_fiber *resumed = thread ? thread->fiber.resumed : NULL;
    if (resumed && resumed->room >= count && resumed->room <= 2 * count) {
        thread->fiber.resumed = NULL;
        return resumed;
    }
    struct suspended_fiber *fiber = pool_take(thread_spares(thread), bytes_for(count));
    if (!fiber)
        return NULL;
    fiber->room = count;
    fiber->depth = resumed ? resumed->depth : 0;
    fiber->request = NULL;
    for (unsigned i = 0; i < fiber->depth; i++)
        fiber->scopes[i].away = resumed->scopes[i].away;
    return fiber;
}

static void save_scopes(struct thread *thread, struct suspended_fiber *fiber, unsigned going_on)
{
    unsigned base = thread->fiber.base;
    if (thread->run.request && thread->run.request->depth > base) {
        fiber->request_depth = thread->run.request->depth - base;
        fiber->request = request_suspend(thread, base + fiber->depth);
    }
    fiber->since = thread_profile_time(thread);
    bool long_turn = thread->last - thread->fiber.since >= call_period(0);
    for (unsigned i = fiber->depth; i; i--) {
        const struct open_scope *open = &thread->stack[base + i];
        struct context *context = open->context;
        fiber->scopes[i - 1] =
            (struct suspended_scope){.site = context->site,
                                     .key = context_key(context),
                                     .away = i <= going_on ? fiber->scopes[i - 1].away : 0,
                                     .elapsed = thread->last - open->start};
        if (open_is_placeholder(open))
            continue;
        context_mark_dirty(context);
        if (long_turn)
            call_log_add(thread, base + i, thread->last, CALL_SUSPENDED);
    }
}

/* Returns the thread's own depth. Without memory, the fiber's scopes end here. */
static unsigned suspend(struct thread *thread, unsigned depth)
{
    unsigned base = thread ? thread->fiber.base : 0, count = depth - base;
    if (!count && !scope_skipped)
        return base;
    struct suspended_fiber *fiber = take_block(thread, count);
    if (!fiber) {
        for (; depth > base; depth = thread_pop(thread, depth))
            loss_note(LOSS_CALLS);
        return base;
    }
    STORE(fiber->id, current);
    unsigned going_on = fiber->depth;
    fiber->depth = count;
    fiber->skipped = scope_skipped;
    if (count)
        save_scopes(thread, fiber, going_on);
    if (!fiber_table_put(fiber, fiber_hash(current))) {
        ATOMIC_ADD(losses[LOSS_CALLS], count);
        discard(thread, fiber);
    }
    return base;
}

static struct context *context_for(struct thread *thread, struct context *caller,
                                   const struct suspended_scope *scope)
{
    struct context_tree *tree = &thread->tree;
    uint64_t edge = context_edge(caller, scope->key);
    struct context *context = *context_cache_slot(tree, edge);
    if (RARELY(context->edge != edge))
        return context_enter(tree, caller, scope->site, scope->key & SITE_FLAGS,
                             thread_profile_time(thread));
    context_join_units(tree, context);
    return context;
}

/* Returns the new depth. What finds no place on the stack counts as skipped. */
static unsigned restore_scopes(struct thread *thread, struct suspended_fiber *fiber, uint64_t away)
{
    unsigned base = thread->fiber.base, depth = base;
    struct context *caller = thread_context(thread, base);
    for (; depth - base < fiber->depth && thread_make_room(thread, depth); depth++) {
        struct suspended_scope *scope = &fiber->scopes[depth - base];
        struct context *context = scope->site ? context_for(thread, caller, scope) : NULL;
        caller = context ? context : caller;
        STORE_RELEASE(thread->stack[depth + 1].context, context ? context : &placeholder_context);
        STORE(thread->stack[depth + 1].start, thread->last - scope->elapsed);
        scope->away += away;
        scope->context = context;
        scope->count = context ? (uint32_t)context->count : 0;
    }
    for (unsigned i = depth - base; i < fiber->depth; i++)
        scope_skipped += !(fiber->scopes[i].key & PROF_BLOCK_);
    fiber->depth = depth - base;

    unsigned request_depth = base + fiber->request_depth;
    if (fiber->request && request_depth <= depth &&
        !open_is_placeholder(&thread->stack[request_depth])) {
        fiber->request->depth = request_depth;
        request_resume(thread, fiber->request, depth);
    } else if (fiber->request) {
        request_discard(thread, fiber->request);
    }
    fiber->request = NULL;
    return depth;
}

static unsigned resume(struct thread *thread, unsigned depth, uint32_t hash, bool marks_frames)
{
    struct suspended_fiber *fiber = fiber_table_take(current, hash);
    if (!fiber)
        return depth;
    scope_skipped = fiber->skipped;
    if (!thread) {
        discard(NULL, fiber);
        return depth;
    }
    bool is_job = !marks_frames && !fiber->request;
    uint64_t away = saturating_sub(thread_profile_time(thread), fiber->since);
    depth = restore_scopes(thread, fiber, away);
    thread->fiber.resumed = fiber;
    if (is_job && away >= call_period(0))
        away_log(thread, away);
    return depth;
}

/* A fiber's tokens name it and its own depth, so they hold on whichever thread it resumes. */
static void set_base(struct thread *thread, unsigned depth, uint32_t hash)
{
    uint64_t token = thread_token(thread, depth);
    thread->token_bias = current ? ((TOKEN_FIRST_FIBER + hash) << 32) - token : 0;
    STORE(thread->fiber.floor, current ? token : 0);
    STORE(thread->fiber.base, current ? depth : 0);
    STORE(thread->fiber.since, thread->last);
    if (current)
        STORE(thread->run.runs_fibers, true);
}

const void *fiber_current(void)
{
    return current;
}

void fiber_attach(struct thread *thread)
{
    forget_resumed(thread);
    set_base(thread, thread->fiber.base, fiber_hash(current));
}

void fiber_switch(const void *id)
{
    struct thread *thread = thread_self;
    if (id == current || guard_inside)
        return;
    if (thread && thread_held(thread)) {
        loss_note(LOSS_SWITCHES);
        return;
    }
    unsigned depth = thread ? scope_hold_and_charge(thread) : 0;
    if (thread && RARELY(thread->run.marking_fiber))
        fiber_frame_suspend(thread, depth);
    if (thread)
        away_count_ended(thread, depth);
    if (current)
        depth = suspend(thread, depth);
    else
        own_skipped = scope_skipped;
    if (thread)
        forget_resumed(thread);

    uint32_t hash = fiber_hash(id);
    current = id;
    scope_skipped = id ? 0 : own_skipped;
    if (thread)
        set_base(thread, depth, hash);
    struct marking_fiber *marking = NULL;
    if (thread && RARELY(LOAD(marking_fiber_count))) {
        marking = id ? marking_fiber_find(id) : NULL;
        fiber_contexts_choose(thread, marking, depth, depth);
    }
    if (id)
        depth = resume(thread, depth, hash, marking);
    if (marking)
        fiber_frame_resume(thread, marking, depth);
    if (thread && scope_skipped)
        thread_shut_fast_path(thread);
    if (thread)
        thread_release(thread, depth);
}

bool fiber_end_suspended(uint64_t token)
{
    uint32_t hash = (uint32_t)((token >> 32) - TOKEN_FIRST_FIBER), depth = token_depth(token);
    struct suspended_fiber *fiber = hash >> 28 || !depth ? NULL : fiber_table_take(NULL, hash);
    if (!fiber)
        return false;
    bool open = depth <= fiber->depth;
    if (open) {
        fiber->depth = depth - 1;
        fiber->skipped = 0;
    }
    if (fiber->request && fiber->request_depth > fiber->depth) {
        request_discard(NULL, fiber->request);
        fiber->request = NULL;
    }
    if (!fiber->depth)
        fiber_frame_abandon(fiber->id);
    if (!(fiber->depth + fiber->skipped) || !fiber_table_put(fiber, hash))
        discard(NULL, fiber);
    return open;
}

/* Beginning and ending scopes in the general case: all that the fast path turns down. */
#include "libprof/measure/scope.h"

#include "libprof/base/guard.h"
#include "libprof/base/loss.h"
#include "libprof/measure/cost.h"
#include "libprof/measure/resync.h"

THREAD_LOCAL unsigned scope_skipped;

uint64_t scope_skip(unsigned flags)
{
    if (flags & PROF_BLOCK_)
        return 0;
    scope_skipped++;
    if (thread_self && !thread_held(thread_self))
        thread_shut_fast_path(thread_self);
    return 0;
}

bool scope_hold(unsigned *depth)
{
    if (LOAD(resync_paused) || guard_inside)
        return false;
    struct thread *thread = thread_self;
    if (!thread || thread->run.inherited || thread_held(thread)) {
        loss_note(LOSS_CALLS);
        return false;
    }
    thread_hold(thread, thread->top);
    /* Measured scopes are about to go on top of the skipped ones. */
    for (*depth = thread_depth(thread); scope_skipped && thread_make_room(thread, *depth);
         scope_skipped--)
        STORE(thread->stack[++*depth].context, &placeholder_context);
    if (!scope_skipped)
        return true;
    thread_release(thread, *depth);
    loss_note(LOSS_CALLS);
    return false;
}

uint64_t scope_begin(const void *key_at, const struct symbol *site, unsigned flags)
{
    unsigned depth;
    if (!scope_hold(&depth))
        return scope_skip(flags);
    struct thread *thread = thread_self;
    uint64_t now = resync_if_stale(thread, &depth, clock_ticks());
    struct context *caller = thread_context(thread, depth);
    struct context *context =
        context_enter(&thread->tree, caller, site, flags, now - thread->run.offset);
    if (!context || !thread_make_room(thread, depth)) {
        thread_release(thread, depth);
        loss_note(LOSS_CALLS);
        return scope_skip(flags);
    }
    context_cache(&thread->tree, context, context_edge(caller, site_key(site, flags)));
    if (context->number >= CONTEXTS_AHEAD)
        thread->tree.all[context->number - CONTEXTS_AHEAD]->site_ahead = key_at;

    /* Making a context takes a microsecond or so, which is not the new scope's doing. */
    now += context->count ? 0 : saturating_sub(clock_ticks(), now);
    thread_charge(thread, depth++, now);
    STORE_RELEASE(thread->stack[depth].context, context);
    STORE(thread->stack[depth].start, now);
    thread_release(thread, depth);
    return thread_token(thread, depth);
}

uint64_t scope_restart(uint64_t token)
{
    struct thread *thread = thread_self;
    if (!token || thread->top != token)
        return token;
    thread_hold(thread, token);
    uint64_t now = clock_ticks();
    if (now - thread->last < thread->max_gap &&
        LOAD(thread->run.epoch_seen) == LOAD(resync_epoch)) {
        thread_charge(thread, token_depth(token) - 1, now);
        STORE(thread->stack[token_depth(token)].start, now);
    }
    STORE_RELEASE(thread->top, token);
    return token;
}

static bool is_block(const struct open_scope *open)
{
    return !open_is_placeholder(open) && context_flags(open->context) & PROF_BLOCK_;
}

/* Holds the thread, charges the time up to `now`, and returns the depth. If it is held already, the
 * caller knows why: it has held it, or a signal handler has jumped out of an update for good. */
static unsigned hold_to_end(struct thread *thread, uint64_t now)
{
    thread_hold(thread, thread->top);
    unsigned depth = thread_depth(thread);
    now = resync_if_stale(thread, &depth, now);
    thread_charge(thread, depth, now);
    return depth;
}

/* With a fresh reading, a call shorter than any before would count as a longer one, and the fast
 * path's range would never come to include it. */
void scope_end_held(struct thread *thread, uint64_t now)
{
    unsigned own = thread_depth(thread), depth = hold_to_end(thread, now);
    thread_release(thread, depth == own ? thread_pop(thread, depth) : depth);
    cost_add_since(now, 1, 1);
}

void scope_flush_held(struct thread *thread, struct context *context)
{
    context_batch_is_nearly_full(&thread->tree, context);
    cost_add_since(thread->last, 1, 1);
    thread_release(thread, thread_depth(thread) - 1);
}

/* Ends the scopes above `keep`, whose own ends never came. */
static unsigned end_leaks(struct thread *thread, unsigned depth, unsigned keep)
{
    for (; scope_skipped; scope_skipped--)
        loss_note(LOSS_UNBALANCED);
    for (; depth > keep; depth = thread_pop(thread, depth)) {
        loss_note(LOSS_UNBALANCED);
        if (is_block(&thread->stack[depth]))
            ATOMIC_ADD(thread->run.blocks_unwound, 1);
    }
    return depth;
}

void scope_end_statement(void)
{
    struct thread *thread = thread_self;
    if (!thread || thread_held(thread)) {
        loss_note(LOSS_UNBALANCED);
        return;
    }
    unsigned depth = hold_to_end(thread, clock_ticks()), own = depth;
    while (own && is_block(&thread->stack[own]))
        own--;
    if (own)
        depth = thread_pop(thread, end_leaks(thread, depth, own));
    else
        loss_note(LOSS_UNBALANCED);
    thread_release(thread, depth);
}

/* The end of a block scope that is not open here: a coroutine has moved, or a goto has left junk in
 * the token. Unless an outer scope has ended it already, its own thread is asked to. */
static void end_elsewhere(uint64_t token)
{
    unsigned depth = token_depth(token);
    struct thread *owner = thread_first();
    while (owner && thread_token(owner, depth) != token)
        owner = owner->next;
    if (owner && LOAD(owner->run.blocks_unwound) > 0) {
        ATOMIC_ADD(owner->run.blocks_unwound, -1);
        return;
    }
    loss_note(LOSS_UNBALANCED);
    if (!owner || owner == thread_self || !depth || depth >= THREAD_MAX_ORPHAN_DEPTH ||
        depth > thread_depth(owner))
        return;
    STORE(owner->run.orphaned_at, clock_profile_time());
    __atomic_or_fetch(&owner->run.orphans, 1ULL << depth, __ATOMIC_SEQ_CST);
    resync_invalidate(owner);
}

void scope_end_block(uint64_t token)
{
    struct thread *thread = thread_self;
    unsigned own = token_depth(token);
    if (!thread || token != thread_token(thread, own) || !own || own > thread_depth(thread) ||
        !is_block(&thread->stack[own])) {
        end_elsewhere(token);
        return;
    }
    unsigned depth = end_leaks(thread, hold_to_end(thread, clock_ticks()), own);
    thread_release(thread, depth == own ? thread_pop(thread, depth) : depth);
}

void scope_end_all(void)
{
    struct thread *thread = thread_self;
    thread_release(thread, end_leaks(thread, hold_to_end(thread, clock_ticks()), 0));
}

/* An interrupted update counts as a level, so that unwinding inside a signal handler can be told
 * from unwinding after a jump out of one. */
unsigned scope_depth(void)
{
    const struct thread *thread = thread_self;
    return (thread ? thread_depth(thread) + thread_held(thread) : 0) + scope_skipped;
}

void scope_unwind(unsigned keep)
{
    while (scope_skipped && scope_depth() > keep)
        scope_skipped--;
    if (scope_depth() <= keep)
        return;
    struct thread *thread = thread_self;
    unsigned depth = hold_to_end(thread, clock_ticks());
    while (depth > keep)
        depth = thread_pop(thread, depth);
    thread_release(thread, depth);
}

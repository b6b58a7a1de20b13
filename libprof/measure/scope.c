/* Beginning and ending scopes in the general case: all that the fast path turns down. */
#include "libprof/measure/scope.h"

#include "libprof/base/guard.h"
#include "libprof/base/loss.h"
#include "libprof/measure/cost.h"
#include "libprof/measure/fast_path.h"
#include "libprof/measure/fiber.h"
#include "libprof/measure/request.h"
#include "libprof/measure/resync.h"

enum {
    REQUESTS_TIMED = 8 /* one in so many */
};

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
        thread_make_room(thread, depth)
            ? context_enter(&thread->tree, caller, site, flags, now - thread->run.offset)
            : NULL;
    if (!context) {
        thread_release(thread, depth);
        loss_note(LOSS_CALLS);
        return scope_skip(flags);
    }
    if (context->number >= CONTEXTS_AHEAD)
        thread->tree.all[context->number - CONTEXTS_AHEAD]->site_ahead = key_at;

    /* Making a context takes a microsecond or so, which is not the new scope's doing. */
    if (!context->count) {
        cost_add_since(now, 1, 1);
        now += saturating_sub(clock_ticks(), now);
    }
    thread_charge(thread, depth++, now);
    STORE_RELEASE(thread->stack[depth].context, context);
    STORE(thread->stack[depth].start, now);
    thread_release(thread, depth);
    return thread_token(thread, depth) + thread->token_bias;
}

uint64_t scope_log_begin(struct thread *thread, uint64_t last)
{
    unsigned depth = thread_depth(thread);
    call_log_add(thread, depth, last, CALL_OPEN);
    thread_release(thread, depth + 1);
    return thread_token(thread, depth + 1) + thread->token_bias;
}

/* Holds the thread if the scope with this token is still its innermost, and returns its depth. */
static unsigned hold_if_innermost(struct thread *thread, uint64_t token)
{
    if (!token || thread->top + thread->token_bias != token)
        return 0;
    thread_hold(thread, thread->top);
    return thread_depth(thread);
}

uint64_t scope_restart(uint64_t token)
{
    struct thread *thread = thread_self;
    unsigned depth = hold_if_innermost(thread, token);
    if (!depth)
        return token;
    uint64_t now = clock_ticks();
    if (!cost_was_preempted(now - thread->last) &&
        LOAD(thread->run.epoch_seen) == LOAD(resync_epoch)) {
        thread_charge(thread, depth - 1, now);
        STORE(thread->stack[depth].start, now);
    }
    thread_release(thread, depth);
    return token;
}

uint64_t scope_note_code(uint64_t token, const void *code)
{
    const struct context *context =
        token ? thread_context(thread_self, thread_depth(thread_self)) : NULL;
    if (context && !context->count && context->site != &overflow_site)
        STORE(((struct symbol *)context->site)->code, code);
    return token;
}

uint64_t scope_start_request(uint64_t token)
{
    struct thread *thread = thread_self;
    unsigned depth = hold_if_innermost(thread, token);
    if (!depth)
        return token;
    bool took_long = request_start(thread, depth);
    thread_release(thread, depth);
    if (USUALLY(!took_long))
        return token;
    cost_add_since(thread->last, 1, 1);
    return scope_restart(token);
}

static bool is_block(const struct open_scope *open)
{
    return !open_is_placeholder(open) && context_flags(open->context) & PROF_BLOCK_;
}

static unsigned charge(struct thread *thread, uint64_t now)
{
    unsigned depth = thread_depth(thread);
    now = resync_if_stale(thread, &depth, now);
    thread_charge(thread, depth, now);
    return depth;
}

/* In this order, since the collector counts the open scope's time up to the hold. */
unsigned scope_hold_and_charge(struct thread *thread)
{
    thread_hold(thread, thread->top);
    return charge(thread, clock_ticks());
}

/* With a fresh reading, a call that is too short for the tally would count as a longer one, and the
 * tally would never move to include it. */
void scope_end_held(struct thread *thread, uint64_t now)
{
    unsigned own = thread_depth(thread), depth = charge(thread, now);
    /* Every request ends here, and a reading of the counter is much beside one. */
    const struct context *context = thread->stack[own].context;
    bool is_sampled =
        context_flags(context) & PROF_REQUEST_FLAG_ && context->count >= REQUESTS_TIMED;
    thread_release(thread, depth == own ? thread_pop(thread, depth) : depth);
    if (!is_sampled || context->count % REQUESTS_TIMED == 0)
        cost_add_since(now, 1, is_sampled ? REQUESTS_TIMED : 1);
}

void scope_end_with_upkeep(struct thread *thread, uint64_t now)
{
    unsigned depth = thread_depth(thread);
    struct context *context = thread->stack[depth].context;
    uint64_t last = thread->last, duration = now - thread->stack[depth].start;
    if (context_tally_is_due(context))
        context_empty_tally(&thread->tree, context);
    fast_count(thread, context, now, (uint32_t)duration, fast_cell(thread, context, duration));
    if (thread_log_is_due(thread, now + duration))
        call_log_add(thread, depth, last, CALL_ENDED);
    cost_add_since(now, 1, 1);
    thread_release(thread, depth - 1);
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
    unsigned depth = scope_hold_and_charge(thread), own = depth;
    while (own > thread->fiber.base && is_block(&thread->stack[own]))
        own--;
    if (own > thread->fiber.base)
        depth = thread_pop(thread, end_leaks(thread, depth, own));
    else
        loss_note(LOSS_UNBALANCED);
    thread_release(thread, depth);
}

/* The end of a block scope that is not open here: a coroutine has moved, or a goto has left junk in
 * the token. Unless an outer scope has ended it already, its own thread is asked to. */
static void end_elsewhere(uint64_t token)
{
    if (fiber_end_suspended(token)) {
        loss_note(LOSS_CALLS);
        return;
    }
    if (thread_self)
        thread_check_stack(thread_self);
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

unsigned scope_depth_of_block(const struct thread *thread, uint64_t token)
{
    unsigned depth = thread->fiber.base + token_depth(token);
    bool open = token == thread_token(thread, depth) + thread->token_bias &&
                depth > thread->fiber.base && depth <= thread_depth(thread);
    return open && is_block(&thread->stack[depth]) ? depth : 0;
}

void scope_end_block(uint64_t token)
{
    struct thread *thread = thread_self;
    /* One of the thread's own: so its fiber is over, as when an error has jumped out of it. */
    if (thread && token == thread_token(thread, token_depth(token)) &&
        token_depth(token) <= thread->fiber.base)
        fiber_switch(NULL);
    unsigned own = thread ? scope_depth_of_block(thread, token) : 0;
    if (!own) {
        end_elsewhere(token);
        return;
    }
    unsigned depth = end_leaks(thread, scope_hold_and_charge(thread), own);
    thread_release(thread, depth == own ? thread_pop(thread, depth) : depth);
}

void scope_end_all(void)
{
    struct thread *thread = thread_self;
    thread_release(thread, end_leaks(thread, scope_hold_and_charge(thread), 0));
    STORE(thread->fiber.base, 0);
}

/* An interrupted update counts as a level, so that unwinding inside a signal handler can be told
 * from unwinding after a jump out of one. */
unsigned scope_depth(void)
{
    const struct thread *thread = thread_self;
    return (thread ? thread_depth(thread) - thread->fiber.base + thread_held(thread) : 0) +
           scope_skipped;
}

void scope_unwind(unsigned keep)
{
    while (scope_skipped && scope_depth() > keep)
        scope_skipped--;
    if (scope_depth() <= keep)
        return;
    struct thread *thread = thread_self;
    unsigned depth = scope_hold_and_charge(thread);
    while (depth > thread->fiber.base + keep)
        depth = thread_pop(thread, depth);
    thread_release(thread, depth);
}

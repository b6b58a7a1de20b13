/* Beginning and ending a scope in the usual case: one that has been entered from here before, and
 * lasts about as long as it usually does. Anything else is left to scope.c.
 *
 * In a real frame the caches are cold, and the cost is the waiting for lines. So a scope touches
 * few, and asks for those of the scopes that are likely to follow it. And it takes no branch the
 * first time that it runs in a frame: each would push the program's own out of the predictor's
 * history. */
#pragma once

#include "libprof/base/clock.h"
#include "libprof/measure/scope.h"

#include <sys/param.h>

/* Contexts lie in the order of their first calls, which later frames tend to repeat. */
ALWAYS_INLINE void fast_prefetch(const struct context *context)
{
    const char *ahead = (const char *)((uintptr_t)context + CONTEXTS_AHEAD * sizeof *context);
    __builtin_prefetch(ahead, 1);
    __builtin_prefetch(ahead + CACHE_LINE, 1);
    __builtin_prefetch(context->site_ahead);
}

ALWAYS_INLINE uint64_t fast_decline(struct thread *thread, uint64_t top)
{
    STORE_RELEASE(thread->top, top);
    return 0;
}

/* Returns the scope's token, or 0 if it has done nothing. Looking in the table behind the cache,
 * and listing a scope that is idle or in a request, take registers that the usual call should not
 * have to save: so those are for a second try. */
ALWAYS_INLINE uint64_t fast_begin(uint32_t site_key, bool second_try)
{
    struct thread *thread = thread_self;
    if (RARELY(!thread))
        return 0;
    uint64_t top = thread->top;
    if (RARELY(top >= LOAD(thread->limit)))
        return 0;
    thread_hold(thread, top);
    struct open_scope *open = thread->stack + token_depth(top);
    struct context *caller = open->context;
    struct context_tree *tree = &thread->tree;
    uint64_t edge = context_edge(caller, site_key);
    struct context *context = *context_cache_slot(tree, edge);
    if (second_try && context->edge != edge && context_find(tree, edge))
        context_cache(tree, context = context_find(tree, edge), edge);
    if (RARELY(context->edge != edge) ||
        (!second_try && RARELY(tree->units[UNIT_REQUEST].since | (site_key & PROF_IDLE_))))
        return fast_decline(thread, top);
    uint64_t now = clock_counter(), last = thread->last;
    if (RARELY(now - last >= thread->max_gap))
        return fast_decline(thread, top);
    fast_prefetch(context);
    if (USUALLY(context->stamp != tree->stamp))
        context_join_some(tree, context, !second_try);
    OWNER_ADD(caller->self, now - last);
    STORE(thread->last, now);
    STORE_RELEASE(open[1].context, context);
    STORE(open[1].start, now);
    uint64_t token = top + TOKEN_STEP + thread->token_bias;
    if (RARELY(thread_log_is_due(thread, now)))
        token = scope_log_begin(thread, last);
    else
        STORE_RELEASE(thread->top, top + TOKEN_STEP);
    if (!token)
        __builtin_unreachable();
    return token;
}

/* The cell of the context's tally for a call of this length, if it is below `fast_cells`. */
ALWAYS_INLINE unsigned fast_cell(const struct thread *thread, const struct context *context,
                                 uint64_t duration)
{
    return clock_bucket_of_scaled(duration * thread->scale) - context->tally_first;
}

/* Counts the call that ends now. */
ALWAYS_INLINE void fast_count(struct thread *thread, struct context *context, uint64_t now,
                              uint32_t duration, unsigned cell)
{
    OWNER_ADD(context->self, now - thread->last);
    STORE(thread->last, now);
    OWNER_ADD(context->sum, duration);
    STORE(context->fast_min, MIN(context->fast_min, duration));
    STORE(context->fast_max, MAX(context->fast_max, duration));

    /* The tally is a call behind: writing at an address that depends on the counter just read would
     * cost a quarter of a scope on AMD. In this order, the collector never sees a call twice. */
    uint16_t *count = &context->tally[context->latest_cell];
    STORE(context->latest_cell, (uint8_t)cell);
    STORE_RELEASE(*count, (uint16_t)(*count + 1));
    STORE_RELEASE(context->count, context->count + 1);
    context_mark_dirty(context);
}

/* Ends the innermost scope, whose token is `top`. The fast path must be open. */
ALWAYS_INLINE void fast_end(struct thread *thread, uint64_t top)
{
    thread_hold(thread, top);
    uint64_t now = clock_counter();
    const struct open_scope *open = thread->stack + token_depth(top);
    struct context *context = open->context;
    uint64_t duration = now - open->start;
    unsigned cell = fast_cell(thread, context, duration);
    if (RARELY(duration > UINT32_MAX || cell >= context->fast_cells)) {
        scope_end_held(thread, now);
    } else if (RARELY(context_tally_is_due(context)) ||
               RARELY(thread_log_is_due(thread, now + duration))) {
        scope_end_with_upkeep(thread, now);
    } else {
        fast_count(thread, context, now, (uint32_t)duration, cell);
        STORE_RELEASE(thread->top, top - TOKEN_STEP);
    }
}

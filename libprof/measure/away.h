/* How long the calls in a fiber are suspended. Times are in ticks.
 *
 * Like a call's duration, that counts once the call has ended; but the fast path cannot stop for
 * it. So a thread keeps what it resumed its fiber from, and looks later for the calls that are
 * gone. The thread must be held for each of these. */
#pragma once

#include "libprof/measure/fiber_table.h"
#include "libprof/measure/thread.h"

/* Far longer than usual; or any, where fibers are seldom suspended. `all` is how long they have
 * been in a scope of this age. A new one may have only come with a hitch or two. */
static inline bool away_is_unusual(uint64_t away, uint64_t usual, uint64_t all, uint64_t age)
{
    return away >= 4 * usual || 4 * all < age + 1000 * clock_facts.ticks_per_ms;
}

/* Logs the unusual calls of a job that has just resumed, after `latest` away. */
void away_log(struct thread *thread, uint64_t latest);

void away_count(struct context *context, uint64_t away);

/* Counts the resumed calls that have ended. Its `depth` is then that of those which go on. */
static inline void away_count_ended(struct thread *thread, unsigned depth)
{
    struct suspended_fiber *fiber = thread->fiber.resumed;
    for (; fiber && fiber->depth; fiber->depth--) {
        const struct suspended_scope *scope = &fiber->scopes[fiber->depth - 1];
        if (!scope->context)
            continue;
        unsigned at = thread->fiber.base + fiber->depth;
        /* The counter may be too coarse to tell a call that began since. */
        if (at <= depth && (thread->stack[at].start < thread->fiber.since ||
                            (thread->stack[at].context == scope->context &&
                             (uint32_t)scope->context->count == scope->count)))
            return;
        away_count(scope->context, scope->away);
    }
}

/* How long the calls in a fiber are suspended. */
#include "libprof/measure/away.h"

#include "protocol/summary.h"

#include <sys/param.h>

enum {
    USUAL_CALLS = 8
};

/* One long call hardly moves the usual. */
void away_count(struct context *context, uint64_t away)
{
    uint64_t usual = context->suspended ? context->usual_suspended : away;
    STORE(context->usual_suspended,
          usual - usual / USUAL_CALLS + MIN(away, 2 * usual + call_period(0)) / USUAL_CALLS);
    OWNER_ADD(context->suspended, away);
    context_mark_dirty(context);
}

/* A scope that stays open for good, as around a connection, is no job. */
void away_log(struct thread *thread, uint64_t latest)
{
    const struct suspended_fiber *fiber = thread->fiber.resumed;
    uint64_t now = thread_profile_time(thread);
    for (unsigned i = 0; i < fiber->depth && fiber->scopes[i].away >= clock_facts.ticks_per_ms;
         i++) {
        const struct context *context = fiber->scopes[i].context;
        uint64_t away = fiber->scopes[i].away;
        if (context && away - latest < SUMMARY_STALL_MS * clock_facts.ticks_per_ms &&
            away_is_unusual(away, context->usual_suspended, context->suspended,
                            saturating_sub(now, context->born)))
            call_log_add_resumed(thread, thread->fiber.base + i + 1, away);
    }
}

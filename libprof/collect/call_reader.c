/* Reads what threads have lately been doing, from their call logs. */
#include "libprof/collect/call_reader.h"

#include "libprof/collect/context_reader.h"
#include "libprof/collect/reader.h"

#include <sys/param.h>

enum {
    ENDED_KEPT_MS = 2000,
    MOST_PERCENT = 25, /* of the budget */
};

static void add_call(const struct thread *thread, const struct call_record *record,
                     seen_calls *calls)
{
    if (record->context < LOAD_ACQUIRE(thread->tree.count))
        array_add(calls, (struct seen_call){
                             *record, LOAD_ACQUIRE(thread->tree.all)[record->context], false});
}

/* Newest first, and each level from where the one before it runs out. */
static void read_log(const struct thread *thread, uint64_t since, uint64_t before,
                     seen_calls *calls)
{
    const struct call_log *log = LOAD_ACQUIRE(thread->calls);
    for (unsigned level = 0; log && level < CALL_LEVELS; level++) {
        uint64_t number = LOAD_ACQUIRE(log->written[level]), oldest = before;
        struct call_record record;
        for (; number && call_log_read(log, level, number - 1, &record); number--) {
            if (record.end < since)
                return;
            if (record.end < before)
                add_call(thread, &record, calls);
            oldest = MIN(oldest, record.end);
        }
        if (!number)
            return;
        before = oldest;
    }
}

static void read_stack(const struct thread *thread, uint64_t now, seen_calls *calls)
{
    struct innermost innermost = thread_read_innermost(thread);
    uint64_t offset = LOAD(thread->run.offset);
    unsigned depth = thread_depth(thread);
    for (unsigned i = 0; i <= MIN(depth, CALL_MOST_DEPTH); i++) {
        uint64_t start = thread_running_since(thread, i);
        const struct context *context = thread_context(thread, i);
        FENCE_LOADS(); /* pairs with the fence in thread_hold */
        if (start - offset > now || i > thread_depth(thread) ||
            thread_running_since(thread, i) != start)
            return;
        bool runs = i == depth && context == innermost.context;
        uint64_t end = runs ? innermost.now : now;
        struct call_record record = {
            .start = start - offset,
            .from = runs ? end - innermost.uncharged : end,
            .end = end,
            .self = runs ? innermost.self : LOAD(context->self),
            .count = (uint32_t)LOAD(context->count),
            .depth = i & 0xff,
        };
        array_add(calls, (struct seen_call){record, context, true});
    }
}

void calls_read(const struct thread *thread, uint64_t since, seen_calls *calls)
{
    uint64_t now = clock_profile_time();
    calls->count = 0;
    read_log(thread, since, now + 1, calls);
    for (size_t i = 0; i < calls->count / 2; i++) {
        struct seen_call newer = calls->items[i];
        calls->items[i] = calls->items[calls->count - 1 - i];
        calls->items[calls->count - 1 - i] = newer;
    }
    if (LOAD(thread->state) == THREAD_LIVE)
        read_stack(thread, now, calls);
}

void calls_read_resumed(const struct thread *thread, uint64_t since, seen_calls *calls)
{
    const struct call_log *log = LOAD_ACQUIRE(thread->calls);
    struct call_record record;
    calls->count = 0;
    for (uint64_t number = log ? LOAD_ACQUIRE(log->written[RESUMED_RING]) : 0;
         number && call_log_read(log, RESUMED_RING, number - 1, &record) && record.end >= since;
         number--)
        add_call(thread, &record, calls);
}

static uint64_t age_of(const struct ended_thread *ended, uint64_t now)
{
    return saturating_sub(now, thread_profile_time(ended->thread));
}

/* The longer it worked, and the more lately, the more. */
static double worth_of(const struct ended_thread *ended, uint64_t now)
{
    return (double)ended->work / (double)(ended->work + age_of(ended, now));
}

static void recycle(const struct ended_thread *ended)
{
    struct group *group = ended->group;
    if (group)
        group->logs_lost_at = MAX(group->logs_lost_at, thread_profile_time(ended->thread));
    thread_recycle(ended->thread);
}

void ended_threads_add(struct thread *thread, struct group *group)
{
    struct ended_thread ended = {thread, group, 0}, *least = aggregate.ended;
    CONTEXT_FOR_EACH (context, &thread->tree)
        ended.work += context->site && !context_idle(context) ? context->self : 0;
    if (!group || ended.work < call_period(0) ||
        budget_percent_taken(BUDGET_COUNTERS) >= MOST_PERCENT) {
        recycle(&ended);
        return;
    }
    uint64_t now = clock_profile_time();
    for (struct ended_thread *other = least; other < aggregate.ended + ENDED_KEPT; other++)
        if (least->thread && (!other->thread || worth_of(other, now) < worth_of(least, now)))
            least = other;
    if (least->thread)
        recycle(least);
    STORE(thread->state, THREAD_READ);
    *least = ended;
}

void ended_threads_recycle_old(void)
{
    uint64_t now = clock_profile_time();
    for (struct ended_thread *ended = aggregate.ended; ended < aggregate.ended + ENDED_KEPT;
         ended++) {
        if (ended->thread && age_of(ended, now) > ENDED_KEPT_MS * clock_facts.ticks_per_ms) {
            recycle(ended);
            ended->thread = NULL;
        }
    }
}

struct group *living_or_ended_group(struct thread *thread)
{
    if (thread_has_counters(thread))
        return reader_group_now(thread);
    for (size_t i = 0; LOAD(thread->state) == THREAD_READ && i < ENDED_KEPT; i++)
        if (aggregate.ended[i].thread == thread)
            return aggregate.ended[i].group;
    return NULL;
}

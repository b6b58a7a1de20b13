/* Logs a thread's long calls, and samples of its short ones. */
#include "libprof/measure/call_log.h"

#include "libprof/measure/jobs.h"
#include "libprof/measure/marking_fiber.h"

#include <sys/param.h>

enum {
    MOST_PERCENT = 25 /* of the budget: among thousands of threads, the later ones have no log */
};

/* A log stays with its struct thread, so that a short-lived thread need not map one. */
static struct call_log *log_of(struct thread *thread)
{
    static struct arena arena;
    if (thread->calls || budget_percent_taken(BUDGET_COUNTERS) >= MOST_PERCENT)
        return thread->calls;
    struct call_log *log = arena_take(&arena, BUDGET_COUNTERS, sizeof *log);
    STORE_RELEASE(thread->calls, log);
    return log;
}

#define WORDS_OF(log, ring, number)                                         \
    ((ring) == RESUMED_RING ? (log)->resumed[(number) % CALL_RECORDS].words \
                            : (log)->records[(number) % CALL_RECORDS][ring].words)

static void write_record(struct call_log *log, unsigned ring, const struct call_record *record)
{
    uint64_t number = log->written[ring];
    FENCE_STORES(); /* pairs with the fence in call_log_read */
    words_store(WORDS_OF(log, ring, number), record, sizeof *record);
    STORE_RELEASE(log->written[ring], number + 1);
}

static void write_level(struct call_log *log, const struct call_record *record)
{
    write_record(log, record->level, record);
    /* Or a thread that wakes for a burst of short calls would log only its sleeps. */
    uint64_t period = call_period(record->level);
    log->due[record->level] = record->end + (record->end - record->from < period ? period : 0);
}

void call_log_add(struct thread *thread, unsigned depth, uint64_t from, enum call_state state)
{
    uint64_t now = thread->last, offset = thread->run.offset;
    bool too_deep = depth > CALL_MOST_DEPTH; /* or a deep recursion's end would fill the log */
    if (too_deep && !thread_log_is_due(thread, now))
        return;
    const struct context *context = thread_context(thread, depth);
    if (LOAD(marking_fiber_count))
        jobs_note(thread, context, now + call_period(0) - thread->log_due,
                  state == CALL_ENDED ? saturating_sub(now, thread->stack[depth].start) : 0);
    thread->log_due = now + call_period(0);
    thread_look_around(thread, state == CALL_ENDED);
    struct call_log *log = log_of(thread);
    if (!log)
        return;

    struct call_record record = {
        .start = thread_running_since(thread, depth) - offset,
        .from = from - offset,
        .end = now - offset,
        .self = context->self,
        .count = (uint32_t)context->count,
        .context = context->number & 0xfffff,
        .depth = (too_deep ? CALL_MOST_DEPTH + 1 : depth) & 0xff,
        .state = state & 3,
    };
    uint64_t reach = record.end + (state == CALL_OPEN || too_deep ? 0 : record.end - record.start);
    for (unsigned level = 0; level < CALL_LEVELS; level++) {
        record.level = level & 3;
        if (!level || reach >= log->due[level])
            write_level(log, &record);
    }
}

void call_log_add_resumed(struct thread *thread, unsigned depth, uint64_t away)
{
    struct call_log *log = log_of(thread);
    const struct open_scope *open = &thread->stack[depth];
    uint64_t now = thread_profile_time(thread);
    struct call_record record = {
        .start = saturating_sub(open->start - thread->run.offset, away),
        .from = saturating_sub(now, away),
        .end = now,
        .self = open->context->usual_suspended,
        .context = open->context->number & 0xfffff,
        .depth = MIN(depth - thread->fiber.base, CALL_MOST_DEPTH) & 0xff,
        .state = CALL_SUSPENDED,
    };
    if (log)
        write_record(log, RESUMED_RING, &record);
}

bool call_log_read(const struct call_log *log, unsigned ring, uint64_t number,
                   struct call_record *record)
{
    words_load(record, WORDS_OF(log, ring, number), sizeof *record);
    FENCE_LOADS(); /* pairs with the fence in write_record */
    uint64_t written = LOAD(log->written[ring]);
    return number < written && written - number < CALL_RECORDS;
}

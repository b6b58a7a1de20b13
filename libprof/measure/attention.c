/* How a thread learns of what happened elsewhere, and what it then does. */
#include "libprof/measure/attention.h"

#include "libprof/measure/loop.h"

#define NO_MARK UINT64_MAX

uint64_t attention_notice = 1;
static uint64_t first_mark = NO_MARK;

static void shut_fast_path(struct thread *thread)
{
    STORE(thread->hot.limit, NULL);
    STORE(thread->hot.scale, 0);
    STORE(thread->run.notice_seen, 0);
}

void attention_demand(struct thread *thread)
{
    if (thread != thread_self)
        ADD(attention_notice, 1);
    shut_fast_path(thread);
}

void attention_demand_all(void)
{
    ADD(attention_notice, 1);
    for (struct thread *thread = thread_first(); thread; thread = thread->next)
        if (ACQUIRE(thread->state) != THREAD_FREE) /* one that starts looks for news by itself */
            shut_fast_path(thread);
}

/* Either the one with news sees the path open and shuts it, or we see the notice move. */
static void open_fast_path(struct thread *thread, uint64_t notice)
{
    if (clock_facts.is_counter) {
        STORE(thread->hot.limit, thread->paid_end - 1);
        STORE(thread->hot.scale, clock_facts.scale);
    }
    STORE(thread->run.notice_seen, notice);
    if (ADD(attention_notice, 0) != notice)
        shut_fast_path(thread);
}

void attention_note_mark(uint64_t profile_time)
{
    uint64_t none = NO_MARK;
    if (SWAP_IF(first_mark, &none, profile_time))
        attention_demand_all();
}

bool attention_first_mark(uint64_t *profile_time)
{
    *profile_time = ACQUIRE(first_mark);
    return *profile_time != NO_MARK;
}

void attention_after_fork(void)
{
    first_mark = NO_MARK;
}

/* Moves the thread's stored times so that they leave out pauses and jumps of the counter. */
static void follow_clock(struct thread *thread, struct prof_open *top, struct clock_reading now)
{
    uint64_t last = thread->hot.last;
    uint64_t gap = clock_between(last - thread->run.offset, now.ticks - now.offset);
    uint64_t shift = now.ticks - gap - last;
    STORE(thread->run.offset, now.offset);
    if (!shift)
        return;
    PUBLISH(thread->hot.last, last + shift);
    for (; top > thread->stack; top--)
        BUMP(top->start, shift);
    if (thread->run.loop)
        BUMP(thread->run.loop->frame_start, shift);
}

/* How much of the time from the last event to `now` came before a profile time. */
static uint64_t ticks_before(const struct thread *thread, uint64_t profile_time, uint64_t now)
{
    uint64_t part = clock_between(thread->hot.last, profile_time + thread->run.offset);
    return part < now - thread->hot.last ? part : now - thread->hot.last;
}

/* What a thread did before the first mark belongs to no frame. */
static void see_first_mark(struct thread *thread, const struct prof_open *top, uint64_t now)
{
    uint64_t mark;
    if (thread->run.saw_first_mark || !attention_first_mark(&mark))
        return;
    CONTEXT_FOR_EACH(context, &thread->tree)
    {
        STORE(context->marked_self, context->hot.self);
        STORE(context->marked_count, context->hot.count);
    }
    BUMP(open_context(top)->marked_self, ticks_before(thread, mark, now));
    PUBLISH(thread->run.saw_first_mark, true);
}

static struct prof_open *end_orphans(struct thread *thread, struct prof_open *top, uint64_t now)
{
    /* A bit above the top came for a scope that had just been unwound. */
    size_t depth = (size_t)(top - thread->stack);
    if (depth < THREAD_MAX_ORPHAN_DEPTH && ACQUIRE(thread->run.orphans) >> (depth + 1))
        __atomic_and_fetch(&thread->run.orphans, (2ULL << depth) - 1, __ATOMIC_SEQ_CST);
    while (thread_orphaned(thread, top)) {
        uint64_t open_for = ticks_before(thread, LOAD(thread->run.orphaned_at), now);
        thread_charge(thread, top, thread->hot.last + open_for);
        top = thread_pop(thread, top);
    }
    return top;
}

uint64_t attention_catch_up(struct thread *thread, struct prof_open **top)
{
    uint64_t notice = ACQUIRE(attention_notice);
    bool paused = clock_is_paused();
    struct clock_reading now = clock_read();
    follow_clock(thread, *top, now);
    if (thread->run.inherited)
        return now.ticks;
    see_first_mark(thread, *top, now.ticks);
    *top = end_orphans(thread, *top, now.ticks);
    if (paused || LOAD(thread->run.orphans))
        shut_fast_path(thread);
    else
        open_fast_path(thread, notice);
    return now.ticks;
}

/* How a thread learns of what happened elsewhere, and what it then does. */
#include "libprof/measure/resync.h"

#include "libprof/measure/loop.h"

#define NO_MARK UINT64_MAX

uint64_t resync_epoch = 1;
static uint64_t first_mark = NO_MARK;

static void shut_fast_path(struct thread *thread)
{
    STORE(thread->hot.limit, NULL);
    STORE(thread->hot.scale, 0);
    STORE(thread->run.epoch_seen, 0);
}

void resync_invalidate(struct thread *thread)
{
    if (thread != thread_self)
        ATOMIC_ADD(resync_epoch, 1);
    shut_fast_path(thread);
}

void resync_invalidate_all(void)
{
    ATOMIC_ADD(resync_epoch, 1);
    for (struct thread *thread = thread_first(); thread; thread = thread->next)
        if (LOAD_ACQUIRE(thread->state) !=
            THREAD_FREE) /* one that starts looks for news by itself */
            shut_fast_path(thread);
}

/* Either the one with news sees the path open and shuts it, or we see the notice move. */
static void open_fast_path(struct thread *thread, uint64_t notice)
{
    if (clock_facts.is_counter) {
        STORE(thread->hot.limit, thread->paid_end - 1);
        STORE(thread->hot.scale, clock_facts.scale);
    }
    STORE(thread->run.epoch_seen, notice);
    if (ATOMIC_ADD(resync_epoch, 0) != notice)
        shut_fast_path(thread);
}

void resync_note_mark(uint64_t profile_time)
{
    uint64_t none = NO_MARK;
    if (COMPARE_SWAP(first_mark, &none, profile_time))
        resync_invalidate_all();
}

bool resync_first_mark(uint64_t *profile_time)
{
    *profile_time = LOAD_ACQUIRE(first_mark);
    return *profile_time != NO_MARK;
}

void resync_after_fork(void)
{
    first_mark = NO_MARK;
}

/* Moves the thread's stored times so that they leave out pauses and jumps of the counter. */
static void follow_clock(struct thread *thread, struct prof_open *top, struct clock_reading now)
{
    uint64_t last = thread->hot.last;
    uint64_t gap = saturating_sub(now.ticks - now.offset, last - thread->run.offset);
    uint64_t shift = now.ticks - gap - last;
    STORE(thread->run.offset, now.offset);
    if (!shift)
        return;
    STORE_RELEASE(thread->hot.last, last + shift);
    for (; top > thread->stack; top--)
        OWNER_ADD(top->start, shift);
    if (thread->run.loop)
        OWNER_ADD(thread->run.loop->frame_start, shift);
}

/* How much of the time from the last event to `now` came before a profile time. */
static uint64_t ticks_before(const struct thread *thread, uint64_t profile_time, uint64_t now)
{
    uint64_t part = saturating_sub(profile_time + thread->run.offset, thread->hot.last);
    return part < now - thread->hot.last ? part : now - thread->hot.last;
}

/* What a thread did before the first mark belongs to no frame. */
static void see_first_mark(struct thread *thread, const struct prof_open *top, uint64_t now)
{
    uint64_t mark;
    if (thread->run.saw_first_mark || !resync_first_mark(&mark))
        return;
    CONTEXT_FOR_EACH (context, &thread->tree) {
        STORE(context->marked_self, context->hot.self);
        STORE(context->marked_count, context->hot.count);
    }
    OWNER_ADD(open_context(top)->marked_self, ticks_before(thread, mark, now));
    STORE_RELEASE(thread->run.saw_first_mark, true);
}

static struct prof_open *end_orphans(struct thread *thread, struct prof_open *top, uint64_t now)
{
    /* A bit above the top came for a scope that had just been unwound. */
    size_t depth = (size_t)(top - thread->stack);
    if (depth < THREAD_MAX_ORPHAN_DEPTH && LOAD_ACQUIRE(thread->run.orphans) >> (depth + 1))
        __atomic_and_fetch(&thread->run.orphans, (2ULL << depth) - 1, __ATOMIC_SEQ_CST);
    while (thread_orphaned(thread, top)) {
        uint64_t open_for = ticks_before(thread, LOAD(thread->run.orphaned_at), now);
        thread_charge(thread, top, thread->hot.last + open_for);
        top = thread_pop(thread, top);
    }
    return top;
}

uint64_t resync_now(struct thread *thread, struct prof_open **top)
{
    uint64_t notice = LOAD_ACQUIRE(resync_epoch);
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

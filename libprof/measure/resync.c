/* How a thread learns of what happened elsewhere, and what it then does. */
#include "libprof/measure/resync.h"

#define NO_MARK UINT64_MAX

uint64_t resync_epoch = 1;
bool resync_paused;
uint64_t resync_paused_at;
static uint64_t first_mark = NO_MARK;

void resync_invalidate(struct thread *thread)
{
    if (thread != thread_self)
        ATOMIC_ADD(resync_epoch, 1);
    thread_shut_fast_path(thread);
}

static void invalidate_all(void)
{
    ATOMIC_ADD(resync_epoch, 1);
    for (struct thread *thread = thread_first(); thread; thread = thread->next)
        thread_shut_fast_path(thread);
}

/* Both sides change the epoch atomically, one before it shuts the path and one after it opens it.
 * So either the other's shutting comes last, or we see the epoch move. */
static void open_fast_path(struct thread *thread, uint64_t epoch)
{
    if (clock_facts.is_counter)
        STORE(thread->limit, thread_token(thread, thread->stack_size - 1));
    STORE(thread->run.epoch_seen, epoch);
    if (ATOMIC_ADD(resync_epoch, 0) != epoch)
        thread_shut_fast_path(thread);
}

void resync_set_paused(bool paused)
{
    clock_set_paused(paused);
    if (paused)
        STORE(resync_paused_at, clock_profile_time());
    /* When two threads do this at once, the flag ends up as the clock does. */
    do {
        paused = clock_is_paused();
        (void)EXCHANGE(resync_paused, paused);
    } while (paused != clock_is_paused());
    invalidate_all();
}

void resync_note_mark(uint64_t profile_time)
{
    uint64_t none = NO_MARK;
    if (COMPARE_SWAP(first_mark, &none, profile_time))
        invalidate_all();
}

bool resync_first_mark(uint64_t *profile_time)
{
    *profile_time = LOAD(first_mark);
    return *profile_time != NO_MARK;
}

void resync_after_fork(void)
{
    first_mark = NO_MARK;
    resync_paused_at = 0;
}

/* Moves the thread's stored times so that they leave out pauses and jumps of the counter. */
static void follow_clock(struct thread *thread, unsigned depth, struct clock_reading now)
{
    uint64_t gap = saturating_sub(now.ticks - now.offset, thread->last - thread->run.offset);
    uint64_t shift = now.ticks - gap - thread->last;
    STORE(thread->run.offset, now.offset);
    if (!shift)
        return;
    OWNER_ADD(thread->last, shift);
    for (; depth; depth--)
        OWNER_ADD(thread->stack[depth].start, shift);
    OWNER_ADD(thread->fiber.since, shift);
    thread->log_due += shift;
}

/* How much of the time from the last event to `now` came before a profile time. */
static uint64_t ticks_before(const struct thread *thread, uint64_t profile_time, uint64_t now)
{
    uint64_t part = saturating_sub(profile_time + thread->run.offset, thread->last);
    return part < now - thread->last ? part : now - thread->last;
}

/* What a thread did before the first mark belongs to no frame. */
static void see_first_mark(struct thread *thread, unsigned depth, uint64_t now)
{
    uint64_t mark;
    if (thread->run.saw_first_mark || !resync_first_mark(&mark))
        return;
    context_tree_leave_unframed(&thread->tree);
    OWNER_ADD(thread_context(thread, depth)->unframed.self, ticks_before(thread, mark, now));
    STORE_RELEASE(thread->run.saw_first_mark, true);
}

static unsigned end_orphans(struct thread *thread, unsigned depth, uint64_t now)
{
    /* A bit above the top came for a scope that had just been unwound. */
    if (depth < THREAD_MAX_ORPHAN_DEPTH && LOAD(thread->run.orphans) >> (depth + 1))
        __atomic_and_fetch(&thread->run.orphans, (2ULL << depth) - 1, __ATOMIC_SEQ_CST);
    while (depth > thread->fiber.base && thread_orphaned(thread, depth)) {
        uint64_t open_for = ticks_before(thread, LOAD(thread->run.orphaned_at), now);
        thread_charge(thread, depth, thread->last + open_for);
        depth = thread_pop(thread, depth);
    }
    return depth;
}

uint64_t resync_now(struct thread *thread, unsigned *depth)
{
    uint64_t epoch = LOAD_ACQUIRE(resync_epoch); /* pairs with the addition that made it */
    bool paused = clock_is_paused();
    struct clock_reading now = clock_read();
    follow_clock(thread, *depth, now);
    if (thread->run.inherited)
        return now.ticks;
    see_first_mark(thread, *depth, now.ticks);
    *depth = end_orphans(thread, *depth, now.ticks);
    if (paused || LOAD(thread->run.orphans) || thread->run.sharing.must_leave)
        thread_shut_fast_path(thread);
    else
        open_fast_path(thread, epoch);
    return now.ticks;
}

/* Tells a fiber's wait for its next frame from its waits for jobs.
 *
 * Jobs fill much of a wait for them, and it ends when they do. Background work may look the same
 * for a while, and a read from a slow disk looks like a timer. But the kind of a wait belongs to
 * its point in the code, so each point goes by most of its waits. */
#include "libprof/measure/fiber_wait.h"

#include <sys/param.h>

enum {
    LEAST_VOTES = -8,
    ENOUGH_VOTES = 2,
    MOST_VOTES = 1024,
    FADING = 32,
    JOBS_PART = 4, /* they fill at least one part in so many of a wait, and end in the last */
};

/* All work but that of the fibers that mark. Any thread writes it. */
static struct jobs {
    _Alignas(CACHE_LINE) uint64_t work;
    uint64_t until; /* profile time */
} jobs;

/* A thread with no idle scope does its waiting in none. */
void fiber_waits_note_work(const struct thread *thread, const struct context *context,
                           uint64_t ticks)
{
    if (context_idle(context) || thread->run.marking_fiber ||
        !(context->site || thread->tree.first_idle))
        return;
    STORE(jobs.until, thread_profile_time(thread));
    ATOMIC_ADD(jobs.work, ticks);
}

void fiber_waits_begin(struct fiber_waits *waits, const struct context *open,
                       const struct context *ended)
{
    STORE(waits->in, (uint16_t)open->path->index);
    STORE(waits->after, (uint16_t)(ended ? ended->path->index : PATH_INDEXES));
    STORE(waits->jobs_work, LOAD(jobs.work));
}

static struct wait_point *find_point(struct fiber_waits *waits)
{
    for (struct wait_point *point = waits->points; point < waits->points + FIBER_WAITS; point++)
        if (LOAD(point->in) == LOAD(waits->in) && LOAD(point->after) == LOAD(waits->after))
            return point;
    return NULL;
}

static struct wait_point *add_point(struct fiber_waits *waits, uint32_t us)
{
    struct wait_point *least = waits->points;
    for (struct wait_point *point = least; point < waits->points + FIBER_WAITS; point++)
        least = LOAD(point->votes) < LOAD(least->votes) ? point : least;
    STORE(least->in, LOAD(waits->in));
    STORE(least->after, LOAD(waits->after));
    STORE(least->votes, 0);
    STORE(least->usual_us, us);
    return least;
}

/* Only the longest wait is for the next frame: others may be for a database. It goes by its open
 * scope alone, since one that runs only now and then makes a new point of the wait after it. */
static bool is_in_longest_wait(const struct fiber_waits *waits, int least_votes)
{
    const struct wait_point *longest = NULL;
    for (const struct wait_point *point = waits->points; point < waits->points + FIBER_WAITS;
         point++)
        if (LOAD(point->votes) >= least_votes &&
            (!longest || LOAD(point->usual_us) > LOAD(longest->usual_us)))
            longest = point;
    return longest && LOAD(longest->in) == LOAD(waits->in);
}

static bool was_ended_by_jobs(const struct fiber_waits *waits, uint64_t now, uint64_t away,
                              uint64_t own_work)
{
    return LOAD(jobs.work) - LOAD(waits->jobs_work) >= own_work + away / JOBS_PART &&
           LOAD(jobs.until) + MIN(away / JOBS_PART, clock_facts.ticks_per_ms) >= now;
}

static int16_t add_votes(int votes, int more)
{
    return (int16_t)MIN(MAX(votes + more, LEAST_VOTES), MOST_VOTES);
}

enum wait_kind fiber_waits_end(struct fiber_waits *waits, const struct thread *thread,
                               uint64_t away, uint64_t own_work, bool is_new)
{
    if (!thread->tree.first_idle || LOAD(waits->own_pauses) > 0)
        return WAIT_UNKNOWN;
    struct wait_point *point = find_point(waits);
    if (away >= clock_facts.ticks_per_ms) {
        bool by_jobs = was_ended_by_jobs(waits, thread_profile_time(thread), away, own_work);
        uint32_t us = (uint32_t)MIN(clock_ns(away) / 1000, UINT32_MAX);
        point = point ? point : add_point(waits, us);
        OWNER_ADD(point->usual_us, us / FADING - LOAD(point->usual_us) / FADING);
        STORE(point->votes, add_votes(LOAD(point->votes), by_jobs ? -1 : 1));
    }
    if (!point)
        return WAIT_UNKNOWN;
    STORE(point->seen, true);
    int votes = LOAD(point->votes);
    if (votes > 0 && is_in_longest_wait(waits, is_new ? 1 : ENOUGH_VOTES))
        return WAIT_FOR_TIME;
    return votes < 0 ? WAIT_FOR_JOBS : WAIT_UNKNOWN;
}

void fiber_waits_end_frame(struct fiber_waits *waits, bool has_paused)
{
    int pauses = LOAD(waits->own_pauses);
    STORE(waits->own_pauses, add_votes(pauses, has_paused ? 1 : -(pauses > 0)));
    for (struct wait_point *point = waits->points; point < waits->points + FIBER_WAITS; point++) {
        if (!LOAD(point->seen) && LOAD(point->votes) > 0)
            OWNER_ADD(point->votes, -1);
        STORE(point->seen, false);
    }
}

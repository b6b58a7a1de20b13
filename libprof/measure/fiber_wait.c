/* Tells a fiber's wait for its next frame from its waits for jobs.
 *
 * Jobs fill much of a wait for them, and it ends when they do. Background work may look the same
 * for a while, and a read from a slow disk looks like a timer. But the kind of a wait belongs to
 * its point in the code, so each point goes by most of its waits. */
#include "libprof/measure/fiber_wait.h"

#include "libprof/measure/jobs.h"

#include <limits.h>
#include <sys/param.h>

enum {
    LEAST_BY_JOBS = -8, /* votes: background work may come to an end */
    ENOUGH_VOTES = 2,
    MOST_VOTES = 1024,
    FORGETTING = 4, /* frames, for a point that is not reached to lose a vote */
    FADING = 32,
    LONGEST_FIRST_TICK_MS = 100,
    DEPTH_HALVINGS = 2, /* of a point's weight: a scope around a wait suggests that it is work */
    MOST_DEPTH = 2,
};

/* Of the latest wait that other work seemed to go on through; or NULL. It is exchanged. */
static struct wait_point *doubted;

void fiber_waits_begin(struct fiber_waits *waits, struct wait_site at, unsigned depth)
{
    STORE(waits->at.in, at.in);
    STORE(waits->at.after, at.after);
    STORE(waits->depth, (uint8_t)MIN(depth, MOST_DEPTH));
    STORE(waits->jobs_work, jobs_work());
}

static struct wait_point *find_point(struct fiber_waits *waits)
{
    for (struct wait_point *point = waits->points; point < waits->points + FIBER_WAITS; point++)
        if (LOAD(point->at.in) == LOAD(waits->at.in) &&
            LOAD(point->at.after) == LOAD(waits->at.after))
            return point;
    return NULL;
}

static int worth_of(const struct wait_point *point)
{
    return LOAD(point->weight) ? LOAD(point->votes) : INT_MIN;
}

static struct wait_point *add_point(struct fiber_waits *waits, uint32_t weight)
{
    struct wait_point *least = waits->points;
    for (struct wait_point *point = least; point < waits->points + FIBER_WAITS; point++)
        least = worth_of(point) < worth_of(least) ? point : least;
    STORE(least->at.in, LOAD(waits->at.in));
    STORE(least->at.after, LOAD(waits->at.after));
    STORE(least->votes, 0);
    STORE(least->weight, weight);
    return least;
}

/* Each other fiber that has had a frame meanwhile has had its jobs too. */
static bool was_ended_by_jobs(const struct fiber_waits *waits, uint64_t now, struct ended_wait wait)
{
    uint64_t least_work = wait.own_work + wait.length / 4 * (2 + 3 * wait.others_marks);
    return jobs_work() - LOAD(waits->jobs_work) >= least_work &&
           jobs_until() + MIN(wait.length / 4, clock_facts.ticks_per_ms) >= now;
}

static int16_t add_votes(int votes, int more)
{
    return (int16_t)MIN(MAX(votes + more, -MOST_VOTES), MOST_VOTES);
}

static void take_votes(struct wait_point *point, int count)
{
    int votes = LOAD(point->votes);
    STORE(point->votes, (int16_t)MAX(votes - count, MIN(votes, LEAST_BY_JOBS)));
}

/* A render thread may be busy at every tick. But it goes on, unlike a job that was waited for. */
static bool may_be_tick(const struct fiber_waits *waits, const struct thread *thread,
                        struct ended_wait wait)
{
    bool is_first = wait.is_early && wait.length < LONGEST_FIRST_TICK_MS * clock_facts.ticks_per_ms;
    return !wait.is_named && !wait.others_marks && (LOAD(waits->is_steady) || is_first) &&
           !jobs_have_stopped(thread, wait.length / 2);
}

static void vote(const struct fiber_waits *waits, struct wait_point *point,
                 const struct thread *thread, struct ended_wait wait)
{
    struct wait_point *before = LOAD(doubted) ? EXCHANGE(doubted, NULL) : NULL;
    if (before && jobs_stopped_when_watched())
        take_votes(before, 2);
    bool by_jobs = was_ended_by_jobs(waits, thread_profile_time(thread), wait);
    if (by_jobs && !may_be_tick(waits, thread, wait)) {
        take_votes(point, 1);
        return;
    }
    STORE(point->votes, add_votes(LOAD(point->votes), 1));
    if (by_jobs) {
        jobs_watch(thread_profile_time(thread));
        (void)EXCHANGE(doubted, point);
    }
}

/* A frame that runs other scopes than usual comes to the timer by another point. */
static bool stands_for_timer(const struct fiber_waits *waits, const struct wait_point *point)
{
    for (const struct wait_point *timer = waits->points; timer < waits->points + FIBER_WAITS;
         timer++)
        if (LOAD(timer->votes) >= ENOUGH_VOTES && !LOAD(timer->seen) &&
            LOAD(timer->at.in) == LOAD(point->at.in) &&
            distance(LOAD(point->weight), LOAD(timer->weight)) < LOAD(timer->weight) / 2)
            return true;
    return false;
}

enum wait_kind fiber_waits_end(struct fiber_waits *waits, const struct thread *thread,
                               struct ended_wait wait)
{
    if (!thread->tree.first_idle || LOAD(waits->own_idling) > 0)
        return WAIT_UNKNOWN;
    uint32_t weight = (uint32_t)MIN(clock_ns(wait.length) / 1000, UINT32_MAX) >>
                      DEPTH_HALVINGS * LOAD(waits->depth);
    struct wait_point *point = find_point(waits);
    point = point ? point : add_point(waits, weight);
    OWNER_ADD(point->weight, ((int64_t)weight - LOAD(point->weight)) / FADING);
    STORE(point->seen, true);
    if (wait.length >= clock_facts.ticks_per_ms)
        vote(waits, point, thread, wait);
    int votes = LOAD(point->votes);
    if (votes >= ENOUGH_VOTES || (votes > 0 && (wait.is_early || stands_for_timer(waits, point))))
        return WAIT_FOR_NEXT_FRAME;
    return votes < 0 ? WAIT_IN_WORK : WAIT_UNKNOWN;
}

/* Only one of a frame's waits is for the next: others may be for a database. NULL if none is. */
static const struct wait_point *find_timer(const struct fiber_waits *waits)
{
    const struct wait_point *timer = NULL;
    for (const struct wait_point *point = waits->points; point < waits->points + FIBER_WAITS;
         point++)
        if (LOAD(point->seen) && LOAD(point->votes) > 0 &&
            (!timer || LOAD(point->weight) > LOAD(timer->weight)))
            timer = point;
    return timer;
}

void fiber_waits_end_frame(struct fiber_waits *waits, bool has_idled, bool is_steady)
{
    STORE(waits->is_steady, is_steady);
    int idling = LOAD(waits->own_idling);
    STORE(waits->own_idling, add_votes(idling, has_idled ? 1 : -(idling > 0)));
    OWNER_ADD(waits->frames, 1);
    const struct wait_point *timer = find_timer(waits);
    for (struct wait_point *point = waits->points; point < waits->points + FIBER_WAITS; point++) {
        int votes = LOAD(point->votes);
        if (LOAD(point->seen) && timer && point != timer)
            STORE(point->votes, add_votes(votes, -2));
        else if (!LOAD(point->seen) && votes > 0 && LOAD(waits->frames) % FORGETTING == 0)
            STORE(point->votes, add_votes(votes, -1));
        STORE(point->seen, false);
    }
}

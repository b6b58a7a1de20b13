/* What threads do beside the fibers that mark frames. */
#include "libprof/measure/jobs.h"

enum {
    LEAST_REST = 16 /* one part in so many of the log's period */
};

/* Any thread writes it. */
static struct jobs {
    _Alignas(CACHE_LINE) uint64_t work, until;
    uint64_t call_end, call_length; /* of the longest that has just ended */
    uint64_t watched;
    uint64_t stop_seen; /* that moment, once a thread that stopped then has worked again */
} jobs;

/* Whoever ends a wait may go on for a moment, and a scheduler may be slow to see it. */
static bool is_near(uint64_t end, uint64_t moment)
{
    return end + clock_facts.ticks_per_ms >= moment && end < moment + clock_facts.ticks_per_ms / 2;
}

static bool stopped_at(const struct thread *thread, uint64_t moment)
{
    return LOAD(thread->run.job.since) < moment && is_near(LOAD(thread->run.job.until), moment);
}

/* A thread with no idle scope does its waiting in none. */
static uint64_t time_rested(const struct context_tree *tree)
{
    return tree->first_idle ? context_idle_time(tree).all : tree->root->self;
}

void jobs_note(struct thread *thread, const struct context *context, uint64_t ticks,
               uint64_t ended_call)
{
    if (context_idle(context) || thread->run.marking_fiber ||
        !(context->site || thread->tree.first_idle))
        return;
    struct job_stretch *job = &thread->run.job;
    uint64_t rested = time_rested(&thread->tree);
    bool went_on = rested - job->rested < call_period(0) / LEAST_REST;
    job->rested = rested;
    uint64_t now = thread_profile_time(thread), watched = LOAD(jobs.watched);
    if (!went_on && stopped_at(thread, watched))
        STORE(jobs.stop_seen, watched);
    if (!went_on)
        STORE(job->since, now - ticks);
    STORE(job->until, now);
    STORE(jobs.until, now);
    ATOMIC_ADD(jobs.work, ticks);
    if (ended_call > LOAD(jobs.call_length) || !is_near(LOAD(jobs.call_end), now)) {
        STORE(jobs.call_end, now);
        STORE(jobs.call_length, ended_call);
    }
}

uint64_t jobs_work(void)
{
    return LOAD(jobs.work);
}

uint64_t jobs_until(void)
{
    return LOAD(jobs.until);
}

bool jobs_have_stopped(const struct thread *thread, uint64_t least_call)
{
    uint64_t now = thread_profile_time(thread);
    return stopped_at(thread, now + 1) ||
           (LOAD(jobs.call_length) >= least_call && is_near(LOAD(jobs.call_end), now));
}

void jobs_watch(uint64_t now)
{
    STORE(jobs.watched, now);
}

bool jobs_stopped_when_watched(void)
{
    uint64_t watched = LOAD(jobs.watched);
    for (const struct thread *thread = thread_first(); thread; thread = thread->next)
        if (stopped_at(thread, watched))
            return true;
    return LOAD(jobs.stop_seen) == watched;
}

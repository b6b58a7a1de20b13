/* A loop whose marks are made by a fiber that moves between threads. */
#include "libprof/measure/fiber_loop.h"

#include "libprof/base/guard.h"
#include "libprof/base/loss.h"
#include "libprof/measure/cost.h"
#include "libprof/measure/resync.h"
#include "libprof/measure/slow_frame.h"

#include <sys/param.h>

enum {
    LEAST_MARKS = 4, /* of one fiber, before another may take its loop over */
    HANDOVER_MS = 4, /* from the end of one frame's fiber to the mark of the next one's */
    STAYS = 8,       /* from this score on, it is at home on one thread */
    MOST_STAYS = 32,
    LOST_BY_A_MOVE = 4,
    MOST_CPU_READINGS = 16, /* in a frame; after those, the fiber is taken to compute */
};

struct fiber_loop fiber_loops[FIBER_LOOPS];
static struct arena arena;

/* As they were when this thread last resumed a loop's fiber, marked in it, or suspended it. */
static THREAD_LOCAL struct running {
    const struct fiber_loop *loop;
    uint64_t resume;             /* its number */
    uint64_t since, frame_start; /* profile time */
    uint64_t cpu_ns;             /* 0 if it was not read */
    struct idle_time idle;
} running;

void fiber_loops_after_fork(void)
{
    if (fiber_loops_exist())
        memset(fiber_loops, 0, sizeof fiber_loops);
    running = (struct running){0};
    if (thread_self)
        thread_self->run.fiber_loop = NULL;
}

static struct idle_time idle_time_of(const struct context_tree *tree)
{
    struct idle_time time = {0};
    for (const struct context *context = tree->first_idle; context; context = context->next_idle) {
        time.all += context->self;
        time.for_work += context->awaits_work ? context->self : 0;
    }
    return time;
}

/* Adds what the thread has idled since `running` was set, and returns that. */
static uint64_t take_idle_time(struct idle_time *sum, const struct thread *thread)
{
    struct idle_time now = idle_time_of(&thread->tree), then = running.idle;
    running.idle = now;
    if (now.all <= then.all)
        return 0;
    ATOMIC_ADD(sum->all, now.all - then.all);
    ATOMIC_ADD(sum->for_work, saturating_sub(now.for_work, then.for_work));
    return now.all - then.all;
}

static bool is_in_same_frame(const struct fiber_loop *own)
{
    return running.loop == own && running.frame_start == LOAD(own->loop->last_end);
}

static void start_running(struct fiber_loop *own, const struct thread *thread)
{
    bool reads_cpu = LOAD(own->has_moved) && ATOMIC_ADD(own->cpu_readings, 1) <= MOST_CPU_READINGS;
    running.loop = own;
    running.since = thread_profile_time(thread);
    running.frame_start = LOAD(own->loop->last_end);
    running.idle = idle_time_of(&thread->tree);
    running.cpu_ns = reads_cpu ? clock_thread_cpu_ns() : 0;
}

static void stop_running(struct fiber_loop *own, const struct thread *thread)
{
    if (!is_in_same_frame(own))
        return;
    uint64_t idled = take_idle_time(&own->idle, thread);
    uint64_t work_ns = clock_ns(saturating_sub(thread_profile_time(thread), running.since + idled));
    ATOMIC_ADD(own->cpu_ns,
               running.cpu_ns ? MIN(clock_thread_cpu_ns() - running.cpu_ns, work_ns) : work_ns);
    if (idled && LOAD(own->marker_tid) != thread->run.tid && !LOAD(own->given_up))
        STORE_RELEASE(own->has_moved, true);
}

void fiber_loop_suspend(struct thread *thread, unsigned depth)
{
    struct fiber_loop *own = thread->run.fiber_loop;
    const struct context *innermost = thread_context(thread, depth);
    stop_running(own, thread);
    if (LOAD(own->resumes) == running.resume)
        STORE(own->suspended_at, thread_profile_time(thread));
    if (depth > thread->fiber.base && LOAD(own->resumes) == running.resume) {
        STORE(own->suspended_tid, thread->run.tid);
        STORE(own->suspended_idle, context_idle(innermost));
        STORE(own->suspended_for_work, innermost->awaits_work);
        STORE_RELEASE(own->suspended_in, innermost->path);
    }
    STORE(thread->run.fiber_loop, NULL);
    ATOMIC_ADD(own->suspends, 1);
}

static void resume(struct fiber_loop *own, struct thread *thread)
{
    uint64_t number = ATOMIC_ADD(own->resumes, 1);
    bool stayed = running.loop == own && running.resume + 1 == number;
    int stays = LOAD(own->stays) + (stayed ? 1 : -LOST_BY_A_MOVE);
    STORE(own->stays, MIN(MAX(stays, 0), MOST_STAYS));
    running.resume = number;
    const struct symbol *path = EXCHANGE(own->suspended_in, NULL);
    uint64_t away = saturating_sub(thread_profile_time(thread), LOAD(own->suspended_at));
    if (path && LOAD(own->suspended_tid) != thread->run.tid)
        STORE(own->moves_in_scopes, true);
    if (path)
        suspensions_add(&own->suspensions, path, LOAD(own->suspended_idle), away);
    if (path && LOAD(own->suspended_idle)) {
        ATOMIC_ADD(own->idle.all, away);
        ATOMIC_ADD(own->idle.for_work, LOAD(own->suspended_for_work) ? away : 0);
    } else if (is_in_same_frame(own)) {
        take_idle_time(&own->idle_outside, thread);
    }
    STORE(thread->run.fiber_loop, own);
    start_running(own, thread);
}

void fiber_loop_resume(struct thread *thread, const void *fiber)
{
    for (struct fiber_loop *own = fiber_loops; own < fiber_loops + FIBER_LOOPS; own++)
        if (LOAD_ACQUIRE(own->fiber) == fiber && !thread->run.fiber_loop)
            resume(own, thread);
}

/* Finds or adds; NULL if there are too many. */
static struct fiber_loop *loop_at(struct place *place)
{
    for (struct fiber_loop *own = fiber_loops; place && own < fiber_loops + FIBER_LOOPS; own++) {
        struct place *found = LOAD(own->place);
        if ((!found && COMPARE_SWAP(own->place, &found, place)) || found == place)
            return own;
    }
    return NULL;
}

static bool make_loop(struct fiber_loop *own, uint64_t now)
{
    GUARDED;
    struct loop *loop = arena_take(&arena, BUDGET_COUNTERS, sizeof *loop);
    if (loop)
        loop->first_start = now;
    STORE(own->stays, STAYS + 3 * LOST_BY_A_MOVE);
    STORE_RELEASE(own->loop, loop);
    return loop;
}

/* It has idled and left no scope open, and is only just ending. */
static bool has_ended_its_frame(const struct fiber_loop *own, const struct thread *thread)
{
    uint64_t since = saturating_sub(thread_profile_time(thread), LOAD(own->suspended_at));
    return LOAD(own->idle.all) && !LOAD(own->suspended_in) &&
           (LOAD(own->resumes) > LOAD(own->suspends) ||
            since < HANDOVER_MS * clock_facts.ticks_per_ms);
}

/* For another fiber than the last to mark. It may be the next frame's or the next level's; but
 * fibers that keep taking over from each other are no one loop. */
static bool take_over(struct fiber_loop *own, struct thread *thread, const void *fiber)
{
    bool goes_on = own->loop && has_ended_its_frame(own, thread);
    if (own->loop ? !goes_on && own->marks_of_fiber < LEAST_MARKS
                  : !make_loop(own, thread_profile_time(thread)))
        return false;
    STORE_RELEASE(own->fiber, fiber);
    own->marks_of_fiber = goes_on ? own->marks_of_fiber : 0;
    if (!thread->run.fiber_loop)
        resume(own, thread);
    return true;
}

/* The collector looks for its cause among the scopes of all threads. */
static void report(const struct fiber_loop *own, const struct thread *thread,
                   const struct ended_frame *frame, struct judgement judgement)
{
    GUARDED;
    struct slow_frame *slow = slow_frame_open(thread, frame, judgement.verdict, thread->run.notes);
    if (!slow)
        return;
    slow->place = own->place;
    slow->on_fiber = slow->knows_usual = true;
    slow->tags = own->loop->tags;
    slow->by_length = judgement.by_length;
    suspensions_blame(&own->suspensions, slow_frame_excess(slow) / 2, slow->by_length,
                      &slow->blames);
    slow_frame_close(slow);
}

/* A fiber that mostly stays on one thread may leave the idling to that. But the thread's waits for
 * work are waits for the frame's jobs, if the fiber has idled by itself. */
static struct idle_time idle_of_frame(const struct fiber_loop *own)
{
    struct idle_time idle = {LOAD(own->idle.all), LOAD(own->idle.for_work)};
    struct idle_time outside = {LOAD(own->idle_outside.all), LOAD(own->idle_outside.for_work)};
    if (LOAD(own->stays) < STAYS)
        return idle;
    return idle.all ? (struct idle_time){idle.all + saturating_sub(outside.all, outside.for_work),
                                         idle.for_work}
                    : outside;
}

static void clear_idle_time(struct idle_time *time)
{
    STORE(time->all, 0);
    STORE(time->for_work, 0);
}

/* Returns whether it was a usual one. */
static bool end_frame(struct fiber_loop *own, const struct thread *thread)
{
    struct loop *loop = own->loop;
    stop_running(own, thread);
    struct ended_frame frame = {
        .start = loop->last_end, .end = thread_profile_time(thread), .cpu_ns = LOAD(own->cpu_ns)};
    frame.length = saturating_sub(frame.end, frame.start);
    struct idle_time idle = idle_of_frame(own);
    frame.work = saturating_sub(frame.length, idle.all);
    /* Another thread has yet to say how long the fiber idled there. */
    if (LOAD(own->resumes) > LOAD(own->suspends) + 1 && loop->pace.work.settled)
        frame.work =
            MIN(frame.work, detector_usual(&loop->pace.work) +
                                saturating_sub(frame.length, detector_usual(&loop->pace.length)));
    loop->pace.waits_for_work = 2 * idle.for_work > idle.all;
    bool has_moved = LOAD(own->has_moved);
    if (has_moved)
        tag_set_update(&loop->tags, &loop->tag_version);
    else if (thread->run.loop)
        loop->tags = thread->run.loop->tags;
    struct judgement judgement = loop_judge(loop, NULL, &frame);
    loop_add(loop, &frame, &loop->tags, &arena);
    if (has_moved && judgement.verdict != VERDICT_USUAL)
        report(own, thread, &frame, judgement);
    return judgement.verdict == VERDICT_USUAL;
}

static void mark(struct fiber_loop *own, const struct thread *thread)
{
    if (own->marks_of_fiber && own->marker_tid != thread->run.tid)
        STORE_RELEASE(own->has_moved, true);
    STORE(own->marker, thread);
    STORE(own->marker_tid, thread->run.tid);

    /* Marks may have been missed in a pause. */
    bool is_whole = own->marks_of_fiber && own->loop->last_end >= LOAD(resync_paused_at);
    suspensions_end_frame(&own->suspensions, is_whole && end_frame(own, thread));
    STORE(own->loop->last_end, thread_profile_time(thread));
    own->marks_of_fiber += own->marks_of_fiber < LEAST_MARKS;
    clear_idle_time(&own->idle);
    clear_idle_time(&own->idle_outside);
    STORE(own->cpu_ns, 0);
    STORE(own->cpu_readings, 0);
    start_running(own, thread);
    if (LOAD(own->has_moved))
        cost_add_since(thread->last, 1, 1);
}

/* The threads count such marks, unless the fibers wander among them in mid-frame. No figure is
 * better then than one from a mark of one fiber to that of another. */
static struct fiber_loop *mark_among_several(struct fiber_loop *own)
{
    if (!LOAD(own->moves_in_scopes))
        return fiber_loop_has_moved(own) ? NULL : own;
    STORE_RELEASE(own->has_moved, true);
    loss_note(LOSS_MARKS);
    return own;
}

struct fiber_loop *fiber_loop_mark(struct thread *thread, const void *fiber, const void *address)
{
    struct fiber_loop *own = thread->run.fiber_loop;
    own = own ? own : loop_at(place_find(address, thread_profile_time(thread)));
    if (!own || LOAD(own->given_up))
        return own ? mark_among_several(own) : NULL;
    if (EXCHANGE(own->marking, true) ||
        !((thread->run.fiber_loop && own->fiber == fiber) || take_over(own, thread, fiber))) {
        STORE(own->given_up, true);
        return mark_among_several(own);
    }
    mark(own, thread);
    STORE_RELEASE(own->marking, false);
    return own;
}

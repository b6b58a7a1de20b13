/* Ends a fiber's frame, and adds it to the loop that it belongs to. */
#include "libprof/measure/fiber_loop.h"

#include "libprof/base/guard.h"
#include "libprof/base/loss.h"
#include "libprof/measure/cost.h"
#include "libprof/measure/fiber_frame.h"
#include "libprof/measure/resync.h"
#include "libprof/measure/slow_frame.h"

#include <sys/param.h>

struct fiber_loop fiber_loops[FIBER_LOOPS];
static struct arena arena;

void fiber_loops_after_fork(void)
{
    if (fiber_loops->place)
        memset(fiber_loops, 0, sizeof fiber_loops);
    marking_fibers_after_fork();
}

/* The next at this place from `loop` on, which it adds if need be. */
static struct fiber_loop *next_at(struct place *place, struct fiber_loop *loop)
{
    for (; loop < fiber_loops + FIBER_LOOPS; loop++) {
        struct place *found = LOAD(loop->place);
        if ((!found && COMPARE_SWAP(loop->place, &found, place)) || found == place)
            return loop;
    }
    return NULL;
}

struct fiber_loop *fiber_loop_at(struct place *place)
{
    return next_at(place, fiber_loops);
}

static void set_paths(struct fiber_loop *loop, const struct fiber_paths *paths)
{
    for (size_t i = 0; i < FIBER_PARTS; i++)
        STORE(loop->paths.items[i], paths->items[i]);
    STORE_RELEASE(loop->has_paths, true);
}

/* One of the two runs the other's heaviest scope. */
static bool is_alike(const struct fiber_loop *loop, const struct fiber_paths *paths)
{
    const struct symbol *heaviest = LOAD(loop->paths.items[0]);
    for (size_t i = 0; i < FIBER_PARTS; i++)
        if ((heaviest && paths->items[i] == heaviest) ||
            (paths->items[0] && LOAD(loop->paths.items[i]) == paths->items[0]))
            return true;
    return heaviest == paths->items[0];
}

/* Past the limit, it is the last at the place. */
static struct fiber_loop *loop_like(struct place *place, const struct fiber_paths *paths)
{
    struct fiber_loop *last = NULL;
    for (struct fiber_loop *loop = fiber_loops; (loop = next_at(place, loop)); last = loop++) {
        if (!LOAD(loop->is_taken) && !EXCHANGE(loop->is_taken, true))
            set_paths(loop, paths);
        if (!LOAD_ACQUIRE(loop->has_paths) || is_alike(loop, paths))
            return loop;
    }
    return last;
}

/* A lone fiber's loop is whatever it runs. Among several, a fiber goes by its first whole frame. */
static void sort_into_loop(struct marking_fiber *fiber)
{
    bool several = LOAD(fiber->place->fibers.several);
    if (fiber->loop && fiber->is_sorted && several)
        return;
    struct fiber_paths paths = fiber_parts_paths(&fiber->parts);
    if (fiber->loop && !several) {
        set_paths(fiber->loop, &paths);
        return;
    }
    struct fiber_loop *loop = loop_like(fiber->place, &paths);
    if (loop != fiber->loop) {
        fiber->pace = (struct pace){0};
        fiber_parts_forget_usual(&fiber->parts);
    }
    fiber->is_sorted = LOAD(loop->has_paths);
    STORE_RELEASE(fiber->loop, loop);
}

static struct loop *make_loop(uint64_t start)
{
    GUARDED;
    struct loop *loop = arena_take(&arena, BUDGET_COUNTERS, sizeof *loop);
    if (loop)
        loop->first_start = loop->last_end = start;
    return loop;
}

/* NULL if there is none. One that gets no memory stays taken. */
static struct fiber_stripe *take_stripe(struct fiber_loop *loop, uint64_t start)
{
    for (struct fiber_stripe *stripe = loop->stripes; stripe < loop->stripes + FIBER_STRIPES;
         stripe++) {
        if (EXCHANGE(stripe->busy, true))
            continue;
        if (!stripe->loop)
            STORE_RELEASE(stripe->loop, make_loop(start));
        if (stripe->loop)
            return stripe;
    }
    return NULL;
}

/* Unless its own scopes explain it, the collector looks for the cause on all threads. */
static void report(const struct marking_fiber *fiber, const struct thread *thread,
                   const struct ended_frame *frame, struct judgement judgement, bool has_parts)
{
    GUARDED;
    struct slow_frame *slow = slow_frame_open(thread, frame, judgement.verdict, fiber->notes);
    if (!slow)
        return;
    slow->fiber_loop = fiber->loop;
    slow->tags = fiber->tags;
    slow->by_length = judgement.by_length;
    bool judged = judgement.verdict != VERDICT_UNJUDGED;
    uint64_t half = (judged ? slow_frame_excess(slow) : frame->work) / 2;
    if (has_parts)
        fiber_parts_blame_running(&fiber->parts, half, slow->by_length, judged, &slow->blames);
    slow->was_suspended = !slow->blames.count;
    slow->knows_usual = judged || slow->was_suspended;
    if (has_parts && slow->was_suspended)
        fiber_parts_blame_suspended(&fiber->parts, half, slow->by_length, &slow->blames);
    if (slow->was_suspended && !slow->by_length && LOAD(fiber->frame.away) > half)
        slow->ended.interruptions = (struct interruptions){.sleeps = 1};
    slow_frame_close(slow);
}

/* The threads count rightly while each has a fiber to itself. They do too where every frame is one
 * plain turn, as with a fiber for each request; or where fibers only follow one another. */
static void choose_who_counts(struct marking_fiber *fiber, const struct thread *thread,
                              uint64_t others_marks)
{
    const struct fiber_frame *frame = &fiber->frame;
    struct place *place = fiber->place;
    const struct loop *threads = thread->run.loop;
    bool is_threads = fiber->marker_tid == thread->run.tid && !LOAD(frame->idled_elsewhere) &&
                      (!others_marks || !threads || threads->last_end <= fiber->marked_at);
    bool is_plain =
        LOAD(frame->gaps) && LOAD(frame->gap) == LOAD(frame->away) && !LOAD(frame->idle.all);
    if (others_marks && !LOAD(place->fibers.several))
        STORE(place->fibers.several, true);
    if (is_threads || place_counts_fibers(place) ||
        (LOAD(place->fibers.several) && (is_plain || others_marks <= LOAD(frame->marks_in_gap))))
        return;
    STORE(place->fibers.threads_right_until, fiber->marked_at);
    STORE_RELEASE(place->fibers.count_the_frames, true);
}

static struct ended_frame measure(struct marking_fiber *fiber, const struct thread *thread)
{
    const struct fiber_frame *open = &fiber->frame;
    struct ended_frame frame = {.start = fiber->marked_at,
                                .end = thread_profile_time(thread),
                                .cpu_ns = LOAD(open->cpu_ns),
                                .interruptions = {.sleeps = LOAD(open->sleeps),
                                                  .preemptions = LOAD(open->preemptions),
                                                  .major_faults = LOAD(open->major_faults)}};
    frame.length = saturating_sub(frame.end, frame.start);
    struct idle_time idle = fiber_frame_idle(fiber);
    struct pace *pace = &fiber->pace;
    frame.work = saturating_sub(frame.length, idle.all);
    /* Another thread has yet to say how long the fiber idled there. */
    if (LOAD(fiber->resumes) > LOAD(fiber->suspends) + 1 && pace->work.settled)
        frame.work =
            MIN(frame.work, detector_usual(&pace->work) +
                                saturating_sub(frame.length, detector_usual(&pace->length)));
    pace->waits_for_work = 2 * idle.for_work > idle.all;
    return frame;
}

static struct judgement add_frame(struct marking_fiber *fiber, struct loop *loop,
                                  struct ended_frame *frame)
{
    struct judgement judgement = loop_judge(loop, &fiber->pace, NULL, frame);
    STORE(loop->pace.held, fiber->pace.held);
    loop_add(loop, frame, &fiber->tags, &arena);
    STORE(fiber->usual_work, fiber->pace.work.settled ? detector_usual(&fiber->pace.work) : 0);
    STORE(fiber->usual_length, detector_usual(&fiber->pace.length));
    return judgement;
}

/* Returns whether it was a usual one. */
static bool end_frame(struct marking_fiber *fiber, const struct thread *thread, bool has_parts)
{
    if (has_parts)
        sort_into_loop(fiber);
    struct ended_frame frame = measure(fiber, thread);
    struct fiber_stripe *stripe = fiber->loop ? take_stripe(fiber->loop, frame.start) : NULL;
    bool counts = place_counts_fibers(fiber->place);
    if (!stripe) {
        ATOMIC_ADD(losses[LOSS_MARKS], counts);
        return false;
    }
    if (counts)
        tag_set_update(&fiber->tags, &fiber->tag_version);
    else if (thread->run.loop)
        fiber->tags = thread->run.loop->tags;
    STORE(fiber->loop->marker, thread);
    struct judgement judgement = add_frame(fiber, stripe->loop, &frame);
    STORE_RELEASE(stripe->busy, false);
    if (counts && judgement.verdict != VERDICT_USUAL)
        report(fiber, thread, &frame, judgement, has_parts);
    if (has_parts && judgement.by_work == DETECTOR_CHANGED)
        fiber_parts_forget_usual(&fiber->parts);
    return judgement.by_work == DETECTOR_USUAL && !judgement.by_length && !judgement.warming_up;
}

static void mark(struct marking_fiber *fiber, struct thread *thread, unsigned depth)
{
    struct place *place = fiber->place;
    uint64_t number = ATOMIC_ADD(place->fibers.marks, 1);
    STORE_RELEASE(place->fibers.latest, fiber);
    fiber_frame_close(thread, depth);

    /* Marks may have been missed in a pause. */
    bool is_whole = fiber->marker_tid && fiber->marked_at >= LOAD(resync_paused_at);
    if (is_whole)
        choose_who_counts(fiber, thread, number - 1 - fiber->mark_number);
    if (is_whole && !LOAD(fiber->frame.gaps))
        STORE(fiber->lasts, true);
    bool has_parts = !EXCHANGE(fiber->parts.busy, true);
    bool was_usual = is_whole && end_frame(fiber, thread, has_parts);
    if (has_parts) {
        fiber_parts_end_frame(&fiber->parts, was_usual);
        STORE_RELEASE(fiber->parts.busy, false);
    }
    fiber->mark_number = number;
    fiber_frame_open(thread, depth);
    if (place_counts_fibers(place))
        cost_add_since(thread->last, 1, 1);
}

/* The first mark of a fiber; or of one that was wrongly taken to have handed over. */
static void mark_anew(struct thread *thread, unsigned depth, const void *id, struct place *place)
{
    struct marking_fiber *before = thread->run.marking_fiber;
    if (before) {
        COMPARE_SWAP(before->id, &(const void *){id}, NULL);
        fiber_frame_suspend(thread, depth);
    }
    struct marking_fiber *fiber =
        marking_fiber_claim(id, place, thread_profile_time(thread), !before);
    if (!fiber) {
        ATOMIC_ADD(losses[LOSS_MARKS], place_counts_fibers(place));
        return;
    }
    fiber_frame_resume(thread, fiber, depth);
    mark(fiber, thread, depth);
    fiber->is_sorted = false;
    STORE(fiber->lasts, false);
    STORE_RELEASE(fiber->marking, false);
}

struct place *fiber_loop_mark(struct thread *thread, unsigned depth, const void *id,
                              const void *address)
{
    struct marking_fiber *fiber = thread->run.marking_fiber;
    if (fiber && marking_fiber_lock(fiber, id)) {
        struct place *place = fiber->place;
        mark(fiber, thread, depth);
        STORE_RELEASE(fiber->marking, false);
        return place;
    }
    struct place *place = place_find(address, thread_profile_time(thread));
    if (!place || !fiber_loop_at(place))
        return NULL;
    mark_anew(thread, depth, id, place);
    return place;
}

/* Ends a fiber's frame, and begins its next. */
#include "libprof/measure/fiber_mark.h"

#include "libprof/base/guard.h"
#include "libprof/base/loss.h"
#include "libprof/measure/cost.h"
#include "libprof/measure/fiber_beat.h"
#include "libprof/measure/fiber_context.h"
#include "libprof/measure/fiber_frame.h"
#include "libprof/measure/resync.h"
#include "libprof/measure/slow_frame.h"

#include <sys/param.h>

enum {
    LONG_FRAME_MS = 250
};

/* That any fiber has made on this thread. */
static THREAD_LOCAL struct latest_mark {
    const struct place *place;
    uint64_t at; /* profile time */
} latest_mark;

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

static void count_frames_of_fibers(const struct marking_fiber *fiber)
{
    STORE(fiber->place->fibers.threads_right_until, fiber->marked_at);
    STORE_RELEASE(fiber->place->fibers.count_the_frames, true);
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
                      !LOAD(frame->unseen_waits) &&
                      (!others_marks || !threads || threads->last_end <= fiber->marked_at);
    bool is_plain =
        LOAD(frame->gaps) && LOAD(frame->gap) == LOAD(frame->away) && !LOAD(frame->idle.all);
    if (others_marks && !LOAD(place->fibers.several))
        STORE(place->fibers.several, true);
    bool are_mere_turns = LOAD(place->fibers.several) && !fibers_keep_beats(place) &&
                          (is_plain || others_marks <= LOAD(frame->marks_in_gap));
    if (is_threads || place_counts_fibers(place) || are_mere_turns)
        return;
    count_frames_of_fibers(fiber);
}

/* Another loop's fiber has marked on its thread during its frame. If that was a long frame, it may
 * only have waited for a loading screen. */
static void look_for_other_places(const struct marking_fiber *fiber, const struct thread *thread)
{
    struct place *place = fiber->place;
    uint64_t length = thread_profile_time(thread) - fiber->marked_at;
    bool is_long = length > MAX(LONG_FRAME_MS * clock_facts.ticks_per_ms, 2 * fiber->usual_length);
    if (latest_mark.place == place || latest_mark.at <= fiber->marked_at ||
        place_counts_fibers(place) || (is_long && !place_counts_fibers(latest_mark.place)))
        return;
    STORE(place->fibers.several, true);
    count_frames_of_fibers(fiber);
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
    if (LOAD(open->early_resumes) && !LOAD(open->idle.all) && pace->work.settled)
        frame.work =
            MIN(frame.work, detector_usual(&pace->work) +
                                saturating_sub(frame.length, detector_usual(&pace->length)));
    pace->waits_for_work = 2 * idle.for_work > idle.all;
    return frame;
}

/* Returns whether it was a usual one. */
static bool end_frame(struct marking_fiber *fiber, const struct thread *thread, bool has_parts)
{
    const struct loop *threads = thread->run.loop;
    bool counts = marking_fiber_counts(fiber);
    if (!counts && threads && threads->own_address)
        return false; /* the thread will keep it */
    if (has_parts)
        fiber_loop_choose(fiber);
    fiber_frame_take_tags(fiber, thread);
    struct ended_frame frame = measure(fiber, thread);
    struct judgement judgement;
    if (!fiber_loop_add(fiber, has_parts, &frame, &judgement)) {
        ATOMIC_ADD(losses[LOSS_MARKS], counts);
        return false;
    }
    STORE(fiber->usual_work, fiber->pace.work.settled ? detector_usual(&fiber->pace.work) : 0);
    STORE(fiber->usual_length, detector_usual(&fiber->pace.length));
    if (counts && judgement.verdict != VERDICT_USUAL)
        report(fiber, thread, &frame, judgement, has_parts);
    if (has_parts && judgement.by_work == DETECTOR_CHANGED)
        fiber_parts_forget_usual(&fiber->parts);
    return judgement.by_work == DETECTOR_USUAL && !judgement.by_length && !judgement.warming_up;
}

/* The last room has left, and a new one has its address: it did not go on to idle, as it would have
 * after a wait; or its frame was nothing but a gap. */
static bool is_new_at_old_address(const struct marking_fiber *fiber)
{
    const struct fiber_frame *frame = &fiber->frame;
    bool has_left = marking_fiber_has_left(fiber) && LOAD(frame->away) > clock_facts.ticks_per_ms &&
                    (LOAD(frame->left_after_idle) || !LOAD(frame->idle.all));
    bool is_empty = !LOAD(frame->scopes) && LOAD(frame->gaps) && LOAD(frame->left_scopes) &&
                    fiber->loop && fiber->heaviest != &unscoped_path;
    return (has_left || is_empty) && !marking_fiber_is_lone(fiber);
}

/* Its frame must have been closed. */
static void mark(struct marking_fiber *fiber, struct thread *thread, unsigned depth)
{
    struct place *place = fiber->place;
    uint64_t number = ATOMIC_ADD(place->fibers.marks, 1);
    STORE_RELEASE(place->fibers.latest, fiber);

    /* Marks may have been missed in a pause. */
    bool is_whole = fiber->marker_tid && fiber->marked_at >= LOAD(resync_paused_at);
    if (is_whole) {
        choose_who_counts(fiber, thread, number - 1 - fiber->mark_number);
        look_for_other_places(fiber, thread);
        STORE(fiber->lasts, fiber->lasts || !LOAD(fiber->frame.gaps));
    }
    STORE(fiber->kept_to_scopes, is_whole && !LOAD(fiber->frame.left_scopes));
    latest_mark = (struct latest_mark){place, thread_profile_time(thread)};
    bool has_parts = !EXCHANGE(fiber->parts.busy, true);
    bool was_usual = is_whole && end_frame(fiber, thread, has_parts);
    if (has_parts) {
        fiber_parts_end_frame(&fiber->parts, was_usual);
        STORE_RELEASE(fiber->parts.busy, false);
    }
    fiber->mark_number = number;
    STORE(fiber->starts_late, !is_whole && number > 1);
    fiber_contexts_choose(thread, fiber, thread->fiber.base, depth);
    fiber_frame_open(thread, depth);
    if (place_counts_fibers(place))
        cost_add_since(thread->last, 1, 1);
}

static void mark_anew(struct thread *thread, unsigned depth, const void *id, struct place *place,
                      bool may_succeed)
{
    struct marking_fiber *fiber =
        marking_fiber_claim(id, place, thread_profile_time(thread), may_succeed);
    if (!fiber) {
        ATOMIC_ADD(losses[LOSS_MARKS], place_counts_fibers(place));
        return;
    }
    fiber_frame_resume(thread, fiber, depth);
    fiber_frame_close(thread, depth);
    mark(fiber, thread, depth);
    fiber->is_sorted = false;
    STORE(fiber->lasts, false);
    STORE_RELEASE(fiber->marking, false);
}

/* For a fiber that may have just begun. Where each frame has its own, from a pool, its address may
 * last have marked for another loop, or many frames ago. */
static bool is_out_of_turn(const struct marking_fiber *fiber, const struct place *place)
{
    return place != fiber->place ||
           (LOAD(place->fibers.are_brief) && !LOAD(place->fibers.several) &&
            LOAD(fiber->frame.marks_in_gap));
}

struct place *fiber_mark(struct thread *thread, unsigned depth, const void *id, const void *address)
{
    struct marking_fiber *fiber = thread->run.marking_fiber;
    struct place *place = fiber_beat_mark(id, address, fiber ? LOAD(fiber->place) : NULL,
                                          thread_profile_time(thread));
    bool may_succeed = !fiber; /* not if it was itself wrongly taken to have handed over */
    if (fiber && marking_fiber_lock(fiber, id)) {
        struct place *own = fiber->place;
        bool may_be_new = fiber_frame_close(thread, depth) && !fiber->lasts;
        may_succeed = may_be_new && is_out_of_turn(fiber, place);
        bool goes_on = !may_succeed && !is_new_at_old_address(fiber);
        if (goes_on)
            mark(fiber, thread, depth);
        fiber->is_sorted &= !may_be_new;
        STORE_RELEASE(fiber->marking, false);
        if (goes_on)
            return own;
    }
    if (fiber)
        fiber_frame_disown(thread, id);
    if (!place || !fiber_loop_at(place))
        return NULL;
    mark_anew(thread, depth, id, place, may_succeed);
    return place;
}

/* The open frame of a fiber that marks frames. */
#include "libprof/measure/fiber_frame.h"

#include "libprof/measure/fiber_context.h"
#include "protocol/wait_name.h"

#include <sys/param.h>

enum {
    STAYS = 8, /* from this score on, it is at home on one thread */
    FIRST_STAYS = 20,
    MOST_STAYS = 32,
    LOST_BY_A_MOVE = 4,
    STEADY = 32, /* one part in so many */
};

/* As they were when this thread last resumed such a fiber, marked in it, or suspended it. */
static THREAD_LOCAL struct running {
    const struct marking_fiber *fiber;
    uint64_t resume;             /* its number */
    uint64_t since, frame_start; /* profile time */
    struct idle_time idle;       /* of the thread, at the suspension; and its innermost scope's */
    const struct context *own;
    uint64_t own_self;
    unsigned depth;
    bool marked, followed_idle; /* since it was resumed; and just after an idle scope */
    uint64_t away, marks_away;  /* before it was resumed, if that may yet prove to be a gap */
    bool may_be_gap, was_in_no_scope;
    struct own_tags threads_tags;
    bool keeps_threads_tags;
    struct turn_reading cpu;
} running;

union tag_words {
    struct own_tags tags;
    uint64_t words[2];
};

static void add_idle_time(struct idle_time *sum, struct idle_time more)
{
    OWNER_ADD(sum->all, more.all);
    OWNER_ADD(sum->for_work, more.for_work);
}

/* What the fiber has done since `running` was set. */
struct turn_sums {
    uint64_t ended; /* scopes */
    uint16_t last;  /* the highest number of their paths, from 1 in the order of first calls */
    struct idle_time idle;
};

/* The contexts are listed for the thread's frame, which may have begun before that or after. The
 * `open` path may be a helper's, which ends and begins in every turn. */
static struct turn_sums take_parts(struct marking_fiber *fiber, const struct thread *thread,
                                   const struct symbol *open)
{
    struct fiber_loop *loop = fiber_loop_whole(LOAD(fiber->loop));
    bool has_parts = !EXCHANGE(fiber->parts.busy, true);
    struct turn_sums sums = {0};
    RAN_FOR_EACH (context, &thread->tree, UNIT_FRAME) {
        struct counts part = context_part(context, UNIT_FRAME);
        part.self = MIN(part.self, context->self - context->fiber_mark.self);
        part.count = MIN(part.count, context->count - context->fiber_mark.count);
        context_set_mark(context, &context->fiber_mark);
        bool idle = context_idle(context);
        sums.ended += part.count;
        if (part.count && context->path != open)
            sums.last = (uint16_t)MAX(sums.last, context->path->index + 1);
        sums.idle.all += idle ? part.self : 0;
        sums.idle.for_work += idle && context->awaits_work ? part.self : 0;
        if (part.self || part.count)
            fiber_context_credit(context, loop, part.self);
        if (has_parts && part.self)
            fiber_parts_add(&fiber->parts, (struct fiber_part){context->path, idle, .open = part});
    }
    if (has_parts)
        STORE_RELEASE(fiber->parts.busy, false);
    return sums;
}

static void add_cpu_use(struct fiber_frame *frame, struct cpu_use use)
{
    OWNER_ADD(frame->cpu_ns, use.ns);
    OWNER_ADD(frame->sleeps, (uint32_t)use.interruptions.sleeps);
    OWNER_ADD(frame->preemptions, (uint32_t)use.interruptions.preemptions);
    OWNER_ADD(frame->major_faults, (uint32_t)use.interruptions.major_faults);
}

static bool is_in_same_frame(const struct marking_fiber *fiber)
{
    return running.fiber == fiber && running.frame_start == LOAD(fiber->marked_at);
}

static void start_running(struct marking_fiber *fiber, struct thread *thread, unsigned depth)
{
    running.fiber = fiber;
    running.since = thread_profile_time(thread);
    running.frame_start = LOAD(fiber->marked_at);
    running.depth = depth;
    if (marking_fiber_counts(fiber))
        cpu_turn_start(&running.cpu, running.since);
    else
        running.cpu.at = 0;
    if (!thread_loop(thread))
        thread_start_unit(thread, UNIT_FRAME, 0, depth);
    else if (!running.marked)
        RAN_FOR_EACH (context, &thread->tree, UNIT_FRAME)
            context_set_mark(context, &context->fiber_mark);
}

static struct turn_sums stop_running(struct marking_fiber *fiber, const struct thread *thread,
                                     unsigned depth)
{
    if (!is_in_same_frame(fiber))
        return (struct turn_sums){0};
    struct turn_sums sums = take_parts(fiber, thread, thread_context(thread, depth)->path);
    uint64_t now = thread_profile_time(thread);
    uint64_t work = saturating_sub(now, running.since + sums.idle.all);
    add_cpu_use(&fiber->frame, cpu_turn_end(&running.cpu, now, work));
    if (sums.idle.all)
        add_idle_time(&fiber->frame.idle, sums.idle);
    if (sums.idle.all && LOAD(fiber->marker_tid) != thread->run.tid)
        OWNER_ADD(fiber->frame.idled_elsewhere, 1);
    OWNER_ADD(fiber->frame.scopes, sums.ended);
    return sums;
}

static void add_gap(struct fiber_frame *frame)
{
    OWNER_ADD(frame->gap, running.away);
    OWNER_ADD(frame->marks_in_gap, running.marks_away);
    OWNER_ADD(frame->gaps, 1);
}

/* Of a suspension in no idle scope. */
static void take_wait(struct marking_fiber *fiber, const struct thread *thread,
                      const struct symbol *path)
{
    bool is_lone = marking_fiber_is_lone(fiber);
    bool stayed = is_lone && is_in_same_frame(fiber) && LOAD(fiber->stays) >= STAYS &&
                  LOAD(fiber->suspended_tid) == thread->run.tid;
    struct idle_time ever = is_lone ? context_idle_time(&thread->tree) : (struct idle_time){0};
    struct idle_time meanwhile = {saturating_sub(ever.all, running.idle.all),
                                  saturating_sub(ever.for_work, running.idle.for_work)};
    uint64_t away = running.away;
    bool is_named_wait = path && away >= clock_facts.ticks_per_ms && name_may_be_wait(path->text);
    enum wait_kind kind = fiber_waits_end(
        &fiber->waits, thread,
        (struct ended_wait){.is_named = is_named_wait,
                            .length = away,
                            .own_work = stayed ? saturating_sub(away, meanwhile.all) : 0,
                            .others_marks = running.marks_away,
                            .is_early = !LOAD(fiber->usual_work)});
    if (stayed && kind == WAIT_IN_WORK && 2 * meanwhile.all > away && is_named_wait)
        OWNER_ADD(fiber->frame.unseen_waits, 1);
    if (stayed && kind != WAIT_IN_WORK)
        add_idle_time(&fiber->frame.idle_outside, meanwhile);
    else if (kind == WAIT_FOR_NEXT_FRAME)
        add_idle_time(&fiber->frame.idle_outside,
                      (struct idle_time){away, 2 * ever.for_work >= ever.all ? away : 0});
}

/* Its thread has slept in no idle scope of its own, and would count that as work. */
static bool has_idled_unseen(const struct marking_fiber *fiber, const struct thread *thread)
{
    if (!is_in_same_frame(fiber) || marking_fiber_counts(fiber) ||
        LOAD(fiber->suspended_tid) != thread->run.tid ||
        running.own != thread_context(thread, thread->fiber.base) || context_idle(running.own))
        return false;
    uint64_t slept = running.own->self - running.own_self;
    return slept >= MAX(running.away / 4, clock_facts.ticks_per_ms) &&
           context_idle_time(&thread->tree).all - running.idle.all < slept;
}

static void end_suspension(struct marking_fiber *fiber, const struct thread *thread)
{
    struct fiber_frame *frame = &fiber->frame;
    const struct symbol *path = EXCHANGE(fiber->suspended_in, NULL);
    bool idle = path && LOAD(fiber->suspended_idle);
    running.away = saturating_sub(thread_profile_time(thread), LOAD(fiber->suspended_at));
    running.marks_away = LOAD(LOAD(fiber->place)->fibers.marks) - LOAD(fiber->suspended_after);
    running.was_in_no_scope = !path;
    running.may_be_gap = !idle && !LOAD(fiber->suspended_in_gap);
    if (path && !EXCHANGE(fiber->parts.busy, true)) {
        fiber_parts_add(&fiber->parts,
                        (struct fiber_part){path, idle, true, .open = {running.away, 1}});
        STORE_RELEASE(fiber->parts.busy, false);
    }
    if (idle) {
        uint64_t for_work = LOAD(fiber->suspended_for_work) ? running.away : 0;
        add_idle_time(&frame->idle, (struct idle_time){running.away, for_work});
        OWNER_ADD(frame->unseen_waits, has_idled_unseen(fiber, thread));
        return;
    }
    OWNER_ADD(frame->away, running.away);
    if (running.may_be_gap)
        OWNER_ADD(frame->awaits, 1);
    else
        add_gap(frame);
    take_wait(fiber, thread, path);
}

/* The tags that it sets hold for its own frame, whatever else the thread runs. */
static void bring_tags(struct marking_fiber *fiber)
{
    union tag_words own;
    words_load(&own, fiber->own_tags, sizeof own);
    running.keeps_threads_tags = marking_fiber_counts(fiber);
    running.threads_tags = tags_of_frame;
    if (running.keeps_threads_tags)
        tags_of_frame = own.tags;
}

/* If it was resumed before its frames counted, the thread's tags may be another fiber's. */
void fiber_frame_take_tags(struct marking_fiber *fiber, const struct thread *thread)
{
    union tag_words own;
    words_load(&own, fiber->own_tags, sizeof own);
    if (!running.keeps_threads_tags && !running.marked && own.tags.keys &&
        !marking_fiber_is_lone(fiber))
        fiber->tags = tag_set_take(&own.tags);
    else if (marking_fiber_counts(fiber))
        tag_set_update(&fiber->tags, &fiber->tag_version);
    else if (thread->run.loop)
        fiber->tags = thread->run.loop->tags;
}

void fiber_frame_resume(struct thread *thread, struct marking_fiber *fiber, unsigned depth)
{
    running.marked = running.may_be_gap = running.keeps_threads_tags = false;
    if (LOAD(fiber->marker_tid)) {
        bool stayed = !marking_fiber_runs(fiber) && LOAD(fiber->suspended_tid) == thread->run.tid;
        int stays = LOAD(fiber->stays) + (stayed ? 1 : -LOST_BY_A_MOVE);
        STORE(fiber->stays, MIN(MAX(stays, 0), MOST_STAYS));
        if (!stayed && !LOAD(fiber->has_moved)) {
            STORE(fiber->has_moved, true);
            STORE(LOAD(fiber->place)->fibers.have_moved, true);
        }
        if (marking_fiber_runs(fiber))
            OWNER_ADD(fiber->frame.early_resumes, 1);
        else
            end_suspension(fiber, thread);
        bring_tags(fiber);
    } else {
        STORE(fiber->stays, FIRST_STAYS);
    }
    running.resume = ATOMIC_ADD(fiber->resumes, 1);
    STORE_RELEASE(thread->run.marking_fiber, fiber);
    start_running(fiber, thread, depth);
}

static void begin_suspension(struct marking_fiber *fiber, const struct thread *thread,
                             unsigned depth, struct turn_sums turn)
{
    const struct context *innermost = thread_context(thread, depth);
    bool has_begun_scope = turn.ended + depth != running.depth;
    fiber_waits_begin(&fiber->waits,
                      (struct wait_site){(uint16_t)innermost->path->index, turn.last},
                      depth - thread->fiber.base);
    words_store(fiber->own_tags, &(union tag_words){tags_of_frame}, sizeof fiber->own_tags);
    STORE(fiber->suspended_at, thread_profile_time(thread));
    STORE(fiber->suspended_after, LOAD(LOAD(fiber->place)->fibers.marks));
    STORE(fiber->suspended_tid, thread->run.tid);
    STORE(fiber->suspended_in_gap, running.marked && !running.followed_idle && !has_begun_scope);
    STORE(fiber->suspended_idle, context_idle(innermost));
    STORE(fiber->suspended_for_work, innermost->awaits_work);
    bool in_scope = depth > thread->fiber.base;
    STORE_RELEASE(fiber->suspended_in, in_scope ? innermost->path : NULL);
    if (!in_scope) {
        OWNER_ADD(fiber->frame.left_scopes, 1);
        OWNER_ADD(fiber->frame.left_after_idle, LOAD(fiber->frame.idle.all) > 0);
    }
}

/* One whose turns go on from the mark has stopped there instead: so it has most likely ended, with
 * all its turns in frames. */
static void note_turn_from_mark(struct marking_fiber *fiber, bool has_ended_scope, bool is_in_scope)
{
    struct fiber_loop *loop = LOAD(fiber->loop);
    if (LOAD(fiber->works_after_mark) && !has_ended_scope && !is_in_scope && loop &&
        !marking_fiber_is_lone(fiber) && !EXCHANGE(fiber->starts_late, true))
        ATOMIC_ADD(loop->unframed_turns, -1);
    STORE(fiber->works_after_mark, has_ended_scope);
}

static void leave_fiber(struct marking_fiber *fiber, struct thread *thread)
{
    if (LOAD(fiber->resumes) == running.resume)
        STORE(fiber->last_suspended, running.resume);
    if (running.keeps_threads_tags)
        tags_of_frame = running.threads_tags;
    STORE(thread->run.marking_fiber, NULL);
}

void fiber_frame_suspend(struct thread *thread, unsigned depth)
{
    struct marking_fiber *fiber = thread->run.marking_fiber;
    struct turn_sums turn = stop_running(fiber, thread, depth);
    if (LOAD(fiber->resumes) == running.resume)
        begin_suspension(fiber, thread, depth, turn);
    if (running.marked)
        note_turn_from_mark(fiber, turn.ended, depth > thread->fiber.base);
    /* Else these are not needed, and the first takes long to add up. */
    if (marking_fiber_is_lone(fiber) || !marking_fiber_counts(fiber)) {
        running.idle = context_idle_time(&thread->tree);
        running.own = thread_context(thread, thread->fiber.base);
        running.own_self = running.own->self;
    }
    leave_fiber(fiber, thread);
}

void fiber_frame_disown(struct thread *thread, const void *id)
{
    struct marking_fiber *fiber = thread->run.marking_fiber;
    if (COMPARE_SWAP(fiber->id, &id, NULL))
        STORE(fiber->suspended_at, thread_profile_time(thread));
    running.fiber = NULL;
    leave_fiber(fiber, thread);
}

bool fiber_frame_close(struct thread *thread, unsigned depth)
{
    struct marking_fiber *fiber = thread->run.marking_fiber;
    uint64_t ended = stop_running(fiber, thread, depth).ended;
    bool follows_gap = running.may_be_gap && !ended;
    if (follows_gap)
        add_gap(&fiber->frame);
    /* The scope that has just ended is still there, above the open ones. */
    const struct context *latest =
        ended && depth + 1 < thread->stack_size ? thread->stack[depth + 1].context : NULL;
    running.followed_idle = latest && context_idle(latest);
    return follows_gap && running.was_in_no_scope;
}

static bool is_one_of_many(const struct marking_fiber *fiber)
{
    return !marking_fiber_is_lone(fiber) ||
           (LOAD(fiber->stays) < STAYS && LOAD(fiber->place->fibers.are_brief));
}

static bool has_idled_plainly(const struct marking_fiber *fiber)
{
    return LOAD(fiber->frame.idle.all) || (is_one_of_many(fiber) && LOAD(fiber->frame.gaps));
}

/* Among several fibers, the scheduler's time is not each one's work: one that stays on a thread,
 * and has neither idled nor had a gap, has waited for its turn in some scope. A lone one may leave
 * the idling to its threads; but their waits for work are waits for the frame's jobs, if the fiber
 * has idled by itself. */
struct idle_time fiber_frame_idle(const struct marking_fiber *fiber)
{
    const struct fiber_frame *frame = &fiber->frame;
    struct idle_time idle = {LOAD(frame->idle.all), LOAD(frame->idle.for_work)};
    struct idle_time outside = {LOAD(frame->idle_outside.all), LOAD(frame->idle_outside.for_work)};
    if (is_one_of_many(fiber)) {
        bool moves =
            LOAD(fiber->has_moved) || (outside.all && LOAD(fiber->place->fibers.have_moved));
        uint64_t waited = has_idled_plainly(fiber) ? LOAD(frame->gap)
                          : moves                  ? outside.all
                                                   : LOAD(frame->away);
        return (struct idle_time){idle.all + waited, idle.for_work + waited};
    }
    if (!idle.all)
        return outside;
    idle.all += saturating_sub(outside.all, outside.for_work);
    return idle;
}

void fiber_frame_open(struct thread *thread, unsigned depth)
{
    struct marking_fiber *fiber = thread->run.marking_fiber;
    uint64_t usual = fiber->usual_length, length = thread_profile_time(thread) - fiber->marked_at;
    fiber_waits_end_frame(&fiber->waits, has_idled_plainly(fiber),
                          distance(length, usual) < usual / STEADY);
    words_store((uint64_t *)&fiber->frame, &(struct fiber_frame){0}, sizeof fiber->frame);
    STORE(fiber->marker_tid, thread->run.tid);
    STORE(fiber->marked_at, thread_profile_time(thread));
    running.marked = true;
    running.may_be_gap = false;
    start_running(fiber, thread, depth);
}

void fiber_frame_abandon(const void *id)
{
    struct marking_fiber *fiber = marking_fiber_find(id);
    if (fiber)
        STORE(fiber->suspended_in, NULL);
}

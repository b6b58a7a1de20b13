/* prof_frame: ends one frame and begins the next. It costs by the scopes that ran in the frame. */
#include "libprof/base/guard.h"
#include "libprof/base/loss.h"
#include "libprof/base/settings.h"
#include "libprof/measure/resync.h"
#include "libprof/measure/scope.h"
#include "libprof/measure/slow_frame.h"

enum {
    ERA_FRAMES = 256,
    ALL_ERAS = 64, /* after this many halvings nothing is left */
};

/* Returns whether it ran in the frame. */
static inline bool take_frame_part(struct loop *loop, struct context *context)
{
    uint64_t self = saturating_sub(context->hot.self, context->marked_self);
    uint64_t calls = context->hot.count - context->marked_count;
    context->frame_self = self;
    if (!(self | calls))
        return false;
    STORE(context->marked_self, context->marked_self + self);
    STORE(context->marked_count, context->hot.count);
    OWNER_ADD(context->framed_self, self);
    OWNER_ADD(context->framed_count, calls);
    if (context->era != loop->era) {
        context->usual_self = loop_usual_self(loop, context);
        context->era = loop->era;
    }
    context->usual_self += self;
    context_mark_card(context);
    return true;
}

static void list_open(struct thread *thread, const struct prof_open *top)
{
    for (; top >= thread->stack; top--)
        loop_list(thread->run.loop, open_context(top));
}

/* Returns the frame's idle time. */
static uint64_t take_frame_parts(struct thread *thread, const struct prof_open *top)
{
    struct loop *loop = thread->run.loop;
    uint64_t idle = 0;
    bool any_dropped = false;
    for (struct context **link = &loop->listed, *context; (context = *link);) {
        if (take_frame_part(loop, context)) {
            idle += context_idle(context) ? context->frame_self : 0;
            link = &context->next_listed;
        } else {
            *link = context->next_listed;
            PROF_BARRIER_(); /* see loop_list */
            context->listed = false;
            context->hot.gate = 0;
            any_dropped = true;
        }
    }
    if (any_dropped)
        list_open(thread, top);
    return idle;
}

static void add_to_totals(struct thread *thread, const struct ended_frame *frame)
{
    struct loop *loop = thread->run.loop;
    struct frame_totals *totals = &loop->totals;
    if (!totals->count || frame->work < totals->min_work)
        STORE(totals->min_work, frame->work);
    if (frame->work > totals->max_work)
        STORE(totals->max_work, frame->work);
    OWNER_ADD(totals->length, frame->length);
    OWNER_ADD(totals->work, frame->work);
    uint64_t *in_bucket =
        buckets_reach(&loop->buckets, context_bucket(frame->work), &thread->tree.arena);
    if (in_bucket)
        OWNER_ADD(*in_bucket, 1);
    STORE_RELEASE(totals->count, totals->count + 1);
}

static void add_to_tags(struct thread *thread, uint64_t work)
{
    struct loop *loop = thread->run.loop;
    const struct tag_set *tags = &loop->tags;
    for (size_t i = 0; i < tags->count; i++) {
        struct tag_totals *totals = &loop->by_tag[tags->slots[i]];
        OWNER_ADD(totals->frames, 1);
        OWNER_ADD(totals->work, work);
        if (work > totals->max_work)
            STORE(totals->max_work, work);
    }
    for (struct context *context = loop->listed; context; context = context->next_listed) {
        if (!context->self_by_tag)
            STORE_RELEASE(context->self_by_tag, arena_take(&thread->tree.arena, BUDGET_COUNTERS,
                                                           TAG_SLOTS * sizeof(uint64_t)));
        for (size_t i = 0; context->self_by_tag && i < tags->count; i++)
            OWNER_ADD(context->self_by_tag[tags->slots[i]], context->frame_self);
        context_mark_card(context);
    }
}

static void leave_out_of_usual(struct loop *loop)
{
    for (struct context *context = loop->listed; context; context = context->next_listed)
        context->usual_self -= context->frame_self;
}

static void judge(struct loop *loop, struct ended_frame *frame)
{
    frame->usual_work = detector_usual(&loop->detector);
    enum detector_verdict verdict =
        detector_judge(&loop->detector, frame->work, clock_facts.ticks_per_ms);
    bool slow =
        settings.slow_ns ? clock_ns(frame->work) > settings.slow_ns : verdict != DETECTOR_USUAL;
    /* The first frame is apt to load things. */
    bool usual = verdict == DETECTOR_USUAL && loop->totals.count > 1;
    frame->cpu_ns = cpu_meter_frame_ns(&loop->cpu, frame->length, frame->work, slow);

    if (slow || !usual)
        leave_out_of_usual(loop);
    if (slow)
        slow_frame_record(loop, frame);
    if (verdict == DETECTOR_CHANGED) {
        loop->era += ALL_ERAS;
        loop->usual_frames = 0;
    }
    for (struct context *context = loop->listed; slow && usual && context;
         context = context->next_listed)
        context->usual_self += context->frame_self;
    if (usual && ++loop->usual_frames == 2 * ERA_FRAMES) {
        loop->era++;
        loop->usual_frames = ERA_FRAMES;
    }
}

static void end_frame(struct thread *thread, const struct prof_open *top, uint64_t now)
{
    struct loop *loop = thread->run.loop;
    struct ended_frame frame = {.length = saturating_sub(now, loop->frame_start)};
    frame.work = saturating_sub(frame.length, take_frame_parts(thread, top));
    add_to_totals(thread, &frame);
    if (loop->tag_version != LOAD(tag_version))
        loop->tags = tag_set_since(&loop->tag_version);
    if (loop->tags.count)
        add_to_tags(thread, frame.work);
    judge(loop, &frame);
}

/* At the first mark, and the first after marks were missed in a pause: what came before belongs
 * to no frame. */
static void begin_framing(struct thread *thread, const struct prof_open *top, uint64_t now)
{
    GUARDED;
    struct loop *loop = thread->run.loop;
    if (!loop) {
        loop = arena_take(&thread->tree.arena, BUDGET_COUNTERS, sizeof *loop);
        if (!loop) {
            loss_note(LOSS_CALLS);
            return;
        }
        loop->first_mark = now - thread->run.offset;
        resync_note_mark(loop->first_mark);
        STORE(thread->run.saw_first_mark, true);
    }
    CONTEXT_FOR_EACH (context, &thread->tree) {
        STORE(context->marked_self, context->hot.self);
        STORE(context->marked_count, context->hot.count);
        context->hot.gate = 0;
    }
    cpu_meter_start(&loop->cpu);
    tag_set_since(&loop->tag_version);
    loop->tag_version |= 1;
    STORE(loop->frame_start, now);
    STORE(loop->in_frame, true);
    STORE_RELEASE(thread->run.loop, loop);
    list_open(thread, top);
}

static void miss_mark(struct thread *thread)
{
    struct loop *loop = thread ? thread->run.loop : NULL;
    if (!loop)
        return;
    if (LOAD(prof_paused))
        STORE(loop->in_frame, false);
    /* Mark after mark does not come from signal handlers: one has jumped out of an update. */
    if (thread_held(thread) && ++loop->marks_refused > 1)
        thread_release(thread, thread_top(thread));
}

void prof_frame(void)
{
    struct prof_open *top = scope_hold();
    struct thread *thread = thread_self;
    if (!top) {
        miss_mark(thread);
        return;
    }
    uint64_t now = resync_if_stale(thread, &top, clock_ticks());
    thread_charge(thread, top, now);
    struct loop *loop = thread->run.loop;
    if (loop && loop->in_frame) {
        uint64_t sequence = loop->sequence | 1;
        STORE(loop->sequence, sequence);
        PROF_BARRIER_();
        end_frame(thread, top, now);
        STORE(loop->frame_start, now);
        STORE_RELEASE(loop->sequence, sequence + 1);
        loop->marks_refused = 0;
    } else {
        begin_framing(thread, top, now);
    }
    thread_release(thread, top);
}

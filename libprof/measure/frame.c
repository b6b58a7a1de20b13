/* Ends one frame and begins the next. It costs by the scopes that ran in the frame. */
#include "libprof/measure/frame.h"

#include "libprof/base/guard.h"
#include "libprof/base/loss.h"
#include "libprof/base/settings.h"
#include "libprof/measure/cost.h"
#include "libprof/measure/resync.h"
#include "libprof/measure/scope.h"
#include "libprof/measure/slow_frame.h"

enum {
    ERA_FRAMES = 256,
    ALL_ERAS = 64,          /* after this many halvings nothing is left */
    BRIEF_FRAMES_IN_MS = 8, /* of frames briefer than that, only one mark in so many is timed: */
    BRIEF_MARKS_TIMED = 16,
};

/* Returns whether it ran in the frame. */
static inline bool take_frame_part(const struct loop *loop, struct context *context)
{
    uint64_t self = saturating_sub(context->self, context->marked_self);
    context->frame_self = self;
    if (!self && context->count == context->marked_count)
        return false;
    STORE_RELEASE(context->marked_self, context->marked_self + self);
    STORE_RELEASE(context->marked_count, context->count);
    if (RARELY(context->era != loop->era)) {
        context->usual_self = loop_usual_self(loop, context);
        context->era = loop->era;
    }
    context->usual_self += self;
    context_mark_dirty(context);
    return true;
}

static void list_open(struct thread *thread, unsigned depth)
{
    for (unsigned i = 0; i <= depth; i++)
        context_list(&thread->tree, thread_context(thread, i));
}

/* Drops from the list those that did not run. Returns the frame's idle time. */
static uint64_t take_frame_parts(struct thread *thread, unsigned depth)
{
    struct context_tree *tree = &thread->tree;
    const struct loop *loop = thread->run.loop;
    uint32_t kept = 0, count = tree->listed_count;
    uint64_t idle = 0;
    for (uint32_t at = 0; at < count; at++) {
        struct context *context = tree->listed[at];
        const struct context *ahead =
            tree->listed[at + CONTEXTS_AHEAD < count ? at + CONTEXTS_AHEAD : at];
        __builtin_prefetch(ahead, 1);
        __builtin_prefetch(&ahead->marked_self, 1);
        if (RARELY(context->listed_at != at))
            continue;
        if (!take_frame_part(loop, context)) {
            STORE(context->edge, context->edge | EDGE_UNLISTED);
            continue;
        }
        idle += context_idle(context) ? context->frame_self : 0;
        if (kept != at)
            context_list_at(tree, context, kept);
        kept++;
    }
    if (kept < count) {
        tree->listed_count = kept;
        list_open(thread, depth);
    }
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
        buckets_reach(&loop->buckets, clock_bucket(frame->work), &thread->tree.arena);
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
    LISTED_FOR_EACH (context, &thread->tree) {
        if (!context->self_by_tag)
            STORE_RELEASE(context->self_by_tag, arena_take(&thread->tree.arena, BUDGET_COUNTERS,
                                                           TAG_SLOTS * sizeof(uint64_t)));
        for (size_t i = 0; context->self_by_tag && i < tags->count; i++)
            OWNER_ADD(context->self_by_tag[tags->slots[i]], context->frame_self);
        context_mark_dirty(context);
    }
}

/* Each frame is added to the usual costs as its parts are taken, since most belong there. */
static void change_usual(struct context_tree *tree, int sign)
{
    LISTED_FOR_EACH (context, tree)
        context->usual_self += (uint64_t)sign * context->frame_self;
}

static void judge(struct thread *thread, struct ended_frame *frame)
{
    struct loop *loop = thread->run.loop;
    frame->usual_work = detector_usual(&loop->detector);
    enum detector_verdict verdict =
        detector_judge(&loop->detector, frame->work, clock_facts.ticks_per_ms);
    bool slow =
        settings.slow_ns ? clock_ns(frame->work) > settings.slow_ns : verdict != DETECTOR_USUAL;
    /* The first frame is apt to load things. */
    bool usual = verdict == DETECTOR_USUAL && loop->totals.count > 1;
    frame->cpu_ns = cpu_meter_frame_ns(&loop->cpu, frame, slow);

    /* A slow frame is compared with the others alone. Under PROF_SLOW_MS it may yet be usual. */
    if (slow || !usual)
        change_usual(&thread->tree, -1);
    if (slow)
        slow_frame_record(loop, &thread->tree, frame);
    if (slow && usual)
        change_usual(&thread->tree, +1);

    if (verdict == DETECTOR_CHANGED) {
        loop->era += ALL_ERAS;
        loop->usual_frames = 0;
    } else if (usual && ++loop->usual_frames == 2 * ERA_FRAMES) {
        loop->era++;
        loop->usual_frames = ERA_FRAMES;
    }
}

/* Timing a mark takes a reading of the counter, which is much beside a brief frame. */
static void count_own_cost(const struct thread *thread, uint64_t length, uint64_t start)
{
    bool brief = length < clock_facts.ticks_per_ms / BRIEF_FRAMES_IN_MS;
    if (!brief || thread->run.loop->totals.count % BRIEF_MARKS_TIMED == 0)
        cost_add_since(start, thread->tree.listed_count, brief ? BRIEF_MARKS_TIMED : 1);
}

static void end_frame(struct thread *thread, unsigned depth, uint64_t now)
{
    struct loop *loop = thread->run.loop;
    uint64_t sequence = loop->sequence | 1;
    STORE(loop->sequence, sequence);
    FENCE_STORES(); /* pairs with the collector's fence before it reads the sequence again */

    struct ended_frame frame = {.length = saturating_sub(now, loop->frame_start)};
    frame.work = saturating_sub(frame.length, take_frame_parts(thread, depth));
    add_to_totals(thread, &frame);
    if (loop->tag_version != LOAD(tag_version))
        loop->tags = tag_set_since(&loop->tag_version);
    if (loop->tags.count)
        add_to_tags(thread, frame.work);
    judge(thread, &frame);

    STORE(loop->frame_start, now);
    STORE_RELEASE(loop->sequence, sequence + 1);
    loop->marks_refused = 0;
    count_own_cost(thread, frame.length, now);
}

/* At the first mark, and the first after marks were missed in a pause: what came before belongs
 * to no frame. */
static void begin_framing(struct thread *thread, unsigned depth, uint64_t now)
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
    }
    CONTEXT_FOR_EACH (context, &thread->tree)
        context_skip_to(context, context->self);
    cpu_meter_start(&loop->cpu);
    tag_set_since(&loop->tag_version);
    loop->tag_version |= 1; /* out of date, so that the first frame's end reads the tags */
    STORE(loop->frame_start, now);
    STORE(loop->in_frame, true);
    STORE_RELEASE(thread->run.saw_first_mark, true);
    STORE_RELEASE(thread->run.loop, loop);
    list_open(thread, depth);
}

static void miss_mark(struct thread *thread)
{
    struct loop *loop = thread ? thread->run.loop : NULL;
    if (!loop)
        return;
    if (LOAD(resync_paused))
        STORE(loop->in_frame, false);
    /* Mark after mark does not come from signal handlers: one has jumped out of an update. */
    if (thread_held(thread) && ++loop->marks_refused > 1)
        thread_release(thread, thread_depth(thread));
}

void frame_mark(void)
{
    struct thread *thread = thread_self;
    unsigned depth;
    if (!scope_hold(&depth)) {
        miss_mark(thread);
        return;
    }
    uint64_t now = resync_if_stale(thread, &depth, clock_ticks());
    thread_charge(thread, depth, now);
    if (thread->run.loop && thread->run.loop->in_frame)
        end_frame(thread, depth, now);
    else
        begin_framing(thread, depth, now);
    thread_release(thread, depth);
}

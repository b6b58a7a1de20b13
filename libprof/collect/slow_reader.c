/* Takes slow frames from the threads' queue, examines them, and keeps them. */
#include "libprof/collect/slow_reader.h"

#include "libprof/collect/bystander.h"
#include "libprof/collect/cause.h"
#include "libprof/collect/group.h"
#include "libprof/collect/loop_match.h"
#include "libprof/collect/off_cpu.h"
#include "libprof/collect/reader.h"
#include "libprof/collect/slow_usual.h"
#include "libprof/collect/timeline.h"
#include "protocol/containers/utf8.h"

#include <math.h>
#include <sys/param.h>

/* A path's first request is compared with those of all paths. */
static void judge_by_group(struct slow_frame *frame)
{
    const struct durations *all = &frame->group->frames[SPAN_RUN].work;
    struct group_usual usual = group_usual(frame->group);
    frame->ended.usual_work = usual.work;
    frame->ended.usual_length = usual.length;
    uint64_t excess = slow_frame_excess(frame), ms = clock_facts.ticks_per_ms;
    bool is_worst = clock_ns(frame->ended.work) >= all->max_ns - all->max_ns / 1000;
    if (frame->ended.work > usual.limit) {
        frame->verdict = VERDICT_SLOW;
        uint64_t weight = slow_frame_weight(&frame->ended, frame->verdict);
        frame->group->judged_slow += weight;
        ATOMIC_ADD(slow_frame_count, weight);
    } else {
        /* The median is only good to a bucket. */
        frame->verdict =
            is_worst && excess >= MAX(ms, usual.work / 8) ? VERDICT_WORST : VERDICT_USUAL;
    }
    frame->judged_by_group = true;
    if (frame->verdict != VERDICT_USUAL && !frame->id)
        frame->id = ATOMIC_ADD(slow_frame_id, 1);
}

/* Finds its group, and judges it if it is not and that group has had so many frames. */
static void settle(struct slow_frame *frame, uint64_t enough)
{
    struct thread *thread = (struct thread *)frame->thread;
    if (thread_has_counters(thread) && LOAD(thread->run.tid) == frame->tid &&
        (!frame->group || frame->verdict == VERDICT_UNJUDGED)) {
        if (frame->verdict == VERDICT_UNJUDGED || frame->place || frame->fiber_loop ||
            (frame->request && !aggregate.requests))
            reader_read_thread(thread);
        frame->own_group = reader_group_now(thread);
        frame->group = frame->request && frame->own_group ? aggregate.requests : frame->own_group;
        if (frame->place && frame->group)
            frame->group = frame->own_group = group_for_place(frame->place);
        if (frame->fiber_loop && frame->group)
            frame->group = frame->own_group = group_for_fibers(frame->fiber_loop);
    }
    if (frame->group && !group_marks_frames(frame->group))
        slow_frame_withdraw(frame); /* its loop has proved to be several */
    else if (!frame->group)
        frame->verdict = VERDICT_USUAL; /* there is no memory */
    else if (frame->verdict == VERDICT_UNJUDGED &&
             frame->group->frames[SPAN_RUN].work.count >= enough)
        judge_by_group(frame);
}

void slow_frames_of_ended(const struct thread *thread)
{
    for (unsigned slot = 0; slot < SLOW_QUEUE; slot++) {
        struct slow_report *report = slow_queue_take(slot);
        if (!report)
            continue;
        struct slow_frame *frame = &report->frame;
        enum verdict before = frame->verdict;
        if (frame->thread == thread)
            settle(frame, DETECTOR_WARM_UP);
        enum verdict after = frame->verdict;
        slow_queue_give(slot, after != VERDICT_USUAL);
        if (after != before && after != VERDICT_USUAL)
            slow_queue_announce();
    }
}

static void add_notes(struct summary *owner, const struct note_texts *notes)
{
    struct summary_detail *detail = &owner->slow_frames.items->detail;
    for (size_t i = 0; i < notes->count; i++) {
        char clean[NOTE_SIZE];
        utf8_copy(clean, sizeof clean, notes->items[i]);
        const char *kept = summary_keep(owner, clean);
        if (kept)
            array_add(&detail->notes, kept);
    }
}

static void add_gauges(struct summary *owner, const struct gauge_values *values)
{
    struct summary_detail *detail = &owner->slow_frames.items->detail;
    for (size_t i = 0; i < values->count; i++)
        array_add(&detail->gauges,
                  (struct summary_gauge){values->items[i].name, values->items[i].value, NAN, NAN});
}

/* NULL if the thread has done nothing since then, and has no scope open. */
static struct group *group_if_active(struct thread *thread, uint64_t since)
{
    bool active = LOAD(thread->last) - LOAD(thread->run.offset) >= since || thread_depth(thread);
    return active ? living_or_ended_group(thread) : NULL;
}

static void add_notes_of_awaited(const struct kept_frame *kept, struct note_texts *notes)
{
    const struct ended_frame *frame = &kept->frame.ended;
    bool waited = kept_has_waited(kept);
    for (struct thread *thread = thread_first(); thread && waited; thread = thread->next) {
        const struct group *group = group_if_active(thread, frame->start);
        if (group && group->index == kept->others->group &&
            (LOAD(thread->run.tid) != kept->frame.tid || kept->frame.fiber_loop))
            notes_read(LOAD_ACQUIRE(thread->run.notes), frame->start, frame->end, notes);
    }
}

/* Those of the threads that had its counters before it are a part of the others' usual. */
static void add_earlier_calls(struct cause_search *search, const struct thread *own,
                              struct group *group, seen_calls calls)
{
    while (calls.count && calls.items[calls.count - 1].record.end > LOAD(own->run.born))
        calls.count--;
    cause_add_other_thread(search, own, group, &calls);
}

static void look_at_threads(struct kept_frame *kept)
{
    const struct slow_frame *frame = &kept->frame;
    struct thread *own = (struct thread *)frame->thread;
    struct cause_search search;
    seen_calls calls = {0};
    cause_start(&search, kept);
    struct group *own_group = group_if_active(own, frame->ended.start);
    own = own_group && LOAD(own->run.tid) == frame->tid ? own : NULL;
    if (own)
        calls_read(own, search.usual_since, &calls);
    cause_add_own_thread(&search, &calls);
    /* While a request was suspended, its thread ran others; and it may run other loops too. */
    if (own && ((frame->request && frame->by_length) || frame->place || frame->fiber_loop))
        cause_add_other_thread(&search, own, own_group, &calls);
    else if (own && LOAD(own->run.sharing.is_shared))
        add_earlier_calls(&search, own, own_group, calls);
    timeline_add_lane(kept->detail, &frame->ended, frame->thread_name, frame->tid, &calls);
    if (own)
        cause_add_resumed(&search, own, own_group, &calls);

    for (struct thread *thread = thread_first(); thread; thread = thread->next) {
        struct group *group = group_if_active(thread, search.usual_since);
        if (!group || thread == own)
            continue;
        calls_read(thread, search.usual_since, &calls);
        cause_add_other_thread(&search, thread, group, &calls);
        timeline_add_lane(kept->detail, &frame->ended, thread_name(thread), LOAD(thread->run.tid),
                          &calls);
        cause_add_resumed(&search, thread, group, &calls);
    }
    cause_finish(&search);
    timeline_finish(kept->detail);
    array_free(&calls);
}

static void examine(struct slow_report *report, bool on_publisher)
{
    const struct slow_frame *frame = &report->frame;
    slow_frame_leave_out_of_usual(frame);
    bystander_note_slow(&frame->ended);
    struct kept_frame *kept = heap_zeroed(1, sizeof *kept);
    if (!kept)
        return;
    kept->frame = *frame;
    /* The search starts from its own worst scope, which a sick thread's own usual would hide. */
    if (!frame->knows_usual && !frame->request) {
        slow_frame_find_usual(&kept->frame);
        kept->frame.knows_usual = false; /* the summary will know more frames */
    }
    kept->reason = off_cpu_reason(frame, on_publisher);
    kept->detail = summary_new();
    if (kept->detail && array_push(&kept->detail->slow_frames)) {
        look_at_threads(kept);
        add_notes_of_awaited(kept, &report->notes);
        add_notes(kept->detail, &report->notes);
        add_gauges(kept->detail, &report->gauges);
    } else {
        summary_free(kept->detail);
        kept->detail = NULL;
    }
    slow_log_add(&aggregate.slow, kept);
}

/* The queue is in no order. */
static void note_queued(void)
{
    for (unsigned slot = 0; slot < SLOW_QUEUE; slot++) {
        const struct slow_report *report = slow_queue_take(slot);
        if (report) {
            bystander_note_slow(&report->frame.ended);
            slow_queue_give(slot, true);
        }
    }
}

void slow_frames_examine(bool on_publisher, bool for_summary)
{
    note_queued();
    for (unsigned slot = 0; slot < SLOW_QUEUE; slot++) {
        struct slow_report *report = slow_queue_take(slot);
        if (!report)
            continue;
        settle(&report->frame, for_summary ? 2 : DETECTOR_WARM_UP);
        enum verdict verdict = report->frame.verdict;
        if (verdict == VERDICT_SLOW || verdict == VERDICT_WORST)
            examine(report, on_publisher);
        slow_queue_give(slot, verdict == VERDICT_UNJUDGED);
    }
}

static void regroup_others(struct kept_frame *kept, const struct group *dissolved)
{
    for (struct blame *blame = kept->others; blame < kept->others + kept->other_count; blame++) {
        const struct group *successor = blame->group == dissolved->index
                                            ? group_successor_of_path(dissolved, blame->path)
                                            : NULL;
        blame->group = successor ? successor->index : blame->group;
    }
}

void slow_frames_regroup(struct group *dissolved, bool left_no_pool)
{
    struct slow_log *log = &aggregate.slow;
    for (size_t at = log->count; at--;) {
        regroup_others(log->frames[at], dissolved);
        struct slow_frame *frame = &log->frames[at]->frame;
        struct group *group = frame->own_group == dissolved ? reader_group(frame->thread) : NULL;
        frame->own_group = group ? group : frame->own_group;
        if (!group || frame->request)
            continue;
        frame->group = group;
        if (frame->judged_by_group) {
            dissolved->judged_slow -= slow_frame_weight(&frame->ended, frame->verdict);
            slow_frame_withdraw(frame);
            judge_by_group(frame);
        }
        if (frame->verdict == VERDICT_USUAL)
            slow_log_drop(log, at);
        else
            slow_frame_leave_out_of_usual(frame);
    }
    if (left_no_pool)
        ATOMIC_ADD(slow_frame_count, -dissolved->judged_slow);
}

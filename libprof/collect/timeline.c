/* Draws up a slow frame's timeline. A long call is a bar. Short ones are known only by samples, so
 * a run of those is one bar, with their number. */
#include "libprof/collect/timeline.h"

#include <sys/param.h>

#define MIXED_NAME "(short calls)"

enum {
    MOST_LANES = 17,
    MOST_OWN_BARS = 64,
    MOST_OTHER_BARS = 24,
    LEAST_SAMPLES = 3, /* in a run */
    MOST_KINDS = 32,   /* of calls that are counted in one */
};

/* Cut to the frame. */
struct bar {
    const struct context *context; /* NULL for a mix */
    uint64_t start, end, count;
    unsigned depth; /* 1 at the top */
};

typedef ARRAY(struct bar) bars;

struct run {
    struct bar bar;
    unsigned level; /* of its latest sample */
    size_t samples, kind_count;
    struct kind {
        const struct context *context;
        size_t samples;
        uint32_t first_count, last_count;
    } kinds[MOST_KINDS];
};

static bool is_long(const struct seen_call *call, uint64_t least)
{
    const struct call_record *record = &call->record;
    return (call->still_open || record->state != CALL_OPEN) && record->depth <= CALL_MOST_DEPTH &&
           record->end - record->start >= MAX(least, call_period(record->level));
}

static bool is_within(const struct context *context, const struct context *outer)
{
    while (context && context != outer)
        context = context->caller;
    return context;
}

/* The outermost scope that most of the samples lie in, if it has enough of its own to be counted.
 */
static const struct kind *main_kind(const struct run *run)
{
    const struct kind *main = NULL, *end = run->kinds + run->kind_count;
    for (const struct kind *kind = run->kinds; kind < end; kind++) {
        size_t within = 0;
        for (const struct kind *other = run->kinds; other < end; other++)
            within += is_within(other->context, kind->context) ? other->samples : 0;
        if (8 * kind->samples >= run->samples && 3 * within >= 2 * run->samples &&
            (!main || is_within(main->context, kind->context)))
            main = kind;
    }
    return main;
}

static void end_run(struct run *run, bars *out)
{
    const struct kind *main = run->samples < LEAST_SAMPLES ? NULL : main_kind(run);
    run->bar.context = main ? main->context : NULL;
    for (const struct kind *kind = run->kinds; kind < run->kinds + run->kind_count; kind++)
        run->bar.count += !main || kind == main ? kind->last_count - kind->first_count : 0;
    if (run->samples >= LEAST_SAMPLES && run->bar.count)
        array_add(out, run->bar);
    run->samples = run->kind_count = 0;
}

static void add_sample(struct run *run, const struct seen_call *call)
{
    struct kind *kind = run->kinds;
    while (kind < run->kinds + run->kind_count && kind->context != call->context)
        kind++;
    run->samples++;
    if (kind == run->kinds + MOST_KINDS)
        return;
    if (kind == run->kinds + run->kind_count) {
        run->kind_count++;
        *kind = (struct kind){call->context, 0,
                              call->record.count - (call->record.state == CALL_ENDED), 0};
    }
    kind->samples++;
    kind->last_count = call->record.count;
}

/* The first `long_count` bars are the long calls. A run lies between two of their edges. */
static void add_runs(const struct ended_frame *frame, const seen_calls *calls, uint64_t least,
                     bars *out)
{
    static struct run run; /* not on the stack of a thread that reports */
    size_t long_count = out->count;
    ARRAY_FOR_EACH (call, calls) {
        const struct call_record *record = &call->record;
        if (record->end <= frame->start || record->end > frame->end || call->still_open ||
            is_long(call, least))
            continue;
        uint64_t edge = frame->start;
        unsigned around = 0;
        for (const struct bar *bar = out->items; bar < out->items + long_count; bar++) {
            uint64_t passed = bar->end < record->end ? bar->end : bar->start;
            edge = passed < record->end ? MAX(edge, passed) : edge;
            if (bar->start < record->end && bar->end >= record->end)
                around = MAX(around, bar->depth);
        }
        if (record->depth <= around)
            continue;
        uint64_t start = MAX(record->from < record->end ? record->from : record->start, edge);
        uint64_t gap = 3 * call_period(MAX(record->level, run.level)) + least / 2;
        if (run.samples && (edge >= run.bar.end || start > run.bar.end + gap))
            end_run(&run, out);
        if (!run.samples)
            run.bar = (struct bar){.start = MAX(start, run.bar.end), .depth = around + 1};
        run.bar.end = record->end;
        run.level = record->level;
        add_sample(&run, call);
    }
    end_run(&run, out);
    run.bar.end = 0;
}

/* False if there are more than `most`. */
static bool find_bars(const struct ended_frame *frame, const seen_calls *calls, uint64_t least,
                      size_t most, bars *out)
{
    out->count = 0;
    ARRAY_FOR_EACH (call, calls) {
        const struct call_record *record = &call->record;
        struct bar bar = {call->context, MAX(record->start, frame->start),
                          MIN(record->end, frame->end), 0, record->depth};
        if (bar.depth && bar.start < bar.end && is_long(call, least))
            array_add(out, bar);
    }
    if (out->count <= most)
        add_runs(frame, calls, least, out);
    return out->count <= most;
}

static bool stands_before(const struct summary_call *a, const struct summary_call *b)
{
    return a->start_ns != b->start_ns ? a->start_ns < b->start_ns : a->depth < b->depth;
}

uint32_t timeline_name_index(struct summary_detail *detail, const char *name)
{
    for (uint32_t i = 0; i < detail->names.count; i++)
        if (strcmp(detail->names.items[i], name) == 0)
            return i;
    return array_add(&detail->names, name) ? (uint32_t)detail->names.count - 1 : NO_INDEX;
}

static void add_call(struct summary_detail *detail, struct summary_lane *lane,
                     const struct bar *bar, uint64_t frame_start)
{
    struct summary_call call = {
        .name = timeline_name_index(detail, bar->context ? bar->context->path->text : MIXED_NAME),
        .depth = bar->depth - 1,
        .start_ns = clock_ns(bar->start - frame_start),
        .count = bar->count,
        .idle = bar->context && context_idle(bar->context),
    };
    call.length_ns = clock_ns(bar->end - frame_start) - call.start_ns;
    if (call.name != NO_INDEX)
        array_add(&lane->calls, call);
}

/* The longest work comes first, then the most. */
static uint64_t weight_of(const struct summary_lane *lane)
{
    uint64_t weight = 0;
    ARRAY_FOR_EACH (call, &lane->calls)
        weight += call->idle ? 0 : call->length_ns / 1000 * (call->length_ns / 1000) + 1;
    return weight;
}

static void drop_lightest_lane(struct summary_detail *detail)
{
    struct summary_lane *lanes = detail->lanes.items, *lightest = lanes + 1;
    for (struct summary_lane *lane = lightest; lane < lanes + detail->lanes.count; lane++)
        lightest = weight_of(lane) < weight_of(lightest) ? lane : lightest;
    array_free(&lightest->calls);
    *lightest = lanes[--detail->lanes.count];
}

void timeline_add_lane(struct summary *owner, const struct ended_frame *frame, const char *name,
                       uint32_t tid, const seen_calls *calls)
{
    struct summary_detail *detail = &owner->slow_frames.items->detail;
    bool own = !detail->lanes.count;
    bars found = {0};
    for (uint64_t least = call_period(0);
         !find_bars(frame, calls, least, own ? MOST_OWN_BARS : MOST_OTHER_BARS, &found) &&
         least < frame->length;)
        least *= 2;

    name = own || found.count ? summary_keep(owner, name) : NULL;
    struct summary_lane *lane = name ? array_push(&detail->lanes) : NULL;
    if (lane) {
        *lane = (struct summary_lane){.name = name, .tid = tid};
        ARRAY_FOR_EACH (bar, &found)
            add_call(detail, lane, bar, frame->start);
        ARRAY_SORT_FEW(&lane->calls, 0, stands_before);
    }
    if (detail->lanes.count > MOST_LANES)
        drop_lightest_lane(detail);
    array_free(&found);
}

static bool has_lower_id(const struct summary_lane *a, const struct summary_lane *b)
{
    return a->tid < b->tid;
}

void timeline_finish(struct summary *owner)
{
    struct summary_detail *detail = &owner->slow_frames.items->detail, all = *detail;
    ARRAY_SORT_FEW(&detail->lanes, 1, has_lower_id);
    memset(&detail->names, 0, sizeof detail->names);
    ARRAY_FOR_EACH (lane, &detail->lanes) {
        bool named = true;
        ARRAY_FOR_EACH (call, &lane->calls) {
            call->name = timeline_name_index(detail, all.names.items[call->name]);
            named &= call->name != NO_INDEX;
        }
        lane->calls.count = named ? lane->calls.count : 0;
    }
    array_free(&all.names);
}

/* What a thread that marks frames keeps about them. Times are in ticks. */
#pragma once

#include "libprof/measure/context.h"
#include "libprof/measure/cpu_meter.h"
#include "libprof/measure/slow_detector.h"
#include "libprof/measure/slow_log.h"

struct frame_totals {
    uint64_t count, length, work, min_work, max_work;
};

struct tag_totals {
    uint64_t frames, work, max_work;
};

struct loop {
    /* Odd while a mark is being made, so that the collector can tell when what it read of the
     * contexts and of the frames belongs together. */
    uint64_t sequence;
    bool in_frame;
    uint64_t frame_start;
    uint64_t first_mark; /* profile time */

    /* The contexts that are open, or ran in this frame or the one before. The others have their
     * gates shut, so that the library sees their next call and lists them. */
    struct context *listed;

    /* A context's usual cost is its usual_self over usual_frames. Both are halved with each era,
     * a context when it is next looked at. Frames that stand out are in neither. */
    uint64_t era, usual_frames;
    struct slow_detector detector;

    struct cpu_meter cpu;
    uint64_t tag_version;
    struct tag_set tags;
    unsigned marks_refused;

    struct frame_totals totals;
    struct tag_totals by_tag[TAG_SLOTS];
    struct buckets *buckets;

    /* What the collector has already taken. Only it uses this. */
    struct loop_taken {
        struct frame_totals totals;
        struct tag_totals by_tag[TAG_SLOTS];
        struct buckets *buckets;
        uint64_t slow_sequence;
    } taken;

    struct slow_log slow;
    uint64_t slow_sequence; /* odd while the collector's copy is being written */
    uint64_t slow_copy[sizeof(struct slow_log) / sizeof(uint64_t)];
};

static inline void loop_list(struct loop *loop, struct context *context)
{
    if (context->listed)
        return;
    context->listed = true;
    context->next_listed = loop->listed;
    PROF_BARRIER_(); /* wherever a signal handler jumps out, the list has no cycle */
    loop->listed = context;
}

static inline uint64_t loop_usual_self(const struct loop *loop, const struct context *context)
{
    uint64_t eras = loop->era - context->era;
    return eras < 64 ? context->usual_self >> eras : 0;
}

/* What a thread that marks frames keeps about them. Times are in ticks. */
#pragma once

#include "libprof/measure/context.h"
#include "libprof/measure/cpu_meter.h"
#include "libprof/measure/slow_detector.h"
#include "libprof/measure/slow_log.h"

struct frame_totals {
    uint64_t count; /* released after the rest */
    uint64_t length, work, min_work, max_work;
};

struct tag_totals {
    uint64_t frames, work, max_work;
};

/* All that every mark touches stands first. */
struct loop {
    /* A sequence lock: odd while a mark is being made, so that the collector can tell when what it
     * read of the contexts and of the frames belongs together. */
    uint64_t sequence;
    uint64_t frame_start;
    bool in_frame;
    unsigned marks_refused;

    /* A context's usual cost is its usual_self over usual_frames. Both are halved with each era,
     * a context when it is next looked at. Frames that stand out are in neither. */
    uint32_t era, usual_frames;

    struct frame_totals totals;
    struct buckets *buckets;
    struct cpu_meter cpu;
    uint64_t tag_version;
    struct tag_set tags;
    struct slow_detector detector;

    uint64_t first_mark; /* profile time */
    struct tag_totals by_tag[TAG_SLOTS];
    struct slow_log slow;
    uint64_t slow_sequence; /* a sequence lock over the collector's copy of that */
    uint64_t slow_copy[sizeof(struct slow_log) / sizeof(uint64_t)];
};

static inline uint64_t loop_usual_self(const struct loop *loop, const struct context *context)
{
    uint32_t eras = loop->era - context->era;
    return eras < 64 ? context->usual_self >> eras : 0;
}

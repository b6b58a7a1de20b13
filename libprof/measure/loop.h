/* What a thread keeps about its frames, or about its requests: a loop of either. Times are in
 * ticks.
 */
#pragma once

#include "libprof/measure/context.h"
#include "libprof/measure/cpu_meter.h"
#include "libprof/measure/handover.h"
#include "libprof/measure/pace.h"
#include "libprof/measure/tag.h"
#include "protocol/histogram.h"

enum {
    LOOP_PLACES = 4
};

struct frame_totals {
    uint64_t count; /* released after the rest */
    uint64_t length, work, min_work, max_work, max_length;
    uint64_t paced; /* how many */
};

struct tag_totals {
    uint64_t frames, work, max_work;
};

/* One frame. */
struct single {
    uint32_t codes;  /* of its length and its work, by single_code */
    uint32_t end_us; /* profile time; it wraps */
};

/* All that every end touches stands first. */
struct loop {
    /* A sequence lock: odd while a frame is being ended, so that the collector can tell when what
     * it read of the contexts and of the frames belongs together. */
    uint64_t sequence;
    uint64_t last_end; /* profile time; at first, first_start */
    struct frame_totals totals;
    struct buckets *work_buckets, *length_buckets;
    struct cpu_meter cpu;
    uint64_t usual_work; /* of requests alone: what was usual for each one's path, summed */

    /* Of frames alone. */
    bool in_frame;
    bool is_named;           /* by its series, as Tracy's lesser frames are */
    const void *series;      /* whose marks count: NULL for prof_frame's; see frame.c */
    struct place *fibers_at; /* where its latest mark counted for a fiber too; or NULL */
    const void *own_address; /* of its latest mark in no fiber; or NULL */
    uint64_t gap;            /* before the open frame, if that is a discontinuous one */
    uint64_t slow_work;      /* of the slow requests in the frame that began at `slow_since` */
    uint64_t slow_since;
    unsigned marks_refused;
    uint32_t usual_frames; /* those that did not stand out; it wraps */
    uint64_t tag_version;
    struct tag_set tags;
    struct pace pace;
    struct handover handover;
    uint64_t
        pool_limit; /* the collector's: more work is slow beside the other threads'. 0 if none */
    const void *places[LOOP_PLACES]; /* the first few in the code that have ended a frame */

    uint64_t first_start;               /* profile time */
    struct single latest[SINGLES_MOST]; /* by their number */
    struct tag_totals by_tag[TAG_SLOTS];
};

enum verdict {
    VERDICT_USUAL,
    VERDICT_WORST,    /* not slow, but the worst so far */
    VERDICT_UNJUDGED, /* its thread cannot tell: the collector compares it with the loop's others
                       */
    VERDICT_SLOW,
};

struct judgement {
    enum verdict verdict;
    bool by_length, warming_up;
    enum detector_verdict by_work;
};

/* NULL if there is no memory. The first frame starts at this profile time. */
struct loop *loop_new(struct context_tree *tree, uint64_t start);

/* For a frame, before it is added: notes it among the latest, fills in what is usual, and has
 * `pace` learn from it. `tree` is as for pace_is_too_long. */
struct judgement loop_judge(struct loop *loop, struct pace *pace, const struct context_tree *tree,
                            struct ended_frame *frame);

void loop_add(struct loop *loop, const struct ended_frame *frame, const struct tag_set *tags,
              struct arena *arena);

/* These add to the tags what one context has done in the open unit, or each. */
void loop_add_part_to_tags(struct context_tree *tree, struct context *context, enum unit_kind unit,
                           const struct tag_set *tags);
void loop_add_parts_to_tags(struct context_tree *tree, enum unit_kind unit,
                            const struct tag_set *tags);

/* The pace of a thread's frames: what is usual, whether it is held steady, and whether the loop
 * moves between threads. Times are in ticks. */
#pragma once

#include "libprof/measure/cpu_meter.h"
#include "libprof/measure/place.h"
#include "libprof/measure/slow_detector.h"

/* A zeroed one has seen no frame. */
struct pace {
    struct slow_detector work, length;
    unsigned steadiness; /* goes up with each frame of the usual length, and down with any other */
    bool waits_for_work;

    struct place *place;           /* of the latest mark; NULL if there are too many */
    const struct symbol *heaviest; /* the path with the most work in some frame */
    uint64_t least_scoped;         /* work in scopes, in any frame that was looked at */
    bool waits_in_scope;           /* for its turn */
};

/* Notes a mark at this place in the code. If the loop has moved between threads, it takes out of
 * the frame the time that it was elsewhere, and returns how much of that was outside every scope.
 * The frame's length is 0 at a first mark. */
uint64_t pace_mark(struct pace *pace, struct place *place, const struct context_tree *tree,
                   struct ended_frame *frame);

/* The profile time of the mark before one here, if the loop moves between threads, marks after its
 * work, and runs what this thread has. Otherwise 0. */
uint64_t pace_mark_before(struct place *place, const struct context_tree *tree);

/* For the collector: whether another thread has taken the loop over since this profile time. */
bool pace_has_moved_on(const struct pace *pace, uint64_t since);

/* For the collector: whether the loop moves between this thread and others. */
bool pace_moves(const struct pace *pace);

/* Learns from the frame's length, and says whether a loop that is paced has let it run far over.
 * `tree` is NULL if its open frame is not this one. */
bool pace_is_too_long(struct pace *pace, const struct context_tree *tree,
                      const struct ended_frame *frame);

bool pace_is_steady(const struct pace *pace);

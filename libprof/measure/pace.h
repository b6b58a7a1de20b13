/* The pace of a thread's frames: what is usual, and whether it is held steady. Times are in ticks.
 */
#pragma once

#include "libprof/measure/cpu_meter.h"
#include "libprof/measure/slow_detector.h"

/* A zeroed one has seen no frame. */
struct pace {
    struct slow_detector work, length;
    unsigned steadiness; /* goes up with each frame of the usual length, and down with any other */
    bool waits_for_work;
    uint64_t held;     /* the length that it last kept to for long, with time to spare; or 0 */
    uint64_t held_for; /* frames more: twice as many as kept to it, so a menu's is soon forgotten */
};

/* The open frame's time in idle scopes that are named as a wait for work. Under a steady stream of
 * work, only its name tells an event loop's wait from a vsync. */
uint64_t pace_waited_for_work(const struct context_tree *tree);

/* Learns from the frame's length, and says whether a loop that is paced has let it run far over.
 * `tree` is NULL if its open frame is not this one. */
bool pace_is_too_long(struct pace *pace, const struct context_tree *tree,
                      const struct ended_frame *frame);

bool pace_is_steady(const struct pace *pace);

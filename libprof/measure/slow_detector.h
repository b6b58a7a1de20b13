/* Tells a slow frame from a usual one, whatever the program's pace. Times are in ticks. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
    DETECTOR_WARM_UP = 5, /* frames that are not judged */
    DETECTOR_STREAK = 8,  /* this many slow frames in a row are the new usual */
    DETECTOR_WEIGHT = 32,
};

/* A zeroed one has seen no frame. */
struct slow_detector {
    bool settled;
    unsigned streak;
    uint64_t streak_work[DETECTOR_STREAK];
    int64_t mean_sum, deviation_sum; /* moving averages, times their weight */
};

enum detector_verdict {
    DETECTOR_USUAL,
    DETECTOR_SLOW,
    DETECTOR_CHANGED, /* slow, and the last that will be called so at this load */
};

/* Judges a frame and learns from it. No frame is slow by less than `least_excess`. */
enum detector_verdict detector_judge(struct slow_detector *detector, uint64_t work,
                                     uint64_t least_excess);

/* Learns alone. A streak changes nothing, as its frames may have run side by side. */
void detector_learn(struct slow_detector *detector, uint64_t work, uint64_t least_excess);

/* The most that is not slow. During the warm-up, this and the usual go by the median so far. */
uint64_t detector_limit(const struct slow_detector *detector, uint64_t least_excess);

uint64_t detector_usual(const struct slow_detector *detector);

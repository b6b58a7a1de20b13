/* Tells a slow frame from a usual one, whatever the program's pace. Times are in ticks. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
    PACE_WARM_UP = 5, /* frames that are not judged */
    PACE_STREAK = 8,  /* this many slow frames in a row are the new usual */
};

/* A zeroed one has seen no frame. */
struct pace {
    bool settled;
    unsigned streak;
    uint64_t streak_work[PACE_STREAK];
    int64_t mean_sum, deviation_sum; /* moving averages, times their weight */
};

enum pace_verdict {
    PACE_USUAL,
    PACE_SLOW,
    PACE_CHANGED, /* slow, and the last that will be called so at this load */
};

/* Judges a frame and learns from it. No frame is slow by less than `least_excess`. */
enum pace_verdict pace_judge(struct pace *pace, uint64_t work, uint64_t least_excess);

uint64_t pace_usual(const struct pace *pace);

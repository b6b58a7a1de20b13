/* Finds the points where a series of costs steps to a new level, one sample at a time. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define SHIFT_LEAST_RATIO 1.1 /* of the two levels */

enum {
    SHIFT_WINDOW = 96,
    SHIFT_CONFIRM = 24, /* samples for which a new level must hold */
    SHIFT_LEAST = 10,   /* samples that make a level at either end of the series */
};

/* A mark is a number, such as a time, that the caller gives each sample to identify it. */
struct shift {
    uint64_t first, at, last; /* the old level held from `first`, the new from `at` to `last` */
    unsigned before_count, after_count;
    double before_ms, after_ms;
};

/* The latest samples since the last shift. A zeroed one is ready for use. There is one for each
 * scope at each scale, so it holds nothing that can be worked out again. */
struct shift_finder {
    struct finder_sample {
        float log;
        uint32_t gap; /* its mark less the one before */
    } * samples;
    uint8_t count, capacity;
    bool has_dropped;
    float dropped_logs[2]; /* of the samples before the first, for its median */
    uint64_t last_mark;
};

/* Takes the next sample. True if that confirms a shift. Marks must not fall, and one that rises by
 * 2^32 or more starts the series afresh. */
bool shift_finder_add(struct shift_finder *finder, double ms, uint64_t mark, struct shift *shift);

/* Ends the series. True if it holds a shift too recent to have been confirmed. */
bool shift_finder_end(struct shift_finder *finder, struct shift *shift);

/* Of the samples that it holds; NaN without any. */
double shift_finder_mean_ms(const struct shift_finder *finder);

struct shift_finder shift_finder_copy(const struct shift_finder *finder);

/* One with the same marks, in which every sample is zero. */
struct shift_finder shift_finder_copy_as_zeros(const struct shift_finder *finder);

void shift_finder_free(struct shift_finder *finder);

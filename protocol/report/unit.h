/* Numbers as users read them: in ASCII and with a point, whatever the locale.
 *
 * Every time has three significant digits and its own unit: "932 ns", "2.10 us", "25.7 s". One that
 * comes from a histogram is good to 6%, and so has two. A table's cell leaves out the space. */
#pragma once

#include "protocol/containers/text.h"

enum unit {
    UNIT_NONE,
    UNIT_COUNT,
    UNIT_MS,
    UNIT_ROUGH_MS, /* from a histogram */
    UNIT_PERCENT,
    UNIT_FPS,
    UNIT_FACTOR,
};

enum {
    UNIT_MAX_WIDTH = 8,
    TIME_DIGITS = 3,
    ROUGH_DIGITS = 2,
};

static inline bool unit_is_time(enum unit unit)
{
    return unit == UNIT_MS || unit == UNIT_ROUGH_MS;
}

/* A value in at most UNIT_MAX_WIDTH characters, never cut: what is too large takes a suffix, as
 * in "12.3M". Nothing for NaN. */
void unit_write(enum unit unit, double value, struct text *out);

/* A length of time for a sentence: "850 us", "88.7 ms", "3.10 s", "4m05s", "3d04h". */
void duration_write(double ms, struct text *out);

/* The same for a time from a histogram. `most_ms` is the maximum shown beside it, or NaN. */
void percentile_write(double ms, double most_ms, struct text *out);

/* ROUGH_DIGITS, unless that would round a time past the exact extremes that are shown beside it. */
int rough_digits(double ms, double least_ms, double most_ms);

/* What those are made of. `ms` is at least 0, and `gap` goes before the unit. */
void time_write(double ms, int digits, const char *gap, struct text *out);

/* As printf's "%.*f%s", with up to 15 decimals, but many times as fast. */
void decimal_write(double value, int decimals, const char *suffix, struct text *out);

/* As printf's "%.*g", with up to 11 digits, or with up to 15 for a whole number. */
void significant_write(double value, int digits, struct text *out);

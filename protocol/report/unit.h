/* Numbers as users read them: in ASCII and with a point, whatever the locale. */
#pragma once

#include "protocol/containers/text.h"

enum unit {
    UNIT_NONE,
    UNIT_COUNT,
    UNIT_MS,
    UNIT_PERCENT,
    UNIT_FPS,
    UNIT_FACTOR,
};

enum {
    UNIT_MAX_WIDTH = 8
};

/* A value in at most UNIT_MAX_WIDTH characters, never cut: what is too large takes a suffix, as
 * in "12.3M", or "4521s" in a column of milliseconds. Nothing for NaN. */
void unit_write(enum unit unit, double value, struct text *out);

/* A length of time for a sentence: "850 us", "88.7 ms", "3.1 s", "4m", "2h05m", "3d04h". */
void duration_write(double ms, struct text *out);

/* As printf's "%.*f%s", with up to 15 decimals, but many times as fast. */
void decimal_write(double value, int decimals, const char *suffix, struct text *out);

/* As printf's "%.*g", with up to 11 digits, or with up to 15 for a whole number. */
void significant_write(double value, int digits, struct text *out);

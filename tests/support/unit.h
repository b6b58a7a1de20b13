/* cmocka, after the headers that it needs, and an assertion for figures. */
#pragma once

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

/* Unlike assert_float_equal, this keeps double precision and fails on NaN. */
#define assert_near(actual, expected, tolerance)                             \
    do {                                                                     \
        double actual_ = (double)(actual), expected_ = (double)(expected);   \
        if (!(fabs(actual_ - expected_) <= (tolerance)))                     \
            fail_msg("%s is %.12g, not %.12g", #actual, actual_, expected_); \
    } while (0)

#define assert_contains(haystack, needle)                                            \
    do {                                                                             \
        const char *haystack_ = (haystack);                                          \
        if (!haystack_ || !strstr(haystack_, (needle)))                              \
            fail_msg("no \"%s\" in:\n%s", (needle), haystack_ ? haystack_ : "NULL"); \
    } while (0)

/* array_push, for tests, which have no answer to running out of memory. */
#define pushed(array)                          \
    __extension__({                            \
        __auto_type item_ = array_push(array); \
        if (!item_)                            \
            abort();                           \
        item_;                                 \
    })

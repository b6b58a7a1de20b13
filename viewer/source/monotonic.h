/* The clock of every time that profview keeps for itself. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <time.h>

#define MS_IN_NS(ms) (UINT64_C(1000000) * (ms))

static inline uint64_t monotonic_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

static inline bool monotonic_elapsed(int span_ms, uint64_t since_ns)
{
    return monotonic_ns() >= since_ns + MS_IN_NS(span_ms);
}

/* For work that is done once in each period: true, and noted as done, if it is due. */
static inline bool monotonic_due(int period_ms, uint64_t *done_ns)
{
    bool due = monotonic_elapsed(period_ms, *done_ns);
    if (due)
        *done_ns = monotonic_ns();
    return due;
}

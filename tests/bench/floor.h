/* Times work against the floor: two bare readings of the counter, which no profiler can beat. */
#pragma once

#include "tests/support/bench.h"

#include <prof.h>

enum {
    BATCH = 1280, /* scopes: some 30 microseconds, so that few batches are interrupted */
    ROUNDS = 4001,
};

#define BATCH_FUNCTION __attribute__((noinline, aligned(64))) static void

static inline uint64_t floor_read(void)
{
#if defined __x86_64__ || defined __aarch64__
    return prof_counter_();
#else
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
#endif
}

BATCH_FUNCTION floor_batch(void)
{
    for (int i = 0; i < BATCH; i++) {
        __asm__ volatile("" ::"r"(floor_read()));
        __asm__ volatile("" ::"r"(floor_read()));
    }
}

static inline double floor_time(void (*batch)(void))
{
    uint64_t start = floor_read();
    batch();
    return (double)(floor_read() - start);
}

/* The median, over rounds, of a batch's time over that of the floor just before it. If there is a
 * `baseline`, its time in the same round is taken off. */
static inline double floor_ratio(void (*batch)(void), void (*baseline)(void), size_t rounds)
{
    double ratios[ROUNDS];
    for (size_t round = 0; round < rounds; round++) {
        double floor = floor_time(floor_batch);
        ratios[round] = (floor_time(batch) - (baseline ? floor_time(baseline) : 0)) / floor;
    }
    return bench_median(ratios, rounds);
}

BATCH_FUNCTION scope_alone_batch(void)
{
    for (int i = 0; i < BATCH; i++) {
        PROF_SCOPE("/Alone");
    }
}

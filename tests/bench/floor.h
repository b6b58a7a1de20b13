/* Times work against the floor: two bare readings of the counter, which no profiler can beat. */
#pragma once

#include "libprof/base/clock_source.h"
#include "tests/support/bench.h"

#include <prof.h>
#include <pthread.h>

enum {
    BATCH = 1280, /* scopes: some 30 microseconds, so that few batches are interrupted */
    ROUNDS = 4001,
};

#define BATCH_FUNCTION __attribute__((noinline, aligned(64))) static void

BATCH_FUNCTION floor_batch(void)
{
    for (int i = 0; i < BATCH; i++) {
        __asm__ volatile("" ::"r"(clock_counter()));
        __asm__ volatile("" ::"r"(clock_counter()));
    }
}

static inline double floor_time(void (*batch)(void))
{
    uint64_t start = clock_counter();
    batch();
    return (double)(clock_counter() - start);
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

struct floor_pair {
    void (*batch)(void);
    size_t rounds;
    pthread_barrier_t start;
    double other_ratio;
};

static inline void *floor_run_other(void *argument)
{
    struct floor_pair *pair = (struct floor_pair *)argument;
    pthread_barrier_wait(&pair->start);
    pair->other_ratio = floor_ratio(pair->batch, NULL, pair->rounds);
    return NULL;
}

/* The mean of floor_ratio on two threads that run the batch at once. */
static inline double floor_ratio_of_two(void (*batch)(void), size_t rounds)
{
    struct floor_pair pair = {.batch = batch, .rounds = rounds};
    pthread_t other;
    pthread_barrier_init(&pair.start, NULL, 2);
    pthread_create(&other, NULL, floor_run_other, &pair);
    pthread_barrier_wait(&pair.start);
    double ratio = floor_ratio(batch, NULL, rounds);
    pthread_join(other, NULL);
    return (ratio + pair.other_ratio) / 2;
}

BATCH_FUNCTION scope_alone_batch(void)
{
    for (int i = 0; i < BATCH; i++) {
        PROF_SCOPE("/Alone");
    }
}

/* A frame as a game has them: 500 small functions, each called once, in an order unlike their order
 * in memory, after the game's own work has pushed them out of the caches. For C and C++. */
#pragma once

#include "tests/bench/floor.h"
#include "tests/support/random.h"

#include <stdlib.h>
#include <unistd.h>

enum {
    SITES = 500,
    MOST_WALK_MB = 128,
    MOST_FRAMES = 1001,
};

#define TEN_OF(each, n)                                                                     \
    each(n##0) each(n##1) each(n##2) each(n##3) each(n##4) each(n##5) each(n##6) each(n##7) \
        each(n##8) each(n##9)
#define HUNDRED_OF(each, n) \
    TEN_OF(each, n##0)      \
    TEN_OF(each, n##1)      \
    TEN_OF(each, n##2)      \
    TEN_OF(each, n##3)      \
    TEN_OF(each, n##4)      \
    TEN_OF(each, n##5) TEN_OF(each, n##6) TEN_OF(each, n##7) TEN_OF(each, n##8) TEN_OF(each, n##9)
#define EVERY_SITE(each) \
    HUNDRED_OF(each, 1)  \
    HUNDRED_OF(each, 2) HUNDRED_OF(each, 3) HUNDRED_OF(each, 4) HUNDRED_OF(each, 5)

/* The work differs from one to the next, so that the compiler merges none. */
#define SITE_FUNCTION(name, n, before, after)        \
    __attribute__((noinline)) static void name(void) \
    {                                                \
        before;                                      \
        __asm__ volatile("" ::"r"(n));               \
        after;                                       \
    }

#define READ_COUNTER __asm__ volatile("" ::"r"(clock_counter()))
#define BARE_FUNCTION(n) SITE_FUNCTION(bare_##n, n, (void)0, (void)0)
#define READS_FUNCTION(n) SITE_FUNCTION(reads_##n, n, READ_COUNTER, READ_COUNTER)
#define SCOPE_FUNCTION(n) SITE_FUNCTION(scope_##n, n, PROF_SCOPE("/Frame/" #n), (void)0)
#define BARE_NAME(n) bare_##n,
#define READS_NAME(n) reads_##n,
#define SCOPE_NAME(n) scope_##n,

EVERY_SITE(BARE_FUNCTION)
EVERY_SITE(READS_FUNCTION)
EVERY_SITE(SCOPE_FUNCTION)

struct frame_code {
    void (*mark)(void);
    void (*functions[SITES])(void);
    double ticks[MOST_FRAMES];
};

static void no_mark(void)
{
}

static struct frame_code bare_frame = {no_mark, {EVERY_SITE(BARE_NAME)}, {0}};
static struct frame_code reads_frame = {no_mark, {EVERY_SITE(READS_NAME)}, {0}};
static struct frame_code scopes_frame = {prof_frame, {EVERY_SITE(SCOPE_NAME)}, {0}};

static unsigned short frame_order[SITES];

static inline void frame_shuffle(void)
{
    static uint64_t seed = 1;
    for (int i = 0; i < SITES; i++) {
        uint64_t other = random_below(&seed, (uint64_t)i + 1);
        frame_order[i] = frame_order[other];
        frame_order[other] = (unsigned short)i;
    }
}

static inline void frame_walk(size_t megabytes)
{
    static char memory[MOST_WALK_MB << 20];
    for (size_t i = 0; i < megabytes << 20; i += 64)
        ((volatile char *)memory)[i] = (char)(memory[i] + 1);
}

static inline void frame_run(struct frame_code *code, size_t frame, size_t walk_mb)
{
    frame_walk(walk_mb);
    clock_wait_for_instructions();
    uint64_t start = clock_counter();
    for (int i = 0; i < SITES; i++)
        code->functions[frame_order[i]]();
    code->mark();
    clock_wait_for_instructions();
    code->ticks[frame] = (double)(clock_counter() - start);
}

/* The mean, as rare slow frames are part of the cost; but without the slowest twentieth, which the
 * machine has interrupted. */
static inline double frame_mean_ticks(struct frame_code *code, size_t frames)
{
    bench_median(code->ticks, frames);
    size_t kept = frames - frames / 20;
    double sum = 0;
    for (size_t i = 0; i < kept; i++)
        sum += code->ticks[i];
    return sum / (double)kept;
}

static inline double counter_ticks_per_ns(void)
{
    double start = bench_seconds(CLOCK_MONOTONIC);
    uint64_t ticks = clock_counter();
    usleep(50000);
    return (double)(clock_counter() - ticks) / (bench_seconds(CLOCK_MONOTONIC) - start) / 1e9;
}

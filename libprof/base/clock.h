/* Time as scopes measure it. Ticks come from the CPU's counter, or are nanoseconds of the monotonic
 * clock. Profile time is ticks less an offset: it stands still while the profiler is paused, and
 * goes on smoothly when the counter jumps. Nothing here touches the floating-point flags. */
#pragma once

#include "libprof/base/clock_source.h"
#include "protocol/histogram.h"

enum {
    CLOCK_SCALE_BITS = 12
};

/* Fixed by clock_start. */
extern struct clock_facts {
    const char *name;
    bool is_counter;
    uint64_t scale;        /* to 1/4096 ns, within 0.5%: for choosing a histogram's bucket only */
    uint64_t ticks_per_ms; /* likewise rough */
    uint64_t max_gap;      /* after a longer silence, a thread checks that it has not jumped */
} clock_facts;

/* Takes some tens of microseconds. */
void clock_start(bool may_use_counter);

static inline uint64_t clock_ticks(void)
{
    return clock_facts.is_counter ? clock_counter() : clock_monotonic_ns();
}

/* The same, after all that comes before has been carried out, and before anything that follows. */
uint64_t clock_ticks_in_order(void);

/* The histogram's bucket for a duration in ticks times the scale: its octave, and the three bits
 * after its first. */
static inline unsigned clock_bucket_of_scaled(uint64_t scaled)
{
    scaled = scaled > 1 << CLOCK_SCALE_BITS ? scaled : 1 << CLOCK_SCALE_BITS;
    unsigned octave = 63 ^ (unsigned)__builtin_clzll(scaled);
    return HISTOGRAM_STEPS * (octave - CLOCK_SCALE_BITS - 1) +
           (unsigned)(scaled >> (octave - HISTOGRAM_STEP_BITS));
}

static inline unsigned clock_bucket(uint64_t ticks)
{
    uint64_t scaled;
    return clock_bucket_of_scaled(
        __builtin_mul_overflow(ticks, clock_facts.scale, &scaled) ? UINT64_MAX : scaled);
}

/* The fewest ticks that fall in this bucket. */
static inline uint64_t clock_bucket_floor(unsigned bucket)
{
    uint64_t steps = HISTOGRAM_STEPS + bucket % HISTOGRAM_STEPS;
    uint64_t scaled = steps << (bucket / HISTOGRAM_STEPS + CLOCK_SCALE_BITS - HISTOGRAM_STEP_BITS);
    return bucket ? (scaled + clock_facts.scale - 1) / clock_facts.scale : 0;
}

/* Reads the ticks and the offset, checking the counter against the monotonic clock. */
struct clock_reading {
    uint64_t ticks, offset;
};

struct clock_reading clock_read(void);

static inline uint64_t clock_profile_time(void)
{
    struct clock_reading now = clock_read();
    return now.ticks - now.offset;
}

/* The difference, or 0 if it is negative. It is right across a wrap of the counter. */
static inline uint64_t saturating_sub(uint64_t to, uint64_t from)
{
    return (int64_t)(to - from) > 0 ? to - from : 0;
}

static inline uint64_t distance(uint64_t a, uint64_t b)
{
    return a < b ? b - a : a - b;
}

/* Converts a length of time. */
uint64_t clock_ns(uint64_t ticks);
uint64_t clock_ticks_in(double ns);

/* Improves the rate that clock_ns uses. One thread at a time. */
void clock_tune(void);

void clock_set_paused(bool paused);
bool clock_is_paused(void);

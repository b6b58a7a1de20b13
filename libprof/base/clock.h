/* Time as scopes measure it. Ticks come from the CPU's counter, or are nanoseconds of the monotonic
 * clock. Profile time is ticks less an offset: it stands still while the profiler is paused, and
 * goes on smoothly when the counter jumps. Nothing here touches the floating-point flags. */
#pragma once

#include "libprof/base/clock_source.h"
#include "libprof/prof.h"

#define NS_PER_MS 1000000ULL

enum {
    CLOCK_SCALE_BITS = 12
};

/* Fixed by clock_start. */
extern struct clock_facts {
    const char *name;
    bool is_counter;
    uint64_t scale;        /* to 1/4096 ns, within 0.5%: for choosing a histogram's bucket only */
    uint64_t ticks_per_ms; /* likewise rough */
    uint64_t read_ps;      /* what one reading costs */
} clock_facts;

/* Takes some tens of microseconds. */
void clock_start(bool may_use_counter);

static inline uint64_t clock_ticks(void)
{
#if defined __x86_64__ || defined __aarch64__
    if (clock_facts.is_counter)
        return prof_counter_();
#endif
    return clock_monotonic_ns();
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

/* Converts a length of time. */
uint64_t clock_ns(uint64_t ticks);

/* Improves the rate that clock_ns uses. One thread at a time. */
void clock_tune(void);

void clock_set_paused(bool paused);
bool clock_is_paused(void);

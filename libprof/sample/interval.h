/* What a thread has done between two looks, and what follows from that. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct interval {
    uint64_t elapsed_ns, ran_ns, delay_ns;
    uint64_t turns;    /* on a core, that it has begun */
    bool ends_waiting; /* for one */
};

/* When a thread that runs now last woke, in the clock of `now_ns`; 0 if it has not slept. */
uint64_t interval_wake_time(const struct interval *interval, bool was_blocked, uint64_t now_ns);

/* Whether the look that ends it, having found the thread runnable, gets as its weight this much CPU
 * time, which no earlier look has taken. */
bool interval_takes_running_time(const struct interval *interval, uint64_t running_ns);

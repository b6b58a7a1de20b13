/* Computing for a known time, however busy the machine is.
 *
 * It does not read the thread's CPU clock. That call lets the scheduler end the thread's turn
 * between two ticks, and on a crowded core no tick may then find it running, to sample it. */
#pragma once

#include <time.h>

/* For a function that must show in the samples under its own name. */
#define NAMED __attribute__((noinline))

/* The time since `*last_ns`, but little of a gap in which the thread has lost its core. */
static inline long computed_ns_since(long *last_ns)
{
    const long most_ns = 100000;
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    long now_ns = now.tv_sec * 1000000000 + now.tv_nsec, ns = *last_ns ? now_ns - *last_ns : 0;
    *last_ns = now_ns;
    return ns < most_ns ? ns : most_ns;
}

/* A macro, so that the time is its user's own. */
#define COMPUTE_US(us)                                                                    \
    for (long left_ = 1000L * (us), last_ = 0; (left_ -= computed_ns_since(&last_)) > 0;) \
        for (int turn_ = 0; turn_ < 40000; turn_++)                                       \
    __asm__ volatile("")

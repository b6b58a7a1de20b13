/* Computing for a known time, however busy the machine is. */
#pragma once

#include <time.h>

static inline long thread_cpu_us(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

/* A macro, so that the time is its user's own. */
#define COMPUTE_US(us)                                                    \
    for (long until_ = thread_cpu_us() + (us); thread_cpu_us() < until_;) \
        for (int turn_ = 0; turn_ < 40000; turn_++)                       \
    __asm__ volatile("")

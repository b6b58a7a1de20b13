/* A timer on a thread's CPU time that is independent of the kernel's tick, where the system allows
 * perf_event_open. It is silent whenever it runs out inside the kernel, so it interrupts no system
 * call either; but it misses that time. For the sampler's thread. */
#pragma once

#include <stdint.h>

enum {
    PERF_FILES = 768 /* its descriptors are below this */
};

/* Returns its descriptor, which the signal has in si_fd, and which ends it when closed. Or -1. */
int perf_timer_start(uint32_t tid, int signal, uint64_t period_ns);

/* The machine's clocks. The tests link a fake in place of clock_source.c. */
#pragma once

#include <stdint.h>

/* The name of the CPU's counter if it is steady enough to time scopes with; else NULL. */
const char *clock_steady_counter(void);

uint64_t clock_monotonic_ns(void);
uint64_t clock_thread_cpu_ns(void);
uint64_t clock_unix_ms(void);

/* The machine's clocks. The tests link a fake in place of clock_source.c. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <time.h>

#define NS_PER_MS 1000000ULL
#define NS_PER_S (1000 * NS_PER_MS)

#ifdef PROF_FAKE_CLOCK_
uint64_t clock_counter(void);
void clock_wait_for_instructions(void);
#elif defined __x86_64__
#define clock_counter __builtin_ia32_rdtsc
#define clock_wait_for_instructions() __asm__ volatile("lfence" ::: "memory")
#else
static inline uint64_t clock_counter(void)
{
    uint64_t ticks;
    __asm__ volatile("mrs %0, cntvct_el0" : "=r"(ticks));
    return ticks;
}
#define clock_wait_for_instructions() __asm__ volatile("dsb ld; isb" ::: "memory")
#endif

/* The name of the CPU's counter if it is steady enough to time scopes with; else NULL. */
const char *clock_steady_counter(void);

uint64_t clock_monotonic_ns(void);
uint64_t clock_thread_cpu_ns(void);
uint64_t clock_unix_ms(void);

/* What has kept the calling thread from computing so far. */
struct interruptions {
    uint64_t sleeps, preemptions, minor_faults, major_faults;
    uint64_t kernel_ns; /* its CPU time there, which is only good to a timer tick */
};

struct interruptions clock_thread_interruptions(void);

/* How long one of our process's threads has waited for a core. False if that cannot be read. It
 * opens a file, so it is for our own threads alone. */
bool clock_thread_delay_ns(uint32_t tid, uint64_t *ns);

static inline struct timespec clock_timespec(uint64_t ns)
{
    return (struct timespec){(time_t)(ns / NS_PER_S), (long)(ns % NS_PER_S)};
}

/* The machine's clocks. */
#include "libprof/base/clock_source.h"

#include "libprof/base/syscalls.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

#ifdef __x86_64__
#include <cpuid.h>

#define CLOCKSOURCE "/sys/devices/system/clocksource/clocksource0/"

/* 1 or 0; -1 if the kernel cannot be asked. */
static int lists_tsc(const char *path)
{
    char names[256] = "";
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return -1;
    ssize_t length = read(file, names, sizeof names - 1);
    close(file);
    return length > 0 ? strstr(names, "tsc ") || strstr(names, "tsc\n") : -1;
}

static bool cpu_promises_steady_tsc(void)
{
    unsigned a, b, c, d;
    return __get_cpuid(0x80000007, &a, &b, &c, &d) && d & 1U << 8;
}

/* The kernel has compared the counters of all cores, and drops one that it finds wanting. Under a
 * hypervisor it may prefer another clock while this one is sound. */
const char *clock_steady_counter(void)
{
    bool steady = lists_tsc(CLOCKSOURCE "current_clocksource") == 1 ||
                  (cpu_promises_steady_tsc() && lists_tsc(CLOCKSOURCE "available_clocksource"));
    return steady ? "tsc" : NULL;
}
#else
const char *clock_steady_counter(void)
{
    return "cntvct"; /* aarch64 promises one rate, on all cores */
}
#endif

static uint64_t read_ns(clockid_t clock)
{
    struct timespec now = {0};
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * NS_PER_S + (uint64_t)now.tv_nsec;
}

uint64_t clock_monotonic_ns(void)
{
    return read_ns(CLOCK_MONOTONIC);
}

uint64_t clock_thread_cpu_ns(void)
{
    int error = errno; /* it takes a system call, which a sandbox may refuse */
    uint64_t ns = read_ns(CLOCK_THREAD_CPUTIME_ID);
    errno = error;
    return ns;
}

uint64_t clock_unix_ms(void)
{
    return read_ns(CLOCK_REALTIME) / 1000000;
}

struct interruptions clock_thread_interruptions(void)
{
    struct rusage usage = {0};
    int error = errno; /* a sandbox may refuse */
    getrusage(RUSAGE_THREAD, &usage);
    errno = error;
    return (struct interruptions){
        .sleeps = (uint64_t)usage.ru_nvcsw,
        .preemptions = (uint64_t)usage.ru_nivcsw,
        .minor_faults = (uint64_t)usage.ru_minflt,
        .major_faults = (uint64_t)usage.ru_majflt,
        .kernel_ns =
            (uint64_t)usage.ru_stime.tv_sec * NS_PER_S + (uint64_t)usage.ru_stime.tv_usec * 1000,
    };
}

/* The file has the time on a core, the time waiting for one, and the number of turns. */
bool clock_thread_delay_ns(uint32_t tid, uint64_t *ns)
{
    char text[80], *rest;
    if (!sys_read_task_file(tid, "schedstat", text, sizeof text))
        return false;
    bool counted = strtoull(text, &rest, 10);
    *ns = strtoull(rest, NULL, 10);
    return counted;
}

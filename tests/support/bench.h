/* What benchmarks share: clocks, memory readings, and one line for each result. */
#pragma once

#include <stddef.h>
#include <sys/types.h>
#include <time.h>

enum bench_goal {
    BENCH_AT_MOST,
    BENCH_AT_LEAST,
    BENCH_NO_GOAL,
};

void bench_heading(const char *title);

/* Prints the result with "ok" or "MISS". A miss is reported, and does not fail the run. */
void bench_result(const char *what, double value, const char *unit, enum bench_goal goal,
                  double target);

double bench_seconds(clockid_t clock);

/* Starts and joins threads, one at a time, and gives each a pointer to an int: its kind. Sets the
 * mean CPU time that one of each kind takes, less its slowest twentieth. */
enum {
    BENCH_THREAD_KINDS = 4, /* at most */
    BENCH_THREADS = 5000,   /* of each */
};
void bench_threads(void *(*run)(void *), int kinds, double *seconds);

/* The CPU time and resident memory of a process; pid 0 is this one. */
double bench_cpu_seconds(pid_t pid);
double bench_resident_mb(pid_t pid);

/* Sorts the values. */
double bench_median(double *values, size_t count);

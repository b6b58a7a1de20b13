/* What benchmarks share: clocks, memory readings, and one line for each result. */
#include "tests/support/bench.h"

#include "tests/support/random.h"

#include <err.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void bench_heading(const char *title)
{
    printf("\n%s\n", title);
    fflush(stdout);
}

void bench_result(const char *what, double value, const char *unit, enum bench_goal goal,
                  double target)
{
    printf("  %-52s %9.3f %-9s", what, value, unit);
    if (goal != BENCH_NO_GOAL) {
        bool at_most = goal == BENCH_AT_MOST;
        bool met = at_most ? value <= target : value >= target;
        printf(" %-4s (%s %g)", met ? "ok" : "MISS", at_most ? "at most" : "at least", target);
    }
    printf("\n");
    fflush(stdout);
}

double bench_seconds(clockid_t clock)
{
    struct timespec now;
    if (clock_gettime(clock, &now) != 0)
        err(2, "clock_gettime");
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

double bench_cpu_seconds(pid_t pid)
{
    clockid_t clock;
    if (clock_getcpuclockid(pid, &clock) != 0)
        errx(2, "process %d has no CPU clock", (int)pid);
    return bench_seconds(clock);
}

double bench_resident_mb(pid_t pid)
{
    /* smaps_rollup walks the page tables; the figure in status lags behind. */
    char line[256];
    snprintf(line, sizeof line, "/proc/%d/smaps_rollup", (int)(pid ? pid : getpid()));
    FILE *file = fopen(line, "re");
    if (!file)
        err(2, "%s", line);
    double kib = 0;
    while (fgets(line, sizeof line, file))
        if (strncmp(line, "Rss:", 4) == 0)
            kib = strtod(line + 4, NULL);
    fclose(file);
    return kib * 1024 / 1e6;
}

static int compare_doubles(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

double bench_median(double *values, size_t count)
{
    qsort(values, count, sizeof *values, compare_doubles);
    return values[count / 2];
}

static double thread_seconds(void *(*run)(void *), int kind)
{
    double start = bench_seconds(CLOCK_PROCESS_CPUTIME_ID);
    pthread_t thread;
    if (pthread_create(&thread, NULL, run, &kind) != 0)
        errx(2, "cannot start a thread");
    pthread_join(thread, NULL);
    return bench_seconds(CLOCK_PROCESS_CPUTIME_ID) - start;
}

/* In no fixed order, as the kernel tends to give threads to the cores in turn. */
void bench_threads(void *(*run)(void *), int kinds, double *seconds)
{
    static double all[BENCH_THREAD_KINDS][BENCH_THREADS];
    uint64_t seed = 1;
    for (size_t i = 0; i < BENCH_THREADS; i++) {
        int first = (int)random_below(&seed, (uint64_t)kinds);
        for (int turn = first; turn < first + kinds; turn++)
            all[turn % kinds][i] = thread_seconds(run, turn % kinds);
    }
    size_t kept = BENCH_THREADS - BENCH_THREADS / 20;
    for (int kind = 0; kind < kinds; kind++) {
        qsort(all[kind], BENCH_THREADS, sizeof **all, compare_doubles);
        seconds[kind] = 0;
        for (size_t i = 0; i < kept; i++)
            seconds[kind] += all[kind][i] / (double)kept;
    }
}

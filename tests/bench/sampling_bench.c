/* What sampling call stacks costs a busy thread and its process, and how true its shares are. Each
 * run is a fresh process. With an argument, this only runs the work: for perf to be compared with.
 */
#include "protocol/codec.h"
#include "tests/support/bench.h"

#include <err.h>
#include <prof.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    DEPTH = 30,
    FRAMES = 400,
    PAIRS = 7,
};

#define WORK(name, turns)                            \
    __attribute__((noinline)) static void name(void) \
    {                                                \
        for (long i = 0; i < (turns); i++)           \
            __asm__ volatile("" ::"r"(i));           \
    }

WORK(six_tenths, 6000000)
WORK(three_tenths, 3000000)
WORK(one_tenth, 1000000)

static struct result {
    double own_s, others_s; /* CPU time */
    double true_s[3];
} * result;

static double thread_seconds(void)
{
    return bench_seconds(CLOCK_THREAD_CPUTIME_ID);
}

/* A stack as deep as an engine's, of 8 KB. */
__attribute__((noinline)) static void descend(int depth)
{
    volatile char locals[256];
    locals[0] = 0;
    if (depth)
        descend(depth - 1);
    void (*const parts[])(void) = {six_tenths, three_tenths, one_tenth};
    for (size_t i = 0; !depth && i < COUNT_OF(parts); i++) {
        double start = thread_seconds();
        parts[i]();
        result->true_s[i] += thread_seconds() - start;
    }
    locals[1] = locals[0];
}

static bool in_step;

static void sleep_until_tick(void)
{
    PROF_IDLE("/Rest");
    struct timespec tick, due;
    clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
    clock_gettime(CLOCK_MONOTONIC, &due);
    long ns = (due.tv_nsec / tick.tv_nsec + 1) * tick.tv_nsec;
    due = (struct timespec){due.tv_sec + ns / 1000000000, ns % 1000000000};
    clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &due, NULL);
}

static void run_frames(int count)
{
    while (count--) {
        if (in_step)
            sleep_until_tick();
        prof_frame();
        PROF_SCOPE("/Step");
        descend(DEPTH);
    }
}

static struct result run(bool sampled, const char *output)
{
    fflush(stdout);
    pid_t child = fork();
    if (!child) {
        setenv("PROF_SAMPLE", sampled ? "1" : "0", true);
        setenv("PROF_OUTPUT", output, true);
        run_frames(FRAMES / 4); /* while it reads the symbols */
        *result = (struct result){0};
        double own = thread_seconds(), all = bench_seconds(CLOCK_PROCESS_CPUTIME_ID);
        run_frames(*output ? 4 * FRAMES : FRAMES);
        result->own_s = thread_seconds() - own;
        result->others_s = bench_seconds(CLOCK_PROCESS_CPUTIME_ID) - all - result->own_s;
        exit(0);
    }
    int status;
    if (child < 0 || waitpid(child, &status, 0) != child || status)
        errx(2, "a measurement failed");
    return *result;
}

static void check_shares(void)
{
    static const char *const names[] = {"six_tenths", "three_tenths", "one_tenth"};
    static char line[SUMMARY_MAX_BYTES];
    char path[64];
    int file = memfd_create("summaries", 0);
    snprintf(path, sizeof path, "/proc/%d/fd/%d", (int)getpid(), file);
    struct result truth = run(true, path);
    FILE *lines = fdopen(file, "r");
    while (lines && fgets(line, sizeof line, lines))
        continue;
    struct text error = {0};
    struct summary *summary = summary_decode(line, strlen(line), &error);
    if (!summary)
        errx(2, "%s", text_string(&error));
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        double all_ns = 0, own_ns = 0;
        ARRAY_FOR_EACH (sample, &summary->samples) {
            double ns = (double)sample->self_ns[SPAN_RUN];
            all_ns += sample->context && summary->contexts.items[sample->context - 1].idle ? 0 : ns;
            own_ns += strcmp(summary->functions.items[sample->function], names[i]) == 0 ? ns : 0;
        }
        char what[64];
        snprintf(what, sizeof what, "%s: %.1f%%, which is off by", names[i], 100 * own_ns / all_ns);
        bench_result(what, 100 * __builtin_fabs(own_ns / all_ns - truth.true_s[i] / truth.own_s),
                     "points", BENCH_AT_MOST, 5);
    }
    summary_free(summary);
}

static void measure(const char *heading)
{
    double slower[PAIRS], others[PAIRS];
    for (size_t i = 0; i < PAIRS; i++) {
        struct result without = run(false, ""), with = run(true, "");
        slower[i] = 100 * (with.own_s / without.own_s - 1);
        others[i] = 100 * (with.others_s - without.others_s) / with.own_s;
    }
    bench_heading(heading);
    bench_result("it is slower by", bench_median(slower, PAIRS), "%", BENCH_AT_MOST, 1);
    bench_result("the sampler's thread takes", bench_median(others, PAIRS), "% core", BENCH_AT_MOST,
                 3);
    check_shares();
}

int main(int count, char **arguments)
{
    (void)arguments;
    setenv("PROF_DIR", "/nonexistent", true);
    result = mmap(NULL, sizeof *result, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (count > 1) {
        run_frames(4 * FRAMES);
        return 0;
    }
    measure("Sampling a busy thread, 30 calls deep");
    in_step = true;
    measure("The same in step with the kernel's tick: its shares need perf_event_open");
    return 0;
}

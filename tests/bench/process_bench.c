/* What the library costs a whole process: its start, its threads' CPU time and its memory. Each
 * measurement runs in a fresh process, watched or not by a real `profview relay`. */
#include "protocol/containers/array.h"
#include "tests/bench/floor.h"
#include "tests/bench/viewer_process.h"

#include <err.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    SECONDS = 4,
    THREADS = 8,
    MOST_SCOPES = 10000,
};

static prof_scope *scopes[MOST_SCOPES];
static int scope_count;

static void name_scopes(int count)
{
    for (scope_count = 0; scope_count < count; scope_count++) {
        char name[48];
        snprintf(name, sizeof name, "/System%d/Scope%d", scope_count / 50, scope_count);
        scopes[scope_count] = prof_lookup(name);
    }
}

static void run_scopes(long times)
{
    while (times--) {
        for (int i = 0; i < scope_count; i++) {
            prof_begin(scopes[i]);
            prof_end();
        }
    }
}

static double first_scope_ms(int unused)
{
    (void)unused;
    double start = bench_seconds(CLOCK_MONOTONIC);
    {
        PROF_SCOPE("/First");
    }
    return (bench_seconds(CLOCK_MONOTONIC) - start) * 1e3;
}

static void run_frames_for(double seconds)
{
    for (double end = bench_seconds(CLOCK_MONOTONIC) + seconds;
         bench_seconds(CLOCK_MONOTONIC) < end;) {
        run_scopes(1);
        prof_frame();
        usleep(16000);
    }
}

static double other_threads_seconds(void)
{
    double process = bench_seconds(CLOCK_PROCESS_CPUTIME_ID);
    return process - bench_seconds(CLOCK_THREAD_CPUTIME_ID);
}

static double publisher_percent(int active)
{
    name_scopes(active);
    run_frames_for(1.25);
    double start = other_threads_seconds();
    run_frames_for(SECONDS);
    return 100 * (other_threads_seconds() - start) / SECONDS;
}

/* The thread's own cost, and on top of it what all other threads take while it does nothing else.
 */
static double whole_process_ratio(int unused)
{
    (void)unused;
    double ratios[64], start = bench_seconds(CLOCK_THREAD_CPUTIME_ID), now = start;
    size_t count = 0;
    for (; count < COUNT_OF(ratios) && now < start + SECONDS;
         now = bench_seconds(CLOCK_THREAD_CPUTIME_ID))
        ratios[count++] = floor_ratio(scope_alone_batch, NULL, ROUNDS);
    double ratio = bench_median(ratios, count), in_scopes = (now - start) * ratio / (1 + ratio);
    return ratio * (1 + other_threads_seconds() / in_scopes);
}

enum {
    CHILDREN = 201
};

/* As a server that forks for each connection, whose client waits for the end of the stream. */
static double serve_children(int parents_scopes, bool cpu)
{
    name_scopes(parents_scopes);
    run_scopes(1);
    usleep(1100000);
    double ms[CHILDREN];
    for (size_t i = 0; i < CHILDREN; i++) {
        int ends[2];
        pid_t child = pipe(ends) == 0 ? fork() : -1;
        if (!child) {
            PROF_SCOPE("/Handle");
            double now = bench_seconds(CLOCK_MONOTONIC);
            exit(write(ends[1], &now, sizeof now) != sizeof now);
        }
        double exit_start, nothing;
        close(ends[1]);
        if (read(ends[0], &exit_start, sizeof exit_start) <= 0 || read(ends[0], &nothing, 1) != 0)
            errx(2, "a child failed");
        ms[i] = (bench_seconds(CLOCK_MONOTONIC) - exit_start) * 1e3;
        struct rusage usage;
        wait4(child, NULL, 0, &usage);
        if (cpu)
            ms[i] = usage_cpu_seconds(&usage) * 1e3;
        close(ends[0]);
    }
    return bench_median(ms, CHILDREN);
}

static double child_exit_ms(int parents_scopes)
{
    return serve_children(parents_scopes, false);
}

static double child_cpu_ms(int parents_scopes)
{
    return serve_children(parents_scopes, true);
}

static double exit_together(int programs)
{
    int gate[2];
    name_scopes(50);
    if (pipe(gate) != 0)
        err(2, "pipe");
    while (programs--) {
        if (fork() == 0) {
            close(gate[1]);
            run_scopes(1);
            exit(read(gate[0], &(char){0}, 1) != 0);
        }
    }
    sleep(SECONDS);
    close(gate[1]);
    while (wait(NULL) > 0)
        continue;
    sleep(2); /* for the relay to pass them on */
    return 0;
}

static double address_space_mb(void)
{
    char pages[32] = "";
    int file = open("/proc/self/statm", O_RDONLY);
    if (read(file, pages, sizeof pages - 1) <= 0)
        err(2, "statm");
    close(file);
    return strtod(pages, NULL) * getpagesize() / 1e6;
}

static double added_address_space_mb(int scopes_run)
{
    double before = address_space_mb();
    name_scopes(scopes_run);
    run_frames_for(1.25);
    return address_space_mb() - before;
}

/* glibc's getc takes a lock once a process has had a second thread. */
static double getc_ns(int with_a_scope)
{
    enum {
        BYTES = 50000000
    };
    name_scopes(with_a_scope);
    FILE *zeros = fopen("/dev/zero", "re");
    run_scopes(1);
    double start = bench_seconds(CLOCK_THREAD_CPUTIME_ID);
    for (int i = 0; zeros && i < BYTES; i++)
        getc(zeros);
    return (bench_seconds(CLOCK_THREAD_CPUTIME_ID) - start) * 1e9 / BYTES;
}

static pthread_barrier_t barrier;

static void *fill_memory(void *unused)
{
    pthread_barrier_wait(&barrier);
    for (int phase = 0; phase < 3; phase++) {
        pthread_barrier_wait(&barrier);
        run_scopes(100000000 / THREADS / scope_count);
        pthread_barrier_wait(&barrier);
    }
    pthread_barrier_wait(&barrier);
    return unused;
}

/* Prints its own results, as there are two. */
static double resident_memory(int unused)
{
    pthread_t threads[THREADS];
    pthread_barrier_init(&barrier, NULL, THREADS + 1);
    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, fill_memory, NULL);
    pthread_barrier_wait(&barrier);
    double before = bench_resident_mb(0), after[3];
    name_scopes(100);
    for (size_t phase = 0; phase < COUNT_OF(after); phase++) {
        pthread_barrier_wait(&barrier);
        pthread_barrier_wait(&barrier);
        after[phase] = bench_resident_mb(0);
    }
    pthread_barrier_wait(&barrier);
    bench_result("memory added: 100 scopes in each of 8 threads", after[2] - before, "MB",
                 BENCH_AT_MOST, 4);
    bench_result("of that, in the last 100 million calls", after[2] - after[1], "MB", BENCH_AT_MOST,
                 0);
    return unused;
}

static double in_fresh_process(double (*measure)(int), int argument)
{
    double *shared =
        mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    pid_t child = shared == MAP_FAILED ? -1 : fork();
    if (!child) {
        *shared = measure(argument);
        exit(0);
    }
    int status;
    if (child < 0 || waitpid(child, &status, 0) != child || status)
        errx(2, "a measurement failed");
    double result = *shared;
    munmap(shared, sizeof *shared);
    return result;
}

/* Of those that the latest viewer heard. */
static int last_summaries;

static void count_last_summaries(int stream)
{
    FILE *lines = lseek(stream, 0, SEEK_SET) == 0 ? fdopen(stream, "r") : NULL;
    char *line = NULL;
    last_summaries = 0;
    for (size_t size = 0; lines && getline(&line, &size, lines) > 0;)
        last_summaries += strstr(line, "\"last\":true") != NULL;
    if (!last_summaries)
        errx(2, "the viewer heard no program to its end");
    free(line);
    fclose(lines);
}

static double watched(double (*measure)(int), int argument)
{
    int stream = memfd_create("summaries", MFD_CLOEXEC);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, stream, STDOUT_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    char program[] = "./profview", command[] = "relay";
    pid_t viewer;
    if (posix_spawn(&viewer, program, &actions, NULL, (char *[]){program, command, NULL},
                    environ) != 0)
        errx(2, "cannot run %s", program);
    posix_spawn_file_actions_destroy(&actions);
    double result = in_fresh_process(measure, argument);
    kill(viewer, SIGTERM);
    waitpid(viewer, NULL, 0);
    count_last_summaries(stream);
    return result;
}

int main(void)
{
    char dir[] = "/tmp/libprof-bench.XXXXXX";
    if (!mkdtemp(dir))
        err(2, "%s", dir);
    setenv("PROF_DIR", dir, true);
    bench_heading("The library in a whole process");
    double first[21];
    for (size_t i = 0; i < COUNT_OF(first); i++)
        first[i] = in_fresh_process(first_scope_ms, 0);
    bench_result("the first scope", bench_median(first, COUNT_OF(first)), "ms", BENCH_AT_MOST, 1);
    bench_result("all CPU time for each scope, watched", watched(whole_process_ratio, 0), "x floor",
                 BENCH_AT_MOST, 1.25);
    bench_result("publisher, unwatched, 10,000 active scopes",
                 in_fresh_process(publisher_percent, 10000), "% core", BENCH_AT_MOST, 0.05);
    bench_result("publisher, watched, 100 active scopes", watched(publisher_percent, 100), "% core",
                 BENCH_AT_MOST, 0.3);
    bench_result("publisher, watched, 10,000 active scopes", watched(publisher_percent, 10000),
                 "% core", BENCH_AT_MOST, 10);
    in_fresh_process(resident_memory, 0);
    bench_result("address space added by 100 scopes, unwatched",
                 in_fresh_process(added_address_space_mb, 100), "MB", BENCH_AT_MOST, 16);
    bench_result("watched", watched(added_address_space_mb, 100), "MB", BENCH_NO_GOAL, 0);
    bench_result("a fork child's exit, unwatched", in_fresh_process(child_exit_ms, 1), "ms",
                 BENCH_NO_GOAL, 0);
    bench_result("watched", watched(child_exit_ms, 1), "ms", BENCH_AT_MOST, 3);
    bench_result("its CPU time, watched", watched(child_cpu_ms, 1), "ms", BENCH_NO_GOAL, 0);
    bench_result("if its parent has 10,000 scopes", watched(child_cpu_ms, 10000), "ms",
                 BENCH_NO_GOAL, 0);
    watched(exit_together, 1000);
    bench_result("last summaries lost when 1,000 exit together", 1000 - last_summaries, "",
                 BENCH_AT_MOST, 0);
    bench_result("getc in a program with one thread: slower by",
                 in_fresh_process(getc_ns, 1) / in_fresh_process(getc_ns, 0), "x", BENCH_NO_GOAL,
                 0);
    rmdir(dir);
    return 0;
}

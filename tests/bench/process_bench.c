/* What the library costs a whole process: its start, its threads' CPU time and its memory. Each
 * measurement runs in a fresh process, watched or not by a real `profview relay`. */
#include "protocol/containers/array.h"
#include "tests/bench/floor.h"

#include <err.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <sys/mman.h>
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
    if (lseek(stream, 0, SEEK_END) <= 0)
        errx(2, "the viewer heard nothing");
    close(stream);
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
    rmdir(dir);
    return 0;
}

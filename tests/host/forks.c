/* Programs that make processes. */
#include "tests/host/scenario.h"

#include <sched.h>
#include <spawn.h>
#include <stdatomic.h>
#include <sys/resource.h>
#include <sys/wait.h>

static void fork_and_wait(void)
{
    pid_t child = fork();
    if (child == 0)
        _exit(0);
    await_child(child);
}

SCENARIO(daemonizes)
{
    start_profiling();
    work(100);
    prof_frame();
    CHECK(daemon(false, true) == 0);
    serve_as_child();
}

SCENARIO(preforks_workers)
{
    start_profiling();
    work(100);
    pid_t workers[4];
    for (int i = 0; i < 4; i++)
        if ((workers[i] = fork()) == 0)
            serve_as_child();
    for (int i = 0; i < 4; i++)
        await_child(workers[i]);
    await_tick();
}

/* Each generation forks while the library's threads are still starting. */
SCENARIO(forks_just_after_its_first_scope)
{
    for (int generation = 0; generation < 40; generation++) {
        work(1);
        for (uint64_t until = now_ms() + generation % 2; now_ms() < until;)
            sched_yield();
        pid_t child = fork();
        if (child) {
            await_child(child);
            return;
        }
    }
}

SCENARIO(forks_in_a_scope)
{
    start_profiling();
    pid_t child;
    {
        PROF_SCOPE("/Outer");
        work(100);
        child = fork();
        CHECK(prof_depth() == 1);
        PROF_SCOPE("Inner");
    }
    if (child == 0)
        serve_as_child();
    await_child(child);
}

SCENARIO(has_children_without_scopes)
{
    start_profiling();
    PROF_SCOPE("/Outer");
    for (int way = 0; way < 3; way++) {
        pid_t child = fork();
        if (child == 0) {
            CHECK(status_of("Threads") == 1 + (getenv("EMULATOR") != NULL));
            if (way == 0)
                exit(0);
            if (way == 1)
                execlp("true", "true", NULL);
            _exit(way == 1);
        }
        await_child(child);
    }
    await_tick();
}

SCENARIO(has_children_that_leave_in_a_scope)
{
    start_profiling();
    for (int i = 0; i < 100; i++) {
        pid_t child = fork();
        if (child == 0) {
            PROF_SCOPE("/Child");
            usleep((unsigned)i * 2); /* so that some leave while a thread of ours is starting */
            if (i % 2)
                execlp("true", "true", NULL);
            _exit(i % 2);
        }
        await_child(child);
    }
    await_tick();
}

static pid_t fork_brief_child(void)
{
    pid_t child = fork();
    if (child == 0) {
        work(7);
        prof_shutdown();
        _exit(0);
    }
    return child;
}

/* As a server does for each connection. */
SCENARIO(has_200_brief_children)
{
    start_profiling();
    for (int i = 0; i < 200; i++)
        await_child(fork_brief_child());
}

static long child_page_faults(void)
{
    pid_t child = fork_brief_child();
    struct rusage usage;
    int status;
    CHECK(wait4(child, &status, 0, &usage) == child && status == 0);
    return usage.ru_minflt;
}

/* Each page of its parent's that a child writes to is a fault, and a copy. */
SCENARIO(has_a_child_after_10000_scopes)
{
    start_profiling();
    long before = child_page_faults();
    for (int i = 0; i < 10000; i++) {
        char name[32];
        snprintf(name, sizeof name, "/Scope %d", i);
        prof_begin(prof_lookup(name));
        prof_end();
    }
    CHECK(child_page_faults() < before + 50);
}

/* None of these ways runs the fork handlers. */
SCENARIO(spawns)
{
    start_profiling();
    PROF_SCOPE("/Outer");
    CHECK(system("true") == 0);
    CHECK(pclose(popen("true", "r")) == 0);

    pid_t child;
    char name[] = "true";
    CHECK(posix_spawnp(&child, name, NULL, NULL, (char *[]){name, NULL}, environ) == 0);
    await_child(child);

    child = vfork(); // NOLINT(*insecureAPI.vfork)
    if (child == 0)
        _exit(0);
    await_child(child);
    await_tick();
}

SCENARIO(has_a_child_without_fork_handlers)
{
    start_profiling();
    prof_report(stdout);
    fflush(stdout);
    pid_t child = _Fork();
    if (child == 0) {
        work(100);
        prof_frame();
        prof_report(stdout);
        fflush(stdout);
        _exit(0);
    }
    await_child(child);
}

static atomic_bool enough;
static long fork_gap_ms;

static void *fork_until_enough(void *unused)
{
    while (!enough) {
        PROF_SCOPE("/Fork");
        fork_and_wait();
        nap_ms(fork_gap_ms);
    }
    return unused;
}

static void publish_amid_forks(int forkers)
{
    start_profiling();
    pthread_t threads[8];
    for (int i = 0; i < forkers; i++)
        CHECK(pthread_create(&threads[i], NULL, fork_until_enough, NULL) == 0);
    for (int i = 0; i < 3; i++)
        await_tick();
    enough = true;
    for (int i = 0; i < forkers; i++)
        pthread_join(threads[i], NULL);
}

SCENARIO(forks_every_3_ms)
{
    fork_gap_ms = 3;
    publish_amid_forks(1);
}

static void dawdle(void)
{
    nap_ms(5 + gettid() % 8);
}

/* The forks overlap, as those of a large process do, so that one is always under way. */
SCENARIO(forks_on_many_threads)
{
    pthread_atfork(dawdle, NULL, NULL);
    publish_amid_forks(8);
}

/* Some of the forks come while the publisher is at work on a summary of the largest size. */
SCENARIO(forks_amid_large_summaries)
{
    for (int i = 0; i < 48000; i++) {
        char name[32];
        snprintf(name, sizeof name, "/Scope %d", i % 3 ? i / 3 : i % 5);
        prof_begin(prof_lookup(name));
        work(1);
        prof_end();
    }
    await_tick();
    for (int i = 0; i < 6; i++) {
        nap_ms(90);
        if (fork() == 0)
            serve_as_child();
    }
    for (int status; wait(&status) > 0;)
        CHECK(status == 0);
    _exit(0); /* on a starved machine, a last summary of this size may not be out in time */
}

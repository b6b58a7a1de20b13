/* Programs that ask for more than the library's limits allow. */
#include "tests/host/scenario.h"

#include <stdatomic.h>
#include <sys/prctl.h>
#include <sys/stat.h>

SCENARIO(enters_100_million_scopes)
{
    work(1000);
    start_profiling();
    await_tick();
    long before = status_of("RssAnon");
    work(100L * 1000 * 1000);
    CHECK(status_of("RssAnon") - before < MB);
}

SCENARIO(has_a_million_names)
{
    for (long i = 0; i < 1000000; i++) {
        char *name;
        CHECK(asprintf(&name, "/Name %ld", i) > 0);
        prof_scope *scope = prof_lookup(name);
        explicit_bzero(name, strlen(name));
        free(name);
        prof_begin(scope);
        prof_end();
    }
    await_tick();
}

enum {
    GREEDY_THREADS = 12,
    CHAIN = 100,
};

static pthread_barrier_t all_done;
static atomic_int next_thread;
static prof_scope *scopes[16300];

/* Under a name of its own, so that the aggregate cannot sum it with the others. */
static void *make_contexts(void *unused)
{
    char name[16];
    snprintf(name, sizeof name, "thread %d", next_thread++);
    prctl(PR_SET_NAME, name);
    for (int round = 0; round < 4; round++) {
        prof_frame();
        for (size_t i = 0; i < sizeof scopes / sizeof *scopes; i += CHAIN) {
            for (size_t depth = 0; depth < CHAIN; depth++)
                prof_begin(scopes[i + depth]);
            if (round == 2)
                nap_ms(1); /* to widen their histograms */
            prof_unwind(0);
        }
    }
    pthread_barrier_wait(&all_done);
    pthread_barrier_wait(&all_done);
    return unused;
}

/* PROF_OUTPUT becomes usable only now, so the first and largest summary comes on top of it all. */
static void *report_at_the_peak(void *unused)
{
    pthread_barrier_wait(&all_done);
    CHECK(symlink(".", "late") == 0);
    struct stat output;
    do
        prof_report(stdout);
    while (stat("output.jsonl", &output) != 0 || output.st_size == 0);
    await_tick();
    pthread_barrier_wait(&all_done);
    return unused;
}

static void show_peak(long before)
{
    PROF_GAUGE("/Peak", status_of("VmHWM") - before);
}

SCENARIO(wants_all_the_memory)
{
    long before = status_of("VmRSS");
    show_peak(before); /* while there is room for the gauge's name */
    for (size_t i = 0; i < 65536; i++) {
        char name[256];
        snprintf(name, sizeof name, "/%0*zu", i < sizeof scopes / sizeof *scopes ? 254 : 8, i);
        prof_scope *scope = prof_lookup(name);
        if (i < sizeof scopes / sizeof *scopes)
            scopes[i] = scope;
    }
    prof_tag("map", "desert");
    pthread_t reporter;
    pthread_barrier_init(&all_done, NULL, GREEDY_THREADS + 1);
    CHECK(pthread_create(&reporter, NULL, report_at_the_peak, NULL) == 0);
    on_threads(GREEDY_THREADS, make_contexts);
    pthread_join(reporter, NULL);
    show_peak(before);
    await_tick();
}

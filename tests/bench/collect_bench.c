/* What the dirty flags save the collector. This calls it directly, so it links the inner library.
 */
#include "libprof/collect/collector.h"
#include "tests/support/bench.h"

#include <err.h>
#include <prof.h>
#include <pthread.h>

enum {
    THREADS = 8,
    KNOWN = 10000,
    FEW = 100,
    ROUNDS = 15,
};

static prof_scope *scopes[KNOWN];
static pthread_barrier_t barrier;
static int active;

static void *run_scopes(void *unused)
{
    for (;;) {
        pthread_barrier_wait(&barrier);
        if (!active)
            return unused;
        for (int i = 0; i < KNOWN; i += KNOWN / active) {
            prof_begin(scopes[i]);
            prof_end();
        }
        pthread_barrier_wait(&barrier);
    }
}

static double collect_ms(int active_count)
{
    active = active_count;
    pthread_barrier_wait(&barrier);
    pthread_barrier_wait(&barrier);
    double start = bench_seconds(CLOCK_THREAD_CPUTIME_ID);
    collector_skip_window();
    return (bench_seconds(CLOCK_THREAD_CPUTIME_ID) - start) * 1e3;
}

int main(void)
{
    setenv("PROF_DIR", "/nonexistent", true);
    for (int i = 0; i < KNOWN; i++) {
        char name[32];
        snprintf(name, sizeof name, "/Known/%d", i);
        scopes[i] = prof_lookup(name);
    }
    pthread_t threads[THREADS];
    pthread_barrier_init(&barrier, NULL, THREADS + 1);
    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, run_scopes, NULL);

    double all[ROUNDS], few[ROUNDS];
    for (int round = 0; round < ROUNDS; round++) {
        all[round] = collect_ms(KNOWN);
        few[round] = collect_ms(FEW);
    }
    struct summary *summary = collector_summarize(USE_REPORT);
    if (!summary || summary->contexts.count != KNOWN || summary->losses[LOSS_CALLS] ||
        summary->losses[LOSS_HISTOGRAMS])
        errx(2, "not every scope was collected whole");
    summary_free(summary);
    active = 0;
    pthread_barrier_wait(&barrier);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);

    bench_heading("Collecting 10,000 scopes in each of 8 threads");
    double all_ms = bench_median(all, ROUNDS), few_ms = bench_median(few, ROUNDS);
    bench_result("all active", all_ms, "ms", BENCH_NO_GOAL, 0);
    bench_result("100 active: cheaper by", all_ms / few_ms, "x", BENCH_AT_LEAST, 10);
    return 0;
}

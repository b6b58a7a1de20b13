/* What a scope and a frame mark cost the thread that makes them, against the shared library. */
#include "tests/bench/floor.h"

#include <pthread.h>
#include <stdlib.h>

BATCH_FUNCTION nested_batch(void)
{
    for (int i = 0; i < BATCH / 4; i++) {
        PROF_SCOPE("/One");
        PROF_SCOPE("Two");
        PROF_SCOPE("Three");
        PROF_SCOPE("Four");
    }
}

#define TURN(name)        \
    do {                  \
        PROF_SCOPE(name); \
    } while (0)
#define FOUR_TURNS(name) \
    TURN(name "a");      \
    TURN(name "b");      \
    TURN(name "c");      \
    TURN(name "d")
#define SIXTEEN_TURNS(name) \
    FOUR_TURNS(name "a");   \
    FOUR_TURNS(name "b");   \
    FOUR_TURNS(name "c");   \
    FOUR_TURNS(name "d")

BATCH_FUNCTION in_turn_batch(void)
{
    for (int i = 0; i < BATCH / 64; i++) {
        SIXTEEN_TURNS("/Turn/a");
        SIXTEEN_TURNS("/Turn/b");
        SIXTEEN_TURNS("/Turn/c");
        SIXTEEN_TURNS("/Turn/d");
    }
}

static inline __attribute__((always_inline)) void shared_callee(void)
{
    PROF_SCOPE("Callee");
}

BATCH_FUNCTION alternating_batch(void)
{
    for (int i = 0; i < BATCH / 4; i++) {
        {
            PROF_SCOPE("/Left");
            shared_callee();
        }
        PROF_SCOPE("/Right");
        shared_callee();
    }
}

BATCH_FUNCTION statement_batch(void)
{
    for (int i = 0; i < BATCH; i++) {
        PROF_BEGIN("/Statement");
        PROF_END();
    }
}

static prof_scope *handle;

BATCH_FUNCTION handle_batch(void)
{
    for (int i = 0; i < BATCH; i++) {
        prof_begin(handle);
        prof_end();
    }
}

BATCH_FUNCTION lookup_batch(void)
{
    static const char *const names[] = {"update", "/Script/patrol", "/World/Physics/Broadphase",
                                        "/Render/Shadows/Cascade 2/Cull static meshes"};
    for (int i = 0; i < BATCH; i++)
        prof_lookup(names[i % 4]);
}

static inline __attribute__((always_inline)) void five_scopes(void)
{
    FOUR_TURNS("/Frame/");
    TURN("/Frame/e");
}

BATCH_FUNCTION frames_batch(void)
{
    for (int i = 0; i < BATCH; i++) {
        five_scopes();
        prof_frame();
    }
}

BATCH_FUNCTION no_frames_batch(void)
{
    for (int i = 0; i < BATCH; i++)
        five_scopes();
}

/* On a thread of its own, which knows only the scopes that it is given. */
static void *measure_frames(void *known)
{
    for (int i = 5; i < *(int *)known; i++) {
        char name[32];
        snprintf(name, sizeof name, "/Known/%d", i);
        prof_begin(prof_lookup(name));
        prof_end();
    }
    char what[64];
    snprintf(what, sizeof what, "prof_frame after 5 scopes, with %d known", *(int *)known);
    bench_result(what, floor_ratio(frames_batch, no_frames_batch, ROUNDS / 4), "x floor",
                 BENCH_AT_MOST, 3);
    return NULL;
}

static double measure(const char *what, void (*batch)(void), enum bench_goal goal, double target)
{
    double ratio = floor_ratio(batch, NULL, ROUNDS);
    bench_result(what, ratio, "x floor", goal, target);
    return ratio;
}

static double floor_ns(void)
{
    double ns[101];
    for (size_t i = 0; i < sizeof ns / sizeof *ns; i++) {
        double start = bench_seconds(CLOCK_MONOTONIC);
        floor_batch();
        ns[i] = (bench_seconds(CLOCK_MONOTONIC) - start) * 1e9 / BATCH;
    }
    return bench_median(ns, sizeof ns / sizeof *ns);
}

/* As an overlay does it. It goes first, while there are no other scopes. */
static void measure_report(void)
{
    static char screen[1 << 16];
    double ms[1001];
    FILE *overlay = fmemopen(screen, sizeof screen, "w");
    for (size_t frame = 0; overlay && frame < sizeof ms / sizeof *ms; frame++) {
        for (int i = 0; i < 100; i++) {
            char name[32];
            snprintf(name, sizeof name, "/System %d/Scope %d", i / 10, i);
            PROF_SCOPE_OF(prof_lookup(name));
        }
        prof_frame();
        rewind(overlay);
        double start = bench_seconds(CLOCK_MONOTONIC);
        prof_report(overlay);
        ms[frame] = (bench_seconds(CLOCK_MONOTONIC) - start) * 1e3;
    }
    bench_result("prof_report, with 100 scopes", bench_median(ms, sizeof ms / sizeof *ms), "ms",
                 BENCH_AT_MOST, 0.3);
}

int main(void)
{
    setenv("PROF_DIR", "/nonexistent", true);
    bench_heading("A scope, on its thread");
    bench_result("the floor: two bare counter reads", floor_ns(), "ns", BENCH_NO_GOAL, 0);
    measure_report();
    double alone = measure("alone", scope_alone_batch, BENCH_AT_MOST, 1.2);
    measure("nested four deep", nested_batch, BENCH_AT_MOST, 1.25);
    measure("64 in turn", in_turn_batch, BENCH_AT_MOST, 1.25);
    measure("from alternating callers", alternating_batch, BENCH_AT_MOST, 1.25);
    measure("PROF_BEGIN and PROF_END", statement_batch, BENCH_NO_GOAL, 0);
    handle = prof_lookup("/Handle");
    measure("a run-time handle", handle_batch, BENCH_AT_MOST, 1.25);
    measure("prof_lookup of a known name", lookup_batch, BENCH_AT_MOST, 1.5);
    bench_result("two threads in the same scope at once",
                 floor_ratio_of_two(scope_alone_batch, ROUNDS) / alone, "x one", BENCH_AT_MOST,
                 1.05);

    prof_enable(false);
    measure("while paused", scope_alone_batch, BENCH_AT_MOST, 0.05);
    measure("while paused, PROF_BEGIN and PROF_END", statement_batch, BENCH_AT_MOST, 0.05);
    prof_enable(true);

    for (int known = 10; known <= 10000; known *= 1000) {
        pthread_t thread;
        pthread_create(&thread, NULL, measure_frames, &known);
        pthread_join(thread, NULL);
    }
    return 0;
}

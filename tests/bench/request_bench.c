/* What requests, notes and fibers cost the thread that runs them, against the shared library. */
#include "protocol/containers/array.h"
#include "tests/bench/floor.h"

#include <stdlib.h>

enum {
    FIBERS = 10000
};

BATCH_FUNCTION request_batch(void)
{
    for (int i = 0; i < BATCH; i++) {
        PROF_REQUEST("/GET");
    }
}

BATCH_FUNCTION turn_batch(void)
{
    for (int i = 0; i < BATCH; i++) {
        PROF_REQUEST("/SET");
    }
    prof_frame();
}

BATCH_FUNCTION tagged_batch(void)
{
    for (int i = 0; i < BATCH; i++) {
        PROF_REQUEST("/PUT");
        prof_tag("tenant", i % 2 ? "acme" : "globex");
    }
}

BATCH_FUNCTION noted_batch(void)
{
    for (int i = 0; i < BATCH; i++) {
        PROF_REQUEST("/QUERY");
        prof_note("%s", "SELECT name FROM users WHERE id = 7");
    }
}

static char fibers[FIBERS];

BATCH_FUNCTION switch_batch(void)
{
    for (int i = 0; i < BATCH; i++)
        prof_fiber_enter(&fibers[i % 16]);
    prof_fiber_leave();
}

static void open_four_scopes(void *fiber, bool in_request)
{
    prof_fiber_enter(fiber);
    (in_request ? prof_begin_request : prof_begin)(prof_lookup("/Job"));
    PROF_BEGIN("Two");
    PROF_BEGIN("Three");
    PROF_BEGIN("Four");
    prof_fiber_leave();
}

static void close_scopes(size_t count)
{
    for (size_t i = 0; i < count; i++) {
        prof_fiber_enter(&fibers[i]);
        prof_unwind(0);
    }
    prof_fiber_leave();
}

static void measure_fibers(bool in_request)
{
    bench_heading(in_request ? "Fibers with four scopes open, the first a request"
                             : "Fibers with four scopes open");
    double before_mb = bench_resident_mb(0);
    for (size_t i = 0; i < FIBERS; i++)
        open_four_scopes(&fibers[i], in_request);
    bench_result("10,000 of them, suspended", bench_resident_mb(0) - before_mb, "MB", BENCH_AT_MOST,
                 10);
    double scope = floor_ratio(scope_alone_batch, NULL, ROUNDS / 4);
    bench_result("a switch from one to another",
                 floor_ratio(switch_batch, NULL, ROUNDS / 4) / scope, "scopes", BENCH_AT_MOST, 4);
    close_scopes(FIBERS);
}

static size_t room_count;

BATCH_FUNCTION room_batch(void)
{
    static size_t next;
    for (int i = 0; i < BATCH; i++) {
        prof_fiber_enter(&fibers[next++ % room_count]);
        prof_unwind(0);
        prof_frame();
        {
            PROF_SCOPE("/Tick");
        }
        PROF_BEGIN_IDLE("/Sleep");
        prof_fiber_leave();
    }
}

static void measure_rooms(void)
{
    bench_heading("Fibers that each mark frames, with two scopes in each");
    room_count = 100;
    bench_result("a frame of one in 100, with its switches",
                 floor_ratio(room_batch, NULL, ROUNDS / 16), "x floor", BENCH_NO_GOAL, 0);
    double before_mb = bench_resident_mb(0);
    room_count = FIBERS;
    for (int i = 0; i < 3 * FIBERS / BATCH; i++)
        room_batch();
    bench_result("10,000 of them", bench_resident_mb(0) - before_mb, "MB", BENCH_NO_GOAL, 0);
}

static void *serve_one(void *kind)
{
    if (*(int *)kind == 1) {
        PROF_SCOPE("/DELETE");
    } else if (*(int *)kind == 2) {
        PROF_REQUEST("/DELETE");
    } else if (*(int *)kind == 3) {
        PROF_REQUEST("/POST");
        PROF_SCOPE("One");
        PROF_SCOPE("Two");
        PROF_SCOPE("Three");
        PROF_SCOPE("Four");
        PROF_SCOPE("Five");
    }
    return NULL;
}

/* A thread that is started and joined, against one that is bare. */
static void measure_thread_each(void)
{
    static const char *const titles[] = {"a bare thread", "added by a scope", "by a request",
                                         "by one with five scopes"};
    double seconds[COUNT_OF(titles)];
    bench_threads(serve_one, COUNT_OF(titles), seconds);
    bench_heading("A thread for each request, in CPU time");
    for (size_t kind = 0; kind < COUNT_OF(titles); kind++)
        bench_result(titles[kind], (seconds[kind] - (kind ? seconds[0] : 0)) * 1e6, "us",
                     BENCH_NO_GOAL, 0);
    double floors[ROUNDS];
    for (size_t round = 0; round < ROUNDS; round++) {
        double start = bench_seconds(CLOCK_MONOTONIC);
        floor_batch();
        floors[round] = (bench_seconds(CLOCK_MONOTONIC) - start) / BATCH;
    }
    bench_result("the request, with its thread's start and end",
                 (seconds[2] - seconds[0]) / bench_median(floors, ROUNDS), "x floor", BENCH_AT_MOST,
                 4);
}

int main(void)
{
    setenv("PROF_DIR", "/nonexistent", true);
    bench_heading("A request");
    bench_result("on a pool of two threads", floor_ratio_of_two(request_batch, ROUNDS / 4),
                 "x floor", BENCH_AT_MOST, 4);
    bench_result("in an event loop", floor_ratio(turn_batch, NULL, ROUNDS / 4), "x floor",
                 BENCH_AT_MOST, 4);
    measure_thread_each();
    measure_fibers(false);
    measure_fibers(true);
    bench_heading("A request with more");
    bench_result("with a note", floor_ratio(noted_batch, NULL, ROUNDS / 4), "x floor",
                 BENCH_NO_GOAL, 0);
    bench_result("with a tag that changes", floor_ratio(tagged_batch, NULL, ROUNDS / 4), "x floor",
                 BENCH_NO_GOAL, 0);
    measure_rooms();
    return 0;
}

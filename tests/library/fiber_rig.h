/* Runs fibers on any of a few threads, one step at a time, and checks their loops. */
#pragma once

#include "tests/library/actors.h"
#include "tests/support/random.h"

static int threads, on; /* the second runs the fiber that was last resumed */
static uint64_t seed = 1, now_ns;
static const struct figures *figures;
static const struct summary *summary;

static inline void start_threads(int count)
{
    static const char *const names[] = {"worker-0", "worker-1", "worker-2"};
    for (threads = 0; threads < count; threads++)
        actor_start(threads, names[threads]);
}

static inline void resume(const void *fiber)
{
    on = (int)random_below(&seed, (uint64_t)threads);
    actor_enter(on, fiber);
}

static inline void compute(const char *name, uint64_t ns)
{
    actor_scope(on, name, ns);
    now_ns += ns;
}

static inline void wait_until(uint64_t ns)
{
    if (ns > now_ns)
        machine_sleep(ns - now_ns);
    now_ns = ns > now_ns ? ns : now_ns;
}

/* As a scheduler does, on all its threads. */
static inline void idle_until(uint64_t ns)
{
    for (int i = 0; i < threads; i++)
        actor_begin_idle(i, "Wait for work");
    wait_until(ns);
    for (int i = 0; i < threads; i++)
        actor_end(i);
}

static inline void publish(void)
{
    figures = machine_publish();
    summary = figures->summary;
}

static inline uint32_t count_loops(void)
{
    uint32_t count = 0;
    ARRAY_FOR_EACH (thread, &summary->threads)
        count += thread->marks_frames;
    return count;
}

static inline struct loop_figures assert_loop(uint32_t thread, uint32_t fibers, double fps,
                                              double work_ms)
{
    struct loop_figures loop = loop_figures(summary, thread, SPAN_RUN);
    assert_true(summary->threads.items[thread].fibers);
    assert_int_equal(summary->threads.items[thread].members, fibers);
    assert_int_equal(loop_is_pool(summary, thread), fibers > 1);
    assert_near(loop.fps, fps, fps / 100);
    assert_near(loop.work_ms, work_ms, work_ms / 50);
    assert_int_equal(loop_health(summary, thread), LOOP_HEALTHY);
    return loop;
}

static inline void assert_nothing_slow_or_lost(void)
{
    assert_int_equal(summary->slow_frame_count, 0);
    assert_int_equal(summary->losses[LOSS_MARKS], 0);
}

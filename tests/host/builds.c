/* The program that builds.sh builds in several ways. */
#include "tests/host/scenario.h"

/* The turns are taken by the clock, as a lock would tell a race detector of an order. */
static void *take_turn(void *unused)
{
    static int arrived;
    nap_ms(100L * __atomic_fetch_add(&arrived, 1, __ATOMIC_RELAXED));
    prof_tag("role", "worker");
    prof_frame();
    work(25);
    prof_gauge(prof_lookup("Turns"), 1);
    prof_frame();
    nap_ms(700);
    return unused;
}

SCENARIO(takes_turns)
{
    on_threads(4, take_turn);
    exit(0);
}

/* Nothing that ThreadSanitizer can see orders what these do after their first nap. */
static void *work_late(void *unused)
{
    static int arrived;
    PROF_BEGIN("/Early");
    PROF_END();
    nap_ms(200 + 20L * __atomic_fetch_add(&arrived, 1, __ATOMIC_RELAXED));
    PROF_BEGIN("/Late");
    PROF_END();
    nap_ms(600);
    return unused;
}

SCENARIO(shares_memory_between_threads)
{
    start_profiling();
    on_threads(16, work_late);
}

/* A thread may be preempted just after any reading of the counter, and be collected meanwhile. The
 * collector counts that time for the scope that is open, so the thread must give it to no other. */
#include "libprof/measure/cost.h"
#include "libprof/measure/thread.h"
#include "tests/library/fake_machine.h"

enum {
    MOST_READINGS = 24 /* more than any run makes */
};

static void (*run)(void);
static unsigned readings_left;

static void preempt_and_collect(void)
{
    if (readings_left--)
        return;
    machine_after_reading = NULL;
    machine_preempt(4 * MS);
    machine_publish();
}

static void timed_call(void)
{
    cost_countdown = 0;
    prof_begin(prof_lookup("Inner"));
    prof_end();
}

static void slow_ends(void)
{
    prof_begin(prof_lookup("Inner"));
    thread_shut_fast_path(thread_self);
    prof_end();
    PROF_SCOPE("Block");
    thread_shut_fast_path(thread_self);
}

static void unwound_call(void)
{
    prof_begin(prof_lookup("Inner"));
    prof_unwind(1);
}

static void fiber_call(void)
{
    prof_fiber_enter(&run);
    prof_begin(prof_lookup("/Inner"));
    prof_fiber_leave();
    prof_fiber_enter(&run);
    prof_end();
    prof_fiber_leave();
}

static void run_preempted(void *readings)
{
    machine_work(0);
    uint64_t start_ns = clock_monotonic_ns();
    prof_begin(prof_lookup("/Outer"));
    run();
    unsigned before = readings_left = *(unsigned *)readings;
    machine_after_reading = preempt_and_collect;
    run();
    bool was_preempted = !machine_after_reading;
    if (before == 0 || before == MOST_READINGS)
        assert_int_equal(was_preempted, before == 0);
    machine_after_reading = NULL;
    prof_end();
    double self_ns = 0;
    const struct summary *summary = machine_publish()->summary;
    ARRAY_FOR_EACH (context, &summary->contexts)
        self_ns += context->in[SPAN_RUN].self_ns;
    assert_near(self_ns, clock_monotonic_ns() - start_ns, 0);
}

static void no_time_is_counted_twice(void **state)
{
    (void)state;
    void (*const runs[])(void) = {timed_call, slow_ends, unwound_call, fiber_call};
    for (size_t i = 0; i < COUNT_OF(runs); i++) {
        run = runs[i];
        for (unsigned readings = 0; readings <= MOST_READINGS; readings++)
            machine_run_in_child(run_preempted, &readings);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_time_is_counted_twice),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* What the sampler makes of the time between two looks. */
#include "libprof/sample/interval.h"
#include "tests/support/unit.h"

#define MS 1000000ULL

/* With the look's own time instead, work of most of a tick would seem to start at any phase. */
static void a_second_brief_sleep_does_not_hide_when_work_began(void **state)
{
    (void)state;
    for (uint64_t ran_ns = MS; ran_ns <= 3 * MS; ran_ns += MS) {
        struct interval interval = {.elapsed_ns = 10 * MS, .ran_ns = ran_ns, .turns = 2};
        assert_int_equal(interval_wake_time(&interval, true, 100 * MS + ran_ns), 100 * MS);
    }
}

static void a_thread_that_never_slept_has_not_woken(void **state)
{
    (void)state;
    struct interval preempted = {10 * MS, 6 * MS, 4 * MS, 3, false};
    assert_int_equal(interval_wake_time(&preempted, false, 100 * MS), 0);
}

static void work_goes_to_where_a_thread_is_found_on_a_core_if_it_ever_is(void **state)
{
    (void)state;
    assert_true(interval_takes_running_time(&(struct interval){.ends_waiting = false}, 5 * MS));
    assert_false(interval_takes_running_time(&(struct interval){.ends_waiting = true}, 5 * MS));
    assert_true(interval_takes_running_time(&(struct interval){.ends_waiting = true}, 200 * MS));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_second_brief_sleep_does_not_hide_when_work_began),
        cmocka_unit_test(a_thread_that_never_slept_has_not_woken),
        cmocka_unit_test(work_goes_to_where_a_thread_is_found_on_a_core_if_it_ever_is),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

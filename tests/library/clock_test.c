/* The counter's rate, which is found once in a process. */
#include "libprof/base/clock.h"
#include "tests/library/fake_machine.h"
#include "tests/support/unit.h"

static void a_coarse_counter_gets_its_true_rate(void **state)
{
    (void)state;
    machine_counter_step = 1999;
    machine_sleep(0);
    uint64_t start = clock_ticks();
    machine_sleep(1000 * MS);
    assert_true(clock_facts.is_counter);
    assert_near(clock_ns(clock_ticks() - start), 1000 * MS, 5 * MS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_coarse_counter_gets_its_true_rate)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

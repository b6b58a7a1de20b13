/* How late summaries are, on a fake clock, whatever the sender's clock does. */
#include "viewer/model/lateness.h"

#include "tests/support/unit.h"

#include <math.h>

static struct fleet fleet;
static double wall_offset_s; /* the sender's wall clock less its monotonic one */
static uint64_t known_late_ns;

static int reset(void **state)
{
    (void)state;
    fleet_free(&fleet);
    wall_offset_s = 1.7e9;
    known_late_ns = 0;
    return 0;
}

/* `made_s` is on the sender's clock, and `received_s` on ours. Returns the lateness in seconds. */
static double hear(const char *host, const char *run, double made_s, double received_s)
{
    static uint64_t sequence;
    struct summary *summary = summary_new();
    summary->host = host;
    summary->run = run;
    summary->sequence = ++sequence;
    summary->uptime_ns = (uint64_t)(made_s * 1e9);
    summary->time_ms = (uint64_t)((wall_offset_s + made_s) * 1e3);
    struct arrival arrival = {summary, .received_ns = (uint64_t)((5000 + received_s) * 1e9),
                              .late_ns = known_late_ns};
    return (double)fleet_add(&fleet, &arrival)->late_ns / 1e9;
}

#define assert_late(seconds, found) assert_int_equal(lround(10 * (found)), 10 * (seconds))

static void a_delay_builds_up_holds_and_drains(void **state)
{
    (void)state;
    for (int second = 0; second <= 16; second++)
        assert_late(second, hear("a", "1", second, 2 * second));
    for (int second = 17; second < 300; second++)
        assert_late(16, hear("a", "1", second, second + 16));
    assert_late(6, hear("a", "1", 310, 316));
    assert_late(0, hear("a", "1", 317, 317));
}

static void no_clock_that_is_set_sleeps_or_drifts_makes_a_delay(void **state)
{
    (void)state;
    hear("a", "1", 1, 1);
    wall_offset_s -= 3600;
    assert_late(0, hear("a", "1", 2, 2));
    wall_offset_s += 86400;
    assert_late(0, hear("a", "1", 3, 3));
    wall_offset_s += 600; /* its machine has slept */
    assert_late(0, hear("a", "1", 4, 604));
    for (int second = 1; second < 100000; second++)
        assert_late(0, hear("a", "1", 4 + 0.9995 * second, 604 + second));
    wall_offset_s -= 3600;
    assert_late(0, hear("a", "2", 100500, 101200));
}

static void a_new_run_shares_the_delay_of_its_machine_only(void **state)
{
    (void)state;
    hear("a", "1", 0, 0);
    hear("a", "1", 10, 26);
    assert_late(17, hear("a", "2", 10, 27));
    assert_late(0, hear("b", "3", 10, 27));
    assert_late(17, hear("a", "4", 11, 28));
    assert_late(0, hear("a", "5", 100, 100));
}

static void what_a_relay_knows_counts_from_the_first_summary(void **state)
{
    (void)state;
    known_late_ns = 9000000000;
    assert_late(9, hear("a", "1", 0, 0));
    assert_late(12, hear("a", "1", 1, 4));
    known_late_ns = 0;
    assert_late(0, hear("a", "1", 14, 5));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(a_delay_builds_up_holds_and_drains, reset),
        cmocka_unit_test_setup(no_clock_that_is_set_sleeps_or_drifts_makes_a_delay, reset),
        cmocka_unit_test_setup(a_new_run_shares_the_delay_of_its_machine_only, reset),
        cmocka_unit_test_setup(what_a_relay_knows_counts_from_the_first_summary, reset),
    };
    return cmocka_run_group_tests(tests, NULL, reset);
}

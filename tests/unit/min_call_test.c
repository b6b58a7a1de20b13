/* The fastest call as evidence of a change, on a machine too busy for means. */
#include "viewer/model/change/change.h"

#include "tests/support/noise.h"
#include "tests/support/unit.h"

enum {
    TRIALS = 1000
};

/* Samples too noisy for the mean to tell anything, and these calls. */
static struct cost_stats with_calls(double min_ms, const struct histogram *calls)
{
    struct cost_stats stats = {0};
    cost_stats_add(&stats, (struct cost){0, (double)calls->total / 2, 0});
    cost_stats_add(&stats, (struct cost){(double)calls->total, (double)calls->total / 2, 0});
    cost_stats_note_calls(&stats, calls, min_ms);
    return stats;
}

static double min_call_percent(struct cost_stats before, struct cost_stats after)
{
    struct change change = change_between(&before, &after);
    return change.basis.kind == BY_FASTEST_CALL ? change_basis_percent(&change) : NAN;
}

/* One call in three waits for the processor, for up to twenty times its own length. */
static struct cost_stats busy_run(uint64_t seed, unsigned count, double ms, double spread)
{
    struct noise noise = {hash_mix(seed + 1), spread, .state = NAN};
    struct histogram calls = {0};
    double min_ms = INFINITY;
    while (count-- > 0) {
        double call_ms = ms * noise_next(&noise);
        if (random_below(&noise.seed, 3) == 0)
            call_ms += 20 * ms * random_unit(&noise.seed);
        histogram_add(&calls, histogram_bucket((uint64_t)(1e6 * call_ms)), 1);
        min_ms = fmin(min_ms, call_ms);
    }
    return with_calls(min_ms, &calls);
}

static unsigned count_changes(unsigned count, double ratio, double spread)
{
    unsigned changes = 0;
    for (uint64_t trial = 0; trial < TRIALS; trial++) {
        double ms = exp2((double)trial / TRIALS); /* every place in a histogram's buckets */
        changes += !isnan(min_call_percent(busy_run(2 * trial, count, ms, spread),
                                           busy_run(2 * trial + 1, count, ratio * ms, spread)));
    }
    return changes;
}

static void a_fifth_more_work_shows(void **state)
{
    (void)state;
    assert_in_range(count_changes(60, 1.2, 0.01), TRIALS * 0.95, TRIALS);
    assert_in_range(count_changes(600, 1.2, 0.02), TRIALS * 0.95, TRIALS);
}

static void chance_does_not_however_the_calls_vary(void **state)
{
    (void)state;
    const double spreads[] = {0.01, 0.05, 0.1, 0.2, 0.5, 1};
    for (size_t i = 0; i < COUNT_OF(spreads); i++)
        for (unsigned count = 25; count < 1000; count *= 4)
            assert_in_range(count_changes(count, 1, spreads[i]), 0, TRIALS / 100);
}

static void calls_that_leave_early_do_not_speak_for_the_rest(void **state)
{
    (void)state;
    struct histogram calls = {0};
    histogram_add(&calls, histogram_bucket(1000), 100);
    struct cost_stats alike = with_calls(0.001, &calls);
    histogram_add(&calls, histogram_bucket(500000), 400);
    struct cost_stats unlike = with_calls(0.001, &calls);
    assert_near(unlike.fastest.ms, 0, 0);
    struct cost_stats both = alike;
    cost_stats_merge(&both, &unlike);
    cost_stats_merge(&unlike, &alike);
    assert_near(both.fastest.ms, 0.001, 0);
    assert_near(unlike.fastest.ms, 0.001, 0);
}

static void a_moment_of_turbo_in_one_run_is_no_change(void **state)
{
    (void)state;
    struct histogram calls = {0};
    histogram_add(&calls, histogram_bucket(155000), 250);
    struct cost_stats steady = with_calls(0.155, &calls);
    histogram_add(&calls, histogram_bucket(125000), 30);
    assert_true(isnan(min_call_percent(with_calls(0.125, &calls), steady)));
}

/* Most calls run on cold caches, and one now and then on warm ones. */
static void a_lucky_call_in_one_run_is_no_change(void **state)
{
    (void)state;
    struct histogram lucky = {0}, unlucky = {0};
    histogram_add(&lucky, histogram_bucket(221000), 600);
    histogram_add(&unlucky, histogram_bucket(237000), 600);
    assert_true(isnan(min_call_percent(with_calls(0.132, &lucky), with_calls(0.170, &unlucky))));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_fifth_more_work_shows),
        cmocka_unit_test(chance_does_not_however_the_calls_vary),
        cmocka_unit_test(calls_that_leave_early_do_not_speak_for_the_rest),
        cmocka_unit_test(a_lucky_call_in_one_run_is_no_change),
        cmocka_unit_test(a_moment_of_turbo_in_one_run_is_no_change),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

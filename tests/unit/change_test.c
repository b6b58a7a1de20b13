/* Telling a change in cost from noise. */
#include "viewer/model/change/change.h"

#include "tests/support/noise.h"
#include "tests/support/unit.h"

enum {
    TRIALS = 1000,
    LOOP = 1,
};

static struct cost_stats noisy_stats(uint64_t seed, unsigned windows, double ms, double correlation)
{
    struct noise noise = noise_usual(seed);
    noise.correlation = correlation;
    struct cost_stats stats = {0};
    for (unsigned i = 0; i < windows; i++)
        cost_stats_add(&stats, (struct cost){30 * ms * noise_next(&noise), 30, LOOP});
    return stats;
}

static unsigned count_verdicts(enum verdict verdict, unsigned windows, double ratio,
                               double correlation)
{
    unsigned count = 0;
    for (uint64_t trial = 0; trial < TRIALS; trial++) {
        struct cost_stats before = noisy_stats(2 * trial, windows, 1, correlation);
        struct cost_stats after = noisy_stats(2 * trial + 1, windows, ratio, correlation);
        count += change_between(&before, &after).verdict == verdict;
    }
    return count;
}

static void correlated_noise_is_not_taken_for_change(void **state)
{
    (void)state;
    const unsigned lengths[] = {1, 2, 4, 8, 20, 120, 1000};
    for (size_t i = 0; i < COUNT_OF(lengths); i++)
        assert_in_range(count_verdicts(VERDICT_NOISE, lengths[i], 1, 0.5), TRIALS * 0.97, TRIALS);
    assert_in_range(count_verdicts(VERDICT_NOISE, 240, 1, 0.9), TRIALS * 0.97, TRIALS);
}

static void real_changes_are_found(void **state)
{
    (void)state;
    assert_in_range(count_verdicts(VERDICT_SLOWER, 240, 1.2, 0.5), TRIALS * 0.95, TRIALS);
    assert_in_range(count_verdicts(VERDICT_FASTER, 4, 0.5, 0.5), TRIALS * 0.9, TRIALS);
}

static void one_bad_patch_neither_hides_a_change_nor_makes_one(void **state)
{
    (void)state;
    struct cost_stats before = noisy_stats(1, 30, 1, 0.5);
    struct cost_stats same = noisy_stats(2, 30, 1, 0.5), slower = noisy_stats(2, 30, 1.5, 0.5);
    cost_stats_add(&same, (struct cost){900, 30, LOOP});
    cost_stats_add(&slower, (struct cost){900, 30, LOOP});
    assert_int_equal(change_between(&before, &same).verdict, VERDICT_NOISE);
    assert_int_equal(change_between(&before, &slower).verdict, VERDICT_SLOWER);
}

static struct cost_stats one_window(double ms, double spread)
{
    struct cost_stats stats = {0};
    struct histogram calls = {0};
    histogram_add(&calls, histogram_bucket((uint64_t)(1e6 * ms * (1 - spread))), 20);
    histogram_add(&calls, histogram_bucket((uint64_t)(1e6 * ms * (1 + spread))), 20);
    cost_stats_add(&stats, (struct cost){40 * ms, 40, 0});
    cost_stats_note_calls(&stats, &calls, NAN);
    return stats;
}

static void a_single_window_is_judged_by_its_calls(void **state)
{
    (void)state;
    struct cost_stats steady = one_window(1, 0), steady_slower = one_window(1.2, 0);
    struct change change = change_between(&steady, &steady_slower);
    assert_int_equal(change.verdict, VERDICT_SLOWER);
    assert_near(change.percent, 20, 1e-9);
    struct cost_stats wild = one_window(1, 0.8), wild_slower = one_window(1.2, 0.8);
    assert_int_equal(change_between(&wild, &wild_slower).verdict, VERDICT_NOISE);
}

static void unlike_stats_are_not_compared(void **state)
{
    (void)state;
    struct cost_stats empty = {0}, calls = one_window(1, 0), frames = noisy_stats(1, 9, 1, 0);
    assert_int_equal(change_between(&empty, &calls).verdict, VERDICT_NEW);
    assert_int_equal(change_between(&calls, &empty).verdict, VERDICT_VANISHED);
    assert_int_equal(change_between(&empty, &empty).verdict, VERDICT_NONE);
    assert_int_equal(change_between(&calls, &frames).verdict, VERDICT_NONE);
}

static void merged_runs_weigh_by_their_frames(void **state)
{
    (void)state;
    struct cost_stats all = one_window(50, 0), longer = {0}, shorter = {0}, frameless = all;
    cost_stats_add(&longer, (struct cost){300, 300, LOOP});
    cost_stats_add(&shorter, (struct cost){500, 100, LOOP});
    cost_stats_merge(&all, &longer);
    cost_stats_merge(&all, &frameless);
    cost_stats_merge(&all, &shorter);
    assert_near(cost_mean_ms(all.sum), 2, 1e-12);
}

static void microseconds_matter_only_in_a_short_frame(void **state)
{
    (void)state;
    assert_true(cost_is_negligible(-0.002, 0.3));
    assert_false(cost_is_negligible(0.002, 0.012));
    assert_false(cost_is_negligible(0.02, 16));
    assert_true(cost_is_negligible(0.007, 16));
    assert_false(cost_is_negligible(0.002, NAN));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(microseconds_matter_only_in_a_short_frame),
        cmocka_unit_test(correlated_noise_is_not_taken_for_change),
        cmocka_unit_test(real_changes_are_found),
        cmocka_unit_test(one_bad_patch_neither_hides_a_change_nor_makes_one),
        cmocka_unit_test(a_single_window_is_judged_by_its_calls),
        cmocka_unit_test(unlike_stats_are_not_compared),
        cmocka_unit_test(merged_runs_weigh_by_their_frames),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

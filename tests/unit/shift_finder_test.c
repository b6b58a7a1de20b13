/* The change-point method, on seeded series. */
#include "viewer/model/change/shift_finder.h"

#include "protocol/containers/array.h"
#include "tests/support/noise.h"
#include "tests/support/unit.h"

enum {
    SERIES = 300,
    HOUR = 3600,
    TRIALS = 2000,
};

struct findings {
    unsigned count;
    struct shift shifts[8];
};

static struct findings find(const double *series, unsigned length, bool to_the_end)
{
    struct shift_finder finder = {0};
    struct findings found = {0};
    for (unsigned i = 0; i < length && found.count < COUNT_OF(found.shifts) - 1; i++)
        found.count += shift_finder_add(&finder, series[i], i, &found.shifts[found.count]);
    if (to_the_end)
        found.count += shift_finder_end(&finder, &found.shifts[found.count]);
    shift_finder_free(&finder);
    return found;
}

static void fill(double *series, unsigned length, uint64_t seed)
{
    struct noise noise = noise_usual(seed);
    for (unsigned i = 0; i < length; i++)
        series[i] = 2 * noise_next(&noise);
}

static void scale(double *series, unsigned from, unsigned to, double factor)
{
    for (unsigned i = from; i < to; i++)
        series[i] *= factor;
}

static void locates_steps_of_a_fifth_and_confirms_them_within_30_samples(void **state)
{
    (void)state;
    unsigned located = 0, in_time = 0;
    for (uint64_t trial = 0; trial < TRIALS; trial++) {
        double series[SERIES];
        unsigned step = 30 + trial % (SERIES - 59);
        fill(series, SERIES, trial);
        scale(series, step, SERIES, trial % 2 ? 1.2 : 0.8);
        struct findings found = find(series, SERIES, true);
        bool right = found.count == 1 && fabs((double)found.shifts[0].at - step) <= 5;
        located += right;
        in_time += right && find(series, step + 30, false).count == 1;
    }
    print_message("of %d steps, %u located and %u confirmed in time\n", TRIALS, located, in_time);
    assert_true(in_time >= TRIALS * 0.95);
}

static void unchanged_series_raise_nothing(void **state)
{
    (void)state;
    static double series[HOUR];
    unsigned short_alarms = 0, hour_alarms = 0;
    for (uint64_t trial = 0; trial < TRIALS; trial++) {
        fill(series, HOUR, TRIALS + trial);
        short_alarms += find(series, SERIES, true).count > 0;
        hour_alarms += find(series, HOUR, false).count > 0;
    }
    print_message("of %d series, %u short ones and %u hours raised an alarm\n", TRIALS,
                  short_alarms, hour_alarms);
    assert_true(short_alarms <= TRIALS / 100);
    assert_true(hour_alarms <= TRIALS / 100);
}

static void gives_both_levels_of_each_shift(void **state)
{
    (void)state;
    double series[SERIES];
    fill(series, SERIES, 1);
    scale(series, 100, 150, 3);
    scale(series, 285, SERIES, 0);
    struct findings found = find(series, SERIES, true);
    assert_int_equal(found.count, 3);
    const double expected[][3] = {{100, 2, 6}, {150, 6, 2}, {285, 2, 0}};
    for (unsigned i = 0; i < 3; i++) {
        assert_near(found.shifts[i].at, expected[i][0], 1);
        assert_near(found.shifts[i].before_ms, expected[i][1], 0.05 * expected[i][1]);
        assert_near(found.shifts[i].after_ms, expected[i][2], 0.05 * expected[i][2]);
    }
}

static void bursts_drifts_and_periodic_work_are_no_shifts(void **state)
{
    (void)state;
    double series[SERIES];
    fill(series, SERIES, 2);
    scale(series, 100, 110, 4);
    assert_int_equal(find(series, SERIES, true).count, 0);

    for (unsigned i = 0; i < SERIES; i++)
        series[i] = 1 + i / 100.0;
    assert_int_equal(find(series, SERIES, true).count, 0);

    for (unsigned tenths = 11; tenths < 300; tenths++) {
        fill(series, SERIES, tenths);
        for (unsigned i = 0; i < SERIES; i++)
            series[i] *= i * 10 % tenths < 10;
        assert_int_equal(find(series, SERIES, true).count, 0);
    }
}

static void marks_come_back_exact_and_a_huge_gap_starts_afresh(void **state)
{
    (void)state;
    for (uint64_t gap = UINT32_MAX; gap <= UINT32_MAX + 1ULL; gap++) {
        struct shift_finder finder = {0};
        struct shift shift = {0};
        for (unsigned i = 0; i < 30; i++)
            assert_false(shift_finder_add(&finder, i < 15 ? 1 : 2, 7 + i * gap, &shift));
        assert_int_equal(shift_finder_end(&finder, &shift), gap == UINT32_MAX);
        assert_int_equal(shift.at, gap == UINT32_MAX ? 7 + 15 * gap : 0);
        shift_finder_free(&finder);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(marks_come_back_exact_and_a_huge_gap_starts_afresh),
        cmocka_unit_test(locates_steps_of_a_fifth_and_confirms_them_within_30_samples),
        cmocka_unit_test(unchanged_series_raise_nothing),
        cmocka_unit_test(gives_both_levels_of_each_shift),
        cmocka_unit_test(bursts_drifts_and_periodic_work_are_no_shifts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* Shifts and trends in recorded series: over runs and builds, and with samples of mixed lengths. */
#include "viewer/model/change/shift_search.h"

#include "tests/support/noise.h"
#include "tests/support/unit.h"
#include "viewer/base/or_die.h"
#include "viewer/model/scope_list.h"
#include "viewer/model/scope_samples.h"

enum {
    LOOP = 1,
    TRIALS = 500,
};

static char name[] = "game", host[] = "host", old_build[] = "old", new_build[] = "new";

struct findings {
    unsigned count;
    struct scope_shift last;
    bool on_new_build;
};

/* A search of frames that hold one scope, and that scope's samples. */
struct trial {
    struct shift_search search;
    struct findings found;
    const struct past_run *run;
    struct cost frames, scope;
    scope_samples samples;
    bool in_other_loop; /* the scope */
};

static void note(void *context, const struct scope_shift *shift)
{
    struct findings *found = context;
    bool on_new_build = shift->earlier_build && strcmp(shift->earlier_build, old_build) == 0 &&
                        strcmp(shift->build, new_build) == 0;
    *found = (struct findings){found->count + 1, *shift, on_new_build};
}

/* Extends the run; `ms` is NaN where it has no such scope. */
static void add_sample(struct trial *trial, struct past_run *run, double seconds, double ms)
{
    struct series_table *table = &trial->search.series;
    if (!trial->run) {
        series_get(table, 1)->path = or_die(strdup(FRAME_PATH));
        series_get(table, 1)->is_loop = true;
        series_get(table, 2)->path = or_die(strdup("/Solve"));
    }
    if (run != trial->run) {
        run->program = name;
        run->host = host;
        run->build = run->build ? run->build : old_build;
        trial->run = run;
        trial->frames = trial->scope = (struct cost){0};
        trial->search.listener = (struct shift_listener){note, &trial->found};
        shift_search_start_run(&trial->search, run);
        series_restart(table);
    }
    double frames = 60 * seconds, from_ms = run->uptime_ms;
    cost_add(&trial->frames, (struct cost){10 * frames, frames, LOOP});
    series_get(table, 1)->reported = trial->frames;
    if (trial->in_other_loop) {
        struct series *other = series_get(table, 3);
        other->path = other->path ? other->path : or_die(strdup(FRAME_PATH " net"));
        other->is_loop = true;
        other->reported = (struct cost){trial->frames.ms, trial->frames.units, LOOP + 1};
    }
    if (!isnan(ms)) {
        trial->scope = (struct cost){trial->scope.ms + ms * frames, trial->frames.units,
                                     LOOP + trial->in_other_loop};
        series_get(table, 2)->reported = trial->scope;
    }
    series_advance(table);

    run->uptime_ms += 1000 * seconds;
    struct sample sample = {from_ms, run->uptime_ms, run->started_ms + (int64_t)from_ms};
    shift_search_add(&trial->search, &sample);
    struct cost cost = isnan(ms) ? (struct cost){0} : series_get(table, 2)->sample;
    *or_die(array_push(&trial->samples)) = (struct scope_sample){run, sample, cost};
}

static struct findings find_and_free(struct trial *trial)
{
    shift_search_end(&trial->search);
    array_free(&trial->samples);
    return trial->found;
}

static struct findings find_in_noise(uint64_t seed, int step, double factor)
{
    struct past_run run = {0};
    struct trial series = {0};
    struct noise noise = noise_usual(seed);
    for (int i = 0; i < 300; i++)
        add_sample(&series, &run, 1, noise_next(&noise) * (i < step ? 1 : factor));
    return find_and_free(&series);
}

static void searching_several_scales_adds_no_alarms(void **state)
{
    (void)state;
    unsigned located = 0, alarms = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
        int step = 30 + trial % 241;
        struct findings found = find_in_noise(trial, step, trial % 2 ? 1.2 : 1 / 1.2);
        located += found.count == 1 && llabs(found.last.time_ms / 1000 - step) <= 5;
        alarms += find_in_noise(TRIALS + trial, 0, 1).count > 0;
    }
    print_message("of %d each, %u steps located and %u false alarms\n", TRIALS, located, alarms);
    assert_true(located >= TRIALS * 0.95);
    assert_true(alarms <= TRIALS / 100);
}

static void a_scope_that_is_measured_in_another_loop_has_not_shifted(void **state)
{
    (void)state;
    struct past_run run = {0};
    struct trial series = {0};
    for (int i = 0; i < 200; i++) {
        series.in_other_loop = i >= 100;
        add_sample(&series, &run, 1, series.in_other_loop ? 5 : 1);
    }
    assert_int_equal(find_and_free(&series).count, 0);
}

/* Rolled up, the pauses are in every sample; second by second, they are outliers. */
static struct findings find_after_roll_up(double pause_factor)
{
    struct past_run run = {.build = old_build};
    struct trial series = {0};
    struct noise noise = noise_usual(1);
    for (int i = 0; i < 200; i++)
        add_sample(&series, &run, 64, (0.1 + 32.0 / 32) * pow(noise_next(&noise), 0.2));
    for (int i = 0; i < 3600; i++)
        add_sample(&series, &run, 1, 0.1 * noise_next(&noise) + (i % 32 ? 0 : 32 * pause_factor));
    return find_and_free(&series);
}

static void roll_up_makes_no_shift_and_rare_work_still_shows_one(void **state)
{
    (void)state;
    assert_int_equal(find_after_roll_up(1).count, 0);
    struct findings found = find_after_roll_up(2);
    assert_int_equal(found.count, 1);
    assert_near(found.last.time_ms, 200 * 64000, 5 * 64000);
    assert_near(found.last.after_ms, 2.1, 0.1);
}

static void a_shift_near_a_new_build_is_put_down_to_it(void **state)
{
    (void)state;
    for (int seed = 0; seed < 50; seed++) {
        struct past_run old = {.build = old_build},
                        new = {.build = new_build, .started_ms = 900000};
        struct trial series = {0};
        struct noise noise = noise_usual(seed);
        for (int i = 0; i < 120; i++)
            add_sample(&series, i < 60 ? &old : &new, 1, noise_next(&noise) * (i < 60 ? 1 : 1.3));
        struct findings found = find_and_free(&series);
        assert_int_equal(found.count, 1);
        assert_int_equal(found.last.time_ms, new.started_ms);
        assert_true(found.on_new_build);
    }
}

static void a_new_scope_shifts_from_nothing_unless_it_is_tiny(void **state)
{
    (void)state;
    for (int tiny = 0; tiny <= 1; tiny++) {
        struct past_run old = {.build = old_build},
                        new = {.build = new_build, .started_ms = 900000};
        struct trial series = {0};
        for (int i = 0; i < 60; i++)
            add_sample(&series, i < 30 ? &old : &new, 1, i < 30 ? NAN : tiny ? 0.001 : 1);
        struct findings found = find_and_free(&series);
        assert_int_equal(found.count, !tiny);
        assert_near(found.last.before_ms, 0, 0);
    }
}

/* Two runs of a game with 10 ms of work in each frame, and a second loop with a scope of its own.
 * The scope's cost is NaN in a run that lacks it. */
static struct findings find_in_second_loop(double loop_ms, const double scope_ms[2])
{
    struct findings found = {0};
    struct shift_search search = {.listener = {note, &found}};
    struct series_table *table = &search.series;
    const char *paths[] = {FRAME_PATH, FRAME_PATH " audio", "/Mix"};
    for (size_t id = 0; id < COUNT_OF(paths); id++) {
        series_get(table, id)->path = or_die(strdup(paths[id]));
        series_get(table, id)->is_loop = *paths[id] != '/';
    }
    for (int i = 0; i < 2; i++) {
        struct past_run run = {.program = name, .host = host, .build = i ? new_build : old_build};
        run.started_ms = i * 900000;
        shift_search_start_run(&search, &run);
        series_restart(table);
        for (int second = 0; second < 40; second++) {
            double frames = 60 * (second + 1), blocks = 200 * (second + 1);
            series_get(table, 0)->reported = (struct cost){10 * frames, frames, LOOP};
            series_get(table, 1)->reported = (struct cost){loop_ms * blocks, blocks, LOOP + 1};
            if (!isnan(scope_ms[i]))
                series_get(table, 2)->reported =
                    (struct cost){scope_ms[i] * blocks, blocks, LOOP + 1};
            series_advance(table);
            shift_search_add(&search, &(struct sample){1000 * second, 1000 * (second + 1),
                                                       run.started_ms + 1000 * second});
        }
    }
    shift_search_end(&search);
    return found;
}

static void a_scope_of_a_second_loop_shifts_from_and_to_nothing(void **state)
{
    (void)state;
    for (int added = 0; added <= 1; added++) {
        struct findings found =
            find_in_second_loop(2, (double[]){added ? NAN : 1, added ? 1 : NAN});
        assert_int_equal(found.count, 1);
        assert_near(found.last.before_ms, !added, 1e-5);
        assert_near(found.last.after_ms, added, 1e-5);
        assert_true(found.last.unit == PER_FRAME && found.on_new_build);
    }
}

static void a_step_is_negligible_by_the_work_of_its_own_loop(void **state)
{
    (void)state;
    assert_int_equal(find_in_second_loop(0.02, (double[]){0.004, 0.008}).count, 1);
    assert_int_equal(find_in_second_loop(1000, (double[]){0.1, 0.2}).count, 0);
}

/* With --since, the series advance by the reading before a run's first sample, if it has any. */
static void a_loop_that_never_gave_a_sample_is_not_looked_at(void **state)
{
    (void)state;
    struct past_run run = {0};
    struct trial series = {0};
    for (int i = 0; i < 45; i++)
        add_sample(&series, &run, 1, i < 30 ? 1 : 2);
    struct series_table *table = &series.search.series;
    series_get(table, 3)->is_loop = true;
    series_get(table, 3)->reported = (struct cost){1, 1, LOOP + 1};
    series_get(table, 2)->reported = (struct cost){1, 1, LOOP + 1};
    series_advance(table);
    assert_int_equal(find_and_free(&series).count, 1);
}

static void a_step_of_the_wall_clock_moves_the_time_of_later_shifts(void **state)
{
    (void)state;
    struct past_run run = {0};
    struct trial series = {0};
    for (int i = 0; i < 120; i++) {
        run.started_ms = i < 30 ? 0 : 7200000;
        add_sample(&series, &run, 1, i < 60 ? 1 : 2);
    }
    assert_int_equal(find_and_free(&series).last.time_ms, 7260000);
}

static void a_scope_that_moves_to_another_loop_gives_no_sample_for_the_move(void **state)
{
    (void)state;
    struct series_table table = {0};
    series_get(&table, 1)->reported = (struct cost){1, 1, LOOP};
    series_advance(&table);
    series_get(&table, 1)->reported = (struct cost){9, 9, LOOP + 1};
    series_advance(&table);
    assert_near(series_get(&table, 1)->sample.units, 0, 0);
    series_table_free(&table);
}

static void a_trend_skips_pauses_and_averages_runs_side_by_side(void **state)
{
    (void)state;
    struct past_run first = {0}, second = {.started_ms = 50000}, third = {.started_ms = 51000};
    struct trial series = {0};
    add_sample(&series, &first, 1, 1);
    add_sample(&series, &first, 1, NAN);
    add_sample(&series, &second, 2, 2);
    add_sample(&series, &third, 1, 6);
    double means_ms[4];
    assert_near(scope_samples_trend(&series.samples, means_ms, 4), 1000, 0);
    assert_near(means_ms[0], 1, 1e-12);
    assert_true(isnan(means_ms[1]));
    assert_near(means_ms[2], 2, 1e-12);
    assert_near(means_ms[3], 4, 1e-12);
    find_and_free(&series);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(searching_several_scales_adds_no_alarms),
        cmocka_unit_test(a_scope_that_is_measured_in_another_loop_has_not_shifted),
        cmocka_unit_test(roll_up_makes_no_shift_and_rare_work_still_shows_one),
        cmocka_unit_test(a_shift_near_a_new_build_is_put_down_to_it),
        cmocka_unit_test(a_new_scope_shifts_from_nothing_unless_it_is_tiny),
        cmocka_unit_test(a_scope_of_a_second_loop_shifts_from_and_to_nothing),
        cmocka_unit_test(a_step_is_negligible_by_the_work_of_its_own_loop),
        cmocka_unit_test(a_loop_that_never_gave_a_sample_is_not_looked_at),
        cmocka_unit_test(a_step_of_the_wall_clock_moves_the_time_of_later_shifts),
        cmocka_unit_test(a_scope_that_moves_to_another_loop_gives_no_sample_for_the_move),
        cmocka_unit_test(a_trend_skips_pauses_and_averages_runs_side_by_side),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

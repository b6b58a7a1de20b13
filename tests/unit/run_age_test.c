/* The age of a run, with the program's clock and the recorder's as inputs. */
#include "viewer/store/run_age.h"

#include "tests/support/random.h"
#include "tests/support/unit.h"

#include <unistd.h>

#define DATABASE "run_age_test.db"

enum {
    HOUR_S = 3600,
    FAR_S = 60 * 24 * HOUR_S,
    TODAY_S = 1700000000,
};

/* True times, from today, and how far each clock was off. */
struct stored_run {
    int64_t start_s, first_heard_s, end_s;
    int64_t program_error_s, recorder_error_s;
};

static int set_up(void **state)
{
    unlink(DATABASE);
    *state = store_open(DATABASE, STORE_WRITE);
    sql_script(*state, "BEGIN");
    return 0;
}

static int tear_down(void **state)
{
    assert_null(store_error(*state));
    store_close(*state);
    return unlink(DATABASE);
}

static int64_t add_run(struct store *store, struct stored_run run)
{
    sql_run(store,
            "INSERT INTO runs (uid, program, host, build, pid, sequence, started_ms, ended_ms,"
            " uptime_ms, heard_ms, roll_up_ms) VALUES (hex(randomblob(16)), 'game', '', '', 1, 1,"
            " 1000 * ?1, 1000 * (?1 + ?2), 1000 * ?2, 1000 * ?3, 1000 * (?3 + 64))",
            SQL_INT(TODAY_S + run.start_s + run.program_error_s), SQL_INT(run.end_s - run.start_s),
            SQL_INT(TODAY_S + run.end_s + run.recorder_error_s));
    int64_t id = sqlite3_last_insert_rowid(store->db);
    sql_run(store, "INSERT INTO readings VALUES (NULL, ?1, ?2, 1, 1000000000 * ?2, 0)", SQL_INT(id),
            SQL_INT(run.first_heard_s - run.start_s));
    return id;
}

/* 0 if it is not due. */
static int64_t silent_s(struct store *store, int64_t run)
{
    run_ages due = run_ages_due(store);
    int64_t seconds = 0;
    ARRAY_FOR_EACH (age, &due)
        seconds = age->run == run ? age->silent_s : seconds;
    array_free(&due);
    return seconds;
}

static void a_clock_that_is_ahead_adds_only_the_time_recorded(void **state)
{
    int64_t first = add_run(*state, (struct stored_run){0, 0, 3000, 0, 0});
    for (int i = 0; i < 500; i++)
        add_run(*state, (struct stored_run){-FAR_S, 4000, 4100, FAR_S, FAR_S});
    assert_int_equal(silent_s(*state, first), 100);
}

static void a_clock_that_is_behind_adds_nothing(void **state)
{
    add_run(*state, (struct stored_run){-FAR_S, -FAR_S, 0, 0, 0});
    int64_t late = add_run(*state, (struct stored_run){0, 0, 3000, -FAR_S, -FAR_S});
    assert_int_equal(silent_s(*state, late), 0);
    add_run(*state, (struct stored_run){4000, 4000, 4200, 0, 0});
    assert_int_equal(silent_s(*state, late), 200);
}

static void one_clock_of_two_adds_nothing(void **state)
{
    int64_t first = add_run(*state, (struct stored_run){0, 0, FAR_S, 0, 0});
    add_run(*state, (struct stored_run){10, 10, FAR_S + 100, FAR_S, 0});
    assert_int_equal(silent_s(*state, first), 100);
    sql_run(*state, "DELETE FROM runs WHERE id > ?", SQL_INT(first));
    add_run(*state, (struct stored_run){10, 10, FAR_S + 100, 0, FAR_S});
    assert_int_equal(silent_s(*state, first), 100);
}

static void age_is_the_recorded_time_in_any_order(void **state)
{
    enum {
        RUNS = 60,
        SPAN_S = 20000,
    };
    uint64_t seed = 1;
    struct stored_run runs[RUNS];
    for (int i = 0; i < RUNS; i++) {
        int64_t start_s = (int64_t)random_below(&seed, SPAN_S - 1000);
        runs[i] = (struct stored_run){start_s, start_s + 5,
                                      start_s + 10 + (int64_t)random_below(&seed, 900), 0, 0};
        add_run(*state, runs[i]);
    }
    bool recorded[SPAN_S] = {0};
    for (int i = RUNS; i-- > 0;) {
        int64_t expected_s = 0;
        for (int64_t second = runs[i].end_s; second < SPAN_S; second++)
            expected_s += recorded[second];
        assert_int_equal(silent_s(*state, i + 1), expected_s < RUN_AGE_STEP_S ? 0 : expected_s);
        for (int64_t second = runs[i].first_heard_s; second < runs[i].end_s; second++)
            recorded[second] = true;
    }
}

static void a_saved_age_loads_as_it_was(void **state)
{
    int64_t run = add_run(*state, (struct stored_run){0, 0, 100, 0, 0});
    for (int64_t seconds = 0; seconds < 200; seconds++) {
        run_age_save(*state, &(struct run_age){.run = run, .silent_s = seconds});
        assert_int_equal(run_age_load(*state, run).now_second, 100 + seconds);
    }
}

int main(void)
{
#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)
    const struct CMUnitTest tests[] = {
        TEST(a_clock_that_is_ahead_adds_only_the_time_recorded),
        TEST(a_clock_that_is_behind_adds_nothing),
        TEST(one_clock_of_two_adds_nothing),
        TEST(age_is_the_recorded_time_in_any_order),
        TEST(a_saved_age_loads_as_it_was),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

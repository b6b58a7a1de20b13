/* The figures' definitions, on summaries whose answers can be worked out by hand. */
#include "protocol/report/table.h"
#include "tests/support/fake_program.h"
#include "tests/support/unit.h"

struct fixture {
    struct fake_program *program;
    struct figures figures;
    struct text text;
};

static int set_up(void **state)
{
    static struct fixture fixture;
    fixture = (struct fixture){.program = fake_start("game", 7)};
    *state = &fixture;
    return 0;
}

static int tear_down(void **state)
{
    struct fixture *fixture = *state;
    fake_free(fixture->program);
    figures_free(&fixture->figures);
    text_free(&fixture->text);
    return 0;
}

static void compute(struct fixture *fixture, struct figures_request request)
{
    assert_true(figures_compute(&fixture->figures, fake_summary(fixture->program), request));
}

static const struct row_figures *figures_of(struct fixture *fixture, const char *path)
{
    uint32_t index = fake_path(fixture->program, path);
    ARRAY_FOR_EACH (row, &fixture->figures.rows)
        if (row->path == index)
            return &row->in[SPAN_RUN];
    fail_msg("no row for %s", path);
    abort();
}

static void amdahls_two_values_hold(void **state)
{
    struct fixture *f = *state;
    fake_frames(f->program, "main", 100, 50, 50);
    fake_calls(f->program, "main", "/Small", 100, 0.5, 0.5);
    fake_calls(f->program, "main", "/Half", 100, 25, 25);
    fake_calls(f->program, "main", "/Rest", 100, 24.5, 24.5);

    compute(f, (struct figures_request){TREE_PATHS, NO_INDEX, 200, false});
    assert_near(figures_of(f, "/Small")->half_cut_fps, 20.2, 0.005);
    compute(f, (struct figures_request){TREE_PATHS, NO_INDEX, 1.5, false});
    assert_near(figures_of(f, "/Half")->half_cut_fps, 24.0, 1e-9);
    compute(f, FIGURES_DEFAULT);
    assert_near(figures_of(f, "/Half")->half_cut_fps, 80.0 / 3, 1e-9);
    assert_near(figures_of(f, "/Half")->saved_ms, 12.5, 1e-9);
}

static void a_capped_loop_speaks_of_its_uncapped_rate(void **state)
{
    struct fixture *f = *state;
    fake_frames(f->program, "main", 10, 20, 5);
    fake_calls(f->program, "main", "/Frame", 10, 20, 5);
    fake_calls(f->program, "main", "/Frame>/Frame/Vsync~", 10, 15, 15);
    compute(f, FIGURES_DEFAULT);

    struct loop_figures loop = loop_figures(fake_summary(f->program), 0, SPAN_RUN);
    assert_true(loop.capped);
    assert_near(loop.fps, 50, 1e-9);
    assert_near(loop.uncapped_fps, 200, 1e-9);
    assert_near(figures_of(f, "/Frame")->frame_ms, 20, 1e-9);
    assert_near(figures_of(f, "/Frame")->half_cut_fps, 400, 1e-9);
    assert_true(isnan(figures_of(f, "/Frame/Vsync")->half_cut_fps));
}

static void work_on_other_threads_gives_a_range(void **state)
{
    struct fixture *f = *state;
    fake_frames(f->program, "main", 10, 10, 10);
    fake_calls(f->program, "main", "/Solve", 10, 4, 4);
    fake_calls(f->program, "worker", "/Solve", 10, 4, 4);
    fake_calls(f->program, "worker", "/Stream", 30, 10, 10);
    compute(f, FIGURES_DEFAULT);

    assert_near(figures_of(f, "/Solve")->half_cut_fps, 125, 1e-9);
    assert_near(figures_of(f, "/Solve")->half_cut_fps_high, 1000.0 / 6, 1e-9);
    assert_near(figures_of(f, "/Stream")->half_cut_fps, 100, 1e-9);
    assert_near(figures_of(f, "/Stream")->half_cut_fps_high, 200, 1e-9);
    column_write(COLUMN_HALF_CUT, figures_of(f, "/Solve"), &f->text);
    assert_string_equal(text_string(&f->text), "125-167");

    compute(f,
            (struct figures_request){TREE_PATHS, fake_thread(f->program, "main"), HALF_CUT, false});
    assert_int_equal(f->figures.rows.count, 1);
    assert_near(figures_of(f, "/Solve")->total_ms, 40, 1e-9);
}

static void a_row_uses_the_loop_in_which_it_spends_most(void **state)
{
    struct fixture *f = *state;
    fake_frames(f->program, "main", 10, 10, 10);
    fake_frames(f->program, "audio", 100, 1, 1);
    fake_calls(f->program, "main", "/Mix", 10, 1, 1);
    fake_calls(f->program, "audio", "/Mix", 100, 0.5, 0.5);
    compute(f, FIGURES_DEFAULT);
    assert_int_equal(headline_loop(fake_summary(f->program)), 0);
    assert_near(figures_of(f, "/Mix")->half_cut_fps, 1000 / 0.75, 1e-9);
    assert_near(figures_of(f, "/Mix")->half_cut_fps_high, 1000 / 0.75, 1e-9);
    assert_near(figures_of(f, "/Mix")->frame_ms, 0.5, 1e-9);
    assert_near(figures_of(f, "/Mix")->frame_self_ms, 0.5, 1e-9);
    assert_near(figures_of(f, "/Mix")->frame_calls, 1, 1e-9);
}

static void without_frames_there_is_a_speedup(void **state)
{
    struct fixture *f = *state;
    fake_calls(f->program, "main", "/Parse", 1, 30, 30);
    fake_calls(f->program, "main", "/Emit", 1, 10, 10);
    fake_calls(f->program, "main", "/Wait~", 1, 60, 60);
    compute(f, FIGURES_DEFAULT);
    assert_near(figures_of(f, "/Parse")->speedup, 1.6, 1e-9);
    assert_true(isnan(figures_of(f, "/Parse")->half_cut_fps));
    assert_true(isnan(figures_of(f, "/Parse")->frame_ms));
    assert_true(isnan(figures_of(f, "/Wait")->speedup));
}

static void the_call_tree_keeps_callers_apart(void **state)
{
    struct fixture *f = *state;
    fake_calls(f->program, "main", "/A", 1, 3, 1);
    fake_calls(f->program, "main", "/A>/Lib/Copy", 1, 2, 2);
    fake_calls(f->program, "main", "/Lib/Copy", 1, 5, 5);
    compute(f, FIGURES_DEFAULT);
    assert_near(figures_of(f, "/Lib")->total_ms, 7, 1e-9);
    assert_true(isnan(figures_of(f, "/Lib")->count));

    compute(f, (struct figures_request){TREE_CALLS, NO_INDEX, HALF_CUT, false});
    assert_int_equal(f->figures.rows.count, 3);
    assert_near(figures_of(f, "/Lib/Copy")->share_percent, 200.0 / 3, 1e-9);
}

static void percentiles_are_absent_once_a_histogram_is_left_out(void **state)
{
    struct fixture *f = *state;
    fake_calls(f->program, "main", "/A", 5, 1, 1);
    fake_calls(f->program, "worker", "/A", 5, 9, 9);
    fake_summary(f->program)->contexts.items[1].in[SPAN_RUN].calls.histogram = NULL;
    compute(f, FIGURES_DEFAULT);
    assert_true(isnan(figures_of(f, "/A")->p99_ms));
    assert_near(figures_of(f, "/A")->max_ms, 9, 1e-9);
}

static void every_value_fits_its_column(void **state)
{
    struct fixture *f = *state;
    for (enum column_id column = COLUMN_COUNT; column < COLUMN_END; column++) {
        double most = columns[column].unit == UNIT_PERCENT  ? 100
                      : columns[column].unit == UNIT_FACTOR ? 999
                                                            : 1e18;
        size_t width = (size_t)columns[column].width;
        for (int step = -900; step < 1800 && pow(10, step / 100.0) <= most; step++) {
            text_truncate(&f->text, 0);
            unit_write(columns[column].unit, pow(10, step / 100.0) * 0.99996, &f->text);
            assert_in_range(text_length(&f->text), 1, columns[column].high ? width / 2 : width);
        }
    }
}

static void the_table_aligns_wide_names_and_disarms_escapes(void **state)
{
    struct fixture *f = *state;
    fake_calls(f->program, "main", "/한글", 1, 3, 3);
    fake_calls(f->program, "main", "/a\x1b[2J", 1, 1, 1);
    fake_publish(f->program);
    compute(f, FIGURES_DEFAULT);
    table_write(&f->figures, &(struct text_report){"running", .sort = COLUMN_SHARE}, &f->text);
    assert_contains(
        text_string(&f->text),
        "SCOPE     count   total    self  share     avg     max  speed-up     avg  share\n"
        "한글          1  3.00ms  3.00ms  75.0%  3.00ms  3.00ms     1.60x  3.00ms  75.0%\n"
        "a\\x1b[2J      1  1.00ms  1.00ms  25.0%  1.00ms  1.00ms     1.14x  1.00ms  25.0%\n");
}

static void one_frame_is_not_frames(void **state)
{
    struct fixture *f = *state;
    fake_frames(f->program, "main", 1, 10, 10);
    fake_publish(f->program);
    compute(f, FIGURES_DEFAULT);
    table_write(&f->figures, &(struct text_report){"running", .sort = COLUMN_SHARE}, &f->text);
    assert_contains(text_string(&f->text), "main: 1 frame, ");
}

static void a_pool_has_a_summed_rate_and_a_speedup(void **state)
{
    struct fixture *f = *state;
    struct summary *summary = fake_summary(f->program);
    fake_frames(f->program, "worker-*", 400, 10, 2);
    fake_calls(f->program, "worker-*", "/Serve", 400, 2, 2);
    summary->threads.items[0].members = 4;
    summary->threads.items[0].frames[SPAN_RUN].active_ns = 1e9;
    pushed(&summary->slow_frames)->only_worst = true;
    compute(f, FIGURES_DEFAULT);
    table_write(&f->figures, &(struct text_report){"running", .sort = COLUMN_SHARE}, &f->text);
    assert_contains(text_string(&f->text), "400 frames, 400 a second on 4 threads");
    assert_contains(text_string(&f->text), " 2.00x ");
    assert_contains(text_string(&f->text), "No slow frames. The worst:");
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(amdahls_two_values_hold),
        TEST(a_capped_loop_speaks_of_its_uncapped_rate),
        TEST(work_on_other_threads_gives_a_range),
        TEST(a_row_uses_the_loop_in_which_it_spends_most),
        TEST(without_frames_there_is_a_speedup),
        TEST(the_call_tree_keeps_callers_apart),
        TEST(percentiles_are_absent_once_a_histogram_is_left_out),
        TEST(every_value_fits_its_column),
        TEST(the_table_aligns_wide_names_and_disarms_escapes),
        TEST(one_frame_is_not_frames),
        TEST(a_pool_has_a_summed_rate_and_a_speedup),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

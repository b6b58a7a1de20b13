/* Rows across threads: jobs, pools and requests, on summaries that can be worked out by hand. */
#include "protocol/report/column.h"
#include "tests/support/fake_program.h"
#include "tests/support/unit.h"

static struct fake_program *program;
static struct figures figures;
static struct text text;

static int set_up(void **state)
{
    (void)state;
    program = fake_start("game", 7);
    return 0;
}

static int tear_down(void **state)
{
    (void)state;
    fake_free(program);
    figures_free(&figures);
    text_free(&text);
    return 0;
}

static void compute(enum tree_kind tree)
{
    struct figures_request request = {tree, NO_INDEX, HALF_CUT, false};
    assert_true(figures_compute(&figures, fake_summary(program), request));
}

static const struct row *find(const char *path)
{
    ARRAY_FOR_EACH (row, &figures.rows) {
        text_truncate(&text, 0);
        figures_row_path_write(&figures, row, &text);
        if (strcmp(text_string(&text), path) == 0)
            return row;
    }
    return NULL;
}

static const struct row *row_of(const char *path)
{
    const struct row *row = find(path);
    if (row)
        return row;
    fail_msg("no row for %s", path);
    abort();
}

#define RUN(path) (row_of(path)->in[SPAN_RUN])

static void set_site(const char *path, uint32_t line)
{
    uint32_t index = fake_path(program, path);
    fake_summary(program)->paths.items[index].file = "game.c";
    fake_summary(program)->paths.items[index].line = line;
}

static void set_members(const char *thread, uint32_t members)
{
    uint32_t index = fake_thread(program, thread);
    fake_summary(program)->threads.items[index].members = members;
}

static bool ranks_above(const char *one, const char *other)
{
    return column_compare(COLUMN_HALF_CUT, SPAN_RUN, row_of(one), row_of(other)) < 0;
}

static void a_job_that_either_thread_takes_is_one_row(void **state)
{
    (void)state;
    fake_frames(program, "main", 80, 26, 26);
    fake_calls(program, "main", "/Physics", 80, 16, 8);
    fake_calls(program, "main", "/Physics>/Physics/Job", 40, 16, 16);
    fake_calls(program, "worker", "/Job", 40, 16, 16);
    fake_calls(program, "main", "/Render", 80, 10, 10);
    set_site("/Physics/Job", 11);
    set_site("/Job", 11);
    compute(TREE_FLAT);

    assert_int_equal(figures.rows.count, 3);
    assert_near(RUN("*/Job").count, 80, 0);
    assert_near(RUN("*/Job").frame_ms, 16, 1e-9);
    assert_near(RUN("*/Job").half_cut_fps, 1000.0 / 22, 1e-9);
    assert_near(RUN("*/Job").half_cut_fps_best, 1000.0 / 18, 1e-9);
    assert_near(RUN("*/Job").half_cut_fps_high, 1000.0 / 18, 1e-9);
    assert_near(RUN("/Physics").frame_ms, 16, 1e-9);
    assert_true(ranks_above("*/Job", "/Render"));

    const struct row *job = row_of("*/Job");
    text_truncate(&text, 0);
    figures_row_threads_write(&figures, job, SPAN_RUN, &text);
    assert_string_equal(text_string(&text), "main, worker");
}

static void a_job_inside_itself_counts_once(void **state)
{
    (void)state;
    fake_calls(program, "main", "/Job", 1, 10, 4);
    fake_calls(program, "main", "/Job>/Job/Help", 1, 6, 1);
    fake_calls(program, "main", "/Job>/Job/Help>/Job/Help/Job", 1, 5, 3);
    fake_calls(program, "main", "/Job>/Job/Help>/Job/Help/Job>/Job/Help/Job", 1, 2, 2);
    set_site("/Job", 11);
    set_site("/Job/Help/Job", 11);
    compute(TREE_FLAT);
    assert_near(RUN("*/Job").total_ms, 10, 1e-9);
    assert_near(RUN("*/Job").self_ms, 9, 1e-9);
    assert_near(RUN("/Job/Help").total_ms, 6, 1e-9);
}

static void scopes_that_only_share_a_name_stay_apart(void **state)
{
    (void)state;
    fake_calls(program, "main", "/AI>/AI/Update", 1, 1, 1);
    fake_calls(program, "worker", "/UI>/UI/Update", 1, 1, 1);
    set_site("/AI/Update", 1);
    set_site("/UI/Update", 2);
    fake_calls(program, "main", "/Users/Scan", 1, 1, 1);
    fake_calls(program, "worker", "/Orders/Scan", 1, 1, 1);
    fake_calls(program, "main", "/AI>/AI/Tick", 1, 1, 1);
    fake_calls(program, "main", "/UI>/UI/Tick", 1, 1, 1);
    compute(TREE_FLAT);
    assert_int_equal(figures.rows.count, 10); /* with the four parents */
    ARRAY_FOR_EACH (row, &figures.rows)
        assert_int_equal(row->path_count, 1);
}

static void a_job_with_two_sites_is_one_row(void **state)
{
    (void)state;
    fake_calls(program, "main", "/Solve>/Solve/Contact", 2, 1, 1);
    fake_calls(program, "worker", "/Contact", 1, 2, 2);
    set_site("/Solve/Contact", 1);
    set_site("/Contact", 2);
    assert_true(summary_may_share_scopes(fake_summary(program)));
    compute(TREE_FLAT);
    assert_near(RUN("*/Contact").total_ms, 4, 1e-9);
}

static void a_handle_on_several_threads_is_one_row(void **state)
{
    (void)state;
    fake_calls(program, "main", "/Step>/Step/Collide", 1, 1, 1);
    fake_calls(program, "worker", "/Run>/Run/Collide", 1, 2, 2);
    compute(TREE_FLAT);
    assert_near(RUN("*/Collide").total_ms, 3, 1e-9);
    assert_near(RUN("/Run").total_ms, 2, 1e-9);
    assert_null(find("/Step/Collide"));
}

static void work_on_workers_ranks_by_its_likely_gain(void **state)
{
    (void)state;
    fake_frames(program, "main", 10, 10, 10);
    fake_calls(program, "main", "/Wait", 10, 7, 7);
    fake_calls(program, "main", "/Draw", 10, 3, 3);
    fake_calls(program, "worker-*", "/Solve", 40, 5, 4.5);
    fake_calls(program, "worker-*", "/Solve>/Solve/Merge", 10, 2, 2);
    fake_calls(program, "worker-*", "/Sort", 40, 2, 2);
    fake_calls(program, "loader", "/Stream", 10, 16, 16);
    set_members("worker-*", 4);
    compute(TREE_FLAT);
    assert_near(RUN("/Solve").speedup, 1, 1e-9);
    assert_near(RUN("/Solve").half_cut_fps_best, 1000 / 7.5, 1e-9);
    assert_near(RUN("/Solve/Merge").half_cut_fps_best, 1000 / 9.0, 1e-9);
    assert_true(ranks_above("/Solve", "/Draw"));
    assert_true(ranks_above("/Draw", "/Sort"));
    assert_true(ranks_above("/Sort", "/Stream"));
}

static void a_child_never_promises_more_than_its_parent(void **state)
{
    (void)state;
    fake_frames(program, "one", 10, 10, 10);
    fake_frames(program, "other", 10, 4, 4);
    fake_calls(program, "one", "/Serve", 10, 5, 3);
    fake_calls(program, "one", "/Serve>/Serve/Query", 10, 2, 2);
    fake_calls(program, "other", "/Serve>/Serve/Query", 10, 4, 4);
    fake_calls(program, "pool", "/Batch", 80, 1, 0.25);
    fake_calls(program, "pool", "/Batch>/Batch/Serial", 10, 6, 6);
    set_members("pool", 8);
    compute(TREE_PATHS);
    assert_int_equal(figures.rows.count, 4);
    ARRAY_FOR_EACH (row, &figures.rows) {
        if (row->parent == NO_INDEX)
            continue;
        const struct row_figures *parent = &figures.rows.items[row->parent].in[SPAN_RUN];
        assert_true(row->in[SPAN_RUN].half_cut_fps <= parent->half_cut_fps);
        assert_true(row->in[SPAN_RUN].half_cut_fps_best <= parent->half_cut_fps_best);
        assert_true(row->in[SPAN_RUN].half_cut_fps_high <= parent->half_cut_fps_high);
    }
}

static void an_event_loop_is_measured_per_request(void **state)
{
    (void)state;
    fake_frames(program, "main", 100, 2, 1);
    fake_requests(program, 1000, 0.02, 0.02);
    fake_calls(program, "main", "/epoll~", 100, 1, 1);
    fake_calls(program, "main", "/read", 100, 0.4, 0.2);
    fake_calls(program, "main", "/read>/GET!", 1000, 0.02, 0.02);
    fake_calls(program, "main", "/write", 100, 0.6, 0.6);
    fake_calls(program, "main", "/load", 1, 5000, 5000);
    fake_summary(program)->contexts.items[4].in[SPAN_RUN].framed_self_ns = 0;
    fake_frames(program, "timer", 10, 100, 1);
    fake_calls(program, "timer", "/expire", 10, 1, 1);
    compute(TREE_FLAT);

    assert_int_equal(row_of("/write")->loop, fake_thread(program, "requests"));
    assert_near(RUN("/write").frame_ms, 0.06, 1e-9);
    assert_near(RUN("/write").frame_calls, 0.1, 1e-9);
    assert_near(RUN("/write").work_percent, 60, 1e-9);
    assert_near(RUN("/GET").work_percent, 20, 1e-9);
    assert_near(RUN("/epoll").work_percent, 0, 0);
    assert_near(RUN("/load").work_percent, 0, 0);
    assert_near(RUN("/GET").speedup, 1 / 0.9, 1e-9);
    assert_true(ranks_above("/write", "/GET"));
    assert_int_equal(row_of("/expire")->loop, fake_thread(program, "timer"));
    assert_true(ranks_above("/GET", "/expire"));

    struct figures_request served = {TREE_PATHS, fake_thread(program, "requests"), HALF_CUT, false};
    assert_true(figures_compute(&figures, fake_summary(program), served));
    assert_null(find("/expire"));
    assert_near(RUN("/write").work_percent, 60, 1e-9);
}

static void in_a_game_only_other_threads_requests_leave_the_frames(void **state)
{
    (void)state;
    fake_frames(program, "main", 100, 16, 8);
    fake_summary(program)->threads.items[0].paced = true;
    fake_requests(program, 10, 20, 20);
    fake_calls(program, "main", "/Chat!", 5, 20, 20);
    fake_calls(program, "worker", "/Job", 100, 2, 2);
    fake_calls(program, "worker", "/Fetch!>/Fetch/Decode", 5, 20, 20);
    compute(TREE_PATHS);
    assert_near(RUN("/Chat").frame_ms, 1, 1e-9);
    assert_near(RUN("/Job").frame_ms, 2, 1e-9);
    assert_int_equal(row_of("/Fetch/Decode")->loop, fake_thread(program, "requests"));
    assert_near(RUN("/Fetch/Decode").frame_ms, 10, 1e-9);
    assert_near(RUN("/Fetch/Decode").work_percent, 50, 1e-9);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_job_that_either_thread_takes_is_one_row),
        TEST(a_job_inside_itself_counts_once),
        TEST(scopes_that_only_share_a_name_stay_apart),
        TEST(a_job_with_two_sites_is_one_row),
        TEST(a_handle_on_several_threads_is_one_row),
        TEST(work_on_workers_ranks_by_its_likely_gain),
        TEST(a_child_never_promises_more_than_its_parent),
        TEST(an_event_loop_is_measured_per_request),
        TEST(in_a_game_only_other_threads_requests_leave_the_frames),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

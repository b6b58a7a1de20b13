/* Loops that take turns on the threads of one pool. */
#include "tests/library/pool.h"

static uint32_t check_loop(struct task task, double fps)
{
    const struct row *row = machine_row(figures, task.scope);
    struct loop_figures loop = loop_figures(figures->summary, row->loop, SPAN_RUN);
    double work_ms = (double)(task.ns + task.shared_ns) / MS;
    assert_near(loop.fps, fps, 1e-6);
    assert_near(loop.per_second, fps, 0.04 * fps);
    assert_near(loop.frame_max_ms, 1000 / fps, 1e-6);
    assert_near(loop.worst_ms, work_ms, 1e-6);
    assert_near(loop.work_ms, work_ms, task.mark_at == MARK_BETWEEN ? 0.1 * work_ms : 1e-6);
    assert_near(row->in[SPAN_RUN].frame_ms, (double)task.ns / MS, 1e-6);
    assert_near(row->in[SPAN_RUN].frame_calls, 1, 1e-6);
    assert_near(row->in[SPAN_RECENT].frame_ms, (double)task.ns / MS, 1e-6);
    return row->loop;
}

/* 4 ms more make a frame of either loop slow. */
static void check_hitch(struct task *task, uint32_t loop, int every)
{
    uint64_t before = figures->summary->slow_frame_count;
    task->ns += 4 * MS;
    run_ticks(1, 1);
    task->ns -= 4 * MS;
    run_ticks(100, every);
    const struct summary *summary = figures->summary;
    const struct summary_slow_frame *frame = &summary->slow_frames.items[before];
    assert_int_equal(summary->slow_frame_count, before + 1);
    assert_int_equal(frame->thread, loop);
    assert_int_equal(frame->work_ns, task->ns + task->shared_ns + 4 * MS);
    assert_near(frame->cpu_ns, frame->work_ns, 0.1 * MS);
    assert_string_equal(summary->paths.items[frame->scopes.items->path].name, task->scope + 1);
    assert_near(frame->scopes.items->usual_ns, task->ns, 0.01 * MS);
}

static void check_two_loops(int every)
{
    start_pool();
    run_ticks(1000, every);
    assert_int_equal(count_loops(), 2);
    uint32_t first = check_loop(fast, 100), second = check_loop(slow, 100.0 / every);
    assert_near(machine_row(figures, fast.scope)->in[SPAN_RUN].count, 1000, 0);
    assert_near(machine_row(figures, fast.scope)->in[SPAN_RUN].total_ms, 1000, 1e-6);
    assert_int_equal(figures->summary->slow_frame_count, 0);
    assert_int_equal(figures->summary->slow_frames.count, 0);
    assert_false(summary_stalled(figures->summary));
    check_hitch(&fast, first, every);
    check_hitch(&slow, second, every);
}

MACHINE_TEST(two_loops_on_one_pool_are_apart)
{
    check_two_loops(10);
    assert_string_equal(figures->summary->threads.items[0].name, "pool");
    assert_string_equal(figures->summary->threads.items[1].name, "pool (Net)");
}

MACHINE_TEST(two_loops_are_apart_if_both_mark_before_their_work)
{
    fast.mark_at = slow.mark_at = MARK_FIRST;
    pool.wait = "/Queue";
    check_two_loops(10);
}

MACHINE_TEST(two_loops_are_apart_if_the_fast_one_marks_before_its_work)
{
    fast.mark_at = MARK_FIRST;
    check_two_loops(10);
}

MACHINE_TEST(two_loops_are_apart_if_the_slow_one_marks_before_its_work)
{
    slow.mark_at = MARK_FIRST;
    pool.wait = "/Park";
    check_two_loops(10);
}

MACHINE_TEST(two_loops_are_apart_if_one_marks_in_the_middle)
{
    fast.mark_at = MARK_BETWEEN;
    fast.shared_ns = MS / 2;
    check_two_loops(10);
}

MACHINE_TEST(two_loops_are_apart_if_they_have_one_rate)
{
    check_two_loops(1);
}

MACHINE_TEST(a_scope_in_both_counts_for_each_what_it_did_there)
{
    fast.mark_at = slow.mark_at = MARK_FIRST;
    fast.shared_ns = MS;
    slow.shared_ns = MS / 2;
    pool.wrapper = "/Task";
    check_two_loops(10);
    const struct row *shared = machine_row(figures, "/Shared");
    assert_int_equal(shared->loop, machine_row(figures, fast.scope)->loop);
    assert_near(shared->in[SPAN_RUN].frame_ms, 1, 1e-6);
    assert_near(shared->in[SPAN_RUN].frame_calls, 1, 1e-6);
}

MACHINE_TEST(one_of_them_may_be_unrolled_and_a_third_may_come)
{
    struct task third = {3, MARK_LAST, "/Disk", 2 * MS, 0};
    start_pool();
    for (int tick = 0; tick < 1000; tick++) {
        fast.place = tick % 2 * 2;
        uint64_t ns = run(fast);
        ns += tick >= 500 && tick % 5 == 0 ? run(third) : 0;
        ns += tick % 10 == 1 ? run(slow) : 0;
        machine_sleep(TICK_MS * MS - ns);
    }
    figures = machine_publish();
    assert_int_equal(count_loops(), 3);
    check_loop(slow, 10);
    check_loop(third, 20);
    uint32_t loop = machine_row(figures, fast.scope)->loop;
    assert_near(loop_figures(figures->summary, loop, SPAN_RUN).fps, 100, 0.5);
}

MACHINE_TEST(a_loop_that_starts_late_leaves_the_first_its_slow_frames)
{
    pool.wait = "/Queue";
    start_pool();
    run_ticks(100, 0);
    fast.ns = 7 * MS;
    run_ticks(1, 0);
    fast.ns = MS;
    run_ticks(100, 0);
    run_ticks(1000, 10);
    assert_int_equal(count_loops(), 2);
    check_loop(slow, 10);
    assert_int_equal(figures->summary->slow_frame_count, 1);
    assert_int_equal(figures->summary->slow_frames.items->thread, check_loop(fast, 100));
}

MACHINE_TEST(a_stall_is_that_of_the_loop_whose_scope_is_open)
{
    start_pool();
    run_ticks(200, 10);
    actor_begin(--pool.threads, "/Net");
    actor_begin(pool.threads, "Reconnect"); /* which no frame has had */
    run_ticks(250, 0);
    const struct summary *summary = figures->summary;
    assert_int_equal(loop_health(summary, machine_row(figures, "/Net")->loop), LOOP_STALLED);
    assert_int_equal(loop_health(summary, machine_row(figures, "/Physics")->loop), LOOP_HEALTHY);
}

static void check_rate_as_threads_are_replaced(int every)
{
    start_pool();
    run_ticks(200, every);
    for (int i = 0; i < 100; i++) {
        actor_quit(i % POOL);
        actor_start(i % POOL, "pool");
        run_ticks(10, every);
    }
    figures = machine_publish();
    uint32_t loop = machine_row(figures, fast.scope)->loop;
    assert_near(loop_figures(figures->summary, loop, SPAN_RUN).per_second, 100, 1e-6);
}

MACHINE_TEST(new_threads_do_not_lower_the_rate)
{
    check_rate_as_threads_are_replaced(0);
}

MACHINE_TEST(new_threads_do_not_lower_the_rate_of_one_of_two_loops)
{
    check_rate_as_threads_are_replaced(10);
}

MACHINE_TEST(a_hitch_in_a_threads_first_task_is_a_slow_frame)
{
    start_pool();
    run_ticks(200, 10);
    actor_quit(0);
    actor_start(0, "pool");
    pool.in_order = 0;
    check_hitch(&fast, machine_row(figures, fast.scope)->loop, 10);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(two_loops_on_one_pool_are_apart),
        cmocka_unit_test(two_loops_are_apart_if_both_mark_before_their_work),
        cmocka_unit_test(two_loops_are_apart_if_the_fast_one_marks_before_its_work),
        cmocka_unit_test(two_loops_are_apart_if_the_slow_one_marks_before_its_work),
        cmocka_unit_test(two_loops_are_apart_if_one_marks_in_the_middle),
        cmocka_unit_test(two_loops_are_apart_if_they_have_one_rate),
        cmocka_unit_test(a_scope_in_both_counts_for_each_what_it_did_there),
        cmocka_unit_test(one_of_them_may_be_unrolled_and_a_third_may_come),
        cmocka_unit_test(a_loop_that_starts_late_leaves_the_first_its_slow_frames),
        cmocka_unit_test(a_stall_is_that_of_the_loop_whose_scope_is_open),
        cmocka_unit_test(new_threads_do_not_lower_the_rate),
        cmocka_unit_test(new_threads_do_not_lower_the_rate_of_one_of_two_loops),
        cmocka_unit_test(a_hitch_in_a_threads_first_task_is_a_slow_frame),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

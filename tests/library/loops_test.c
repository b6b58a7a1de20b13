/* Which threads are one loop. */
#include "tests/library/actors.h"
#include "tests/support/random.h"

static const struct summary *summary;

static uint32_t thread_named(const char *name)
{
    for (uint32_t i = 0; i < summary->threads.count; i++)
        if (strcmp(summary->threads.items[i].name, name) == 0)
            return i;
    fail_msg("no thread is named %s", name);
    abort();
}

static struct loop_figures loop_named(const char *name)
{
    return loop_figures(summary, thread_named(name), SPAN_RUN);
}

/* At 100 and 10 frames a second, with one name. */
static void run_two_loops(int second_place)
{
    actor_start(0, "game");
    actor_start(1, "game");
    actor_mark(0, 0);
    actor_mark(1, second_place);
    for (int frame = 0; frame < 100; frame++) {
        if (frame % 10 == 0)
            actor_begin(1, "/Logic");
        actor_scope(0, "/Render", 2 * MS);
        actor_begin_idle(0, "/Sleep");
        actor_sleep(0, 8 * MS);
        actor_end(0);
        actor_mark(0, 0);
        if (frame % 10 == 9) {
            actor_end(1);
            actor_mark(1, second_place);
        }
    }
    summary = machine_publish()->summary;
    assert_int_equal(summary->threads.count, 2);
    assert_near(loop_named("game").per_second, 100, 1e-6);
    assert_near(loop_named("game").work_ms, 2, 1e-6);
    assert_near(loop_named("game (Logic)").per_second, 10, 1e-6);
    assert_near(loop_named("game (Logic)").work_ms, 100, 1e-6);
}

/* Half a second of frames, each of which waits for a job on actor 2. */
static void play_with_job(int actor, const char *job)
{
    for (int frame = 0; frame < 25; frame++) {
        actor_mark(actor, actor);
        actor_scope(2, job, 4 * MS);
        actor_begin_idle(actor, "/Vsync");
        actor_sleep(actor, 16 * MS);
        actor_end(actor);
    }
}

MACHINE_TEST(a_menu_that_hands_over_to_the_game_leaves_no_stall_and_no_jobs_in_its_frames)
{
    actor_start(0, "menu");
    actor_start(1, "game");
    actor_start(2, "worker");
    const struct figures *figures = NULL;
    for (int window = 0; window < 26; window++) {
        play_with_job(window >= 6, window < 2 ? "/Load" : "/Job");
        figures = machine_publish();
        /* It might have hung, for all that is known before the game has lasted as long. */
        if (window < 9 || window > 12)
            assert_false(summary_stalled(figures->summary));
        else if (window == 10)
            assert_true(summary_stalled(figures->summary));
    }
    summary = figures->summary;
    assert_int_equal(headline_loop(summary), thread_named("game"));
    assert_near(machine_row(figures, "/Job")->in[SPAN_RUN].frame_ms, 4, 0.05);
    assert_near(machine_row(figures, "/Job")->in[SPAN_RUN].frame_calls, 1, 0.01);
    struct row_cost in_menu =
        figures_row_cost(figures, machine_row(figures, "/Load"), thread_named("menu"), SPAN_RUN);
    assert_near(in_menu.total_ms, 50 * 4, 1e-6);
    assert_int_equal(machine_row(figures, "/(unscoped)")->loop, thread_named("game"));
    assert_near(machine_row(figures, "/Load")->in[SPAN_RUN].frame_ms, 0, 0);
}

MACHINE_TEST(unnamed_threads_with_different_loops_are_apart)
{
    run_two_loops(1);
}

MACHINE_TEST(different_loops_are_apart_though_they_mark_through_one_wrapper)
{
    run_two_loops(0);
}

/* Each takes 1 ms for a turn and waits for the rest, but the last takes `sick_ms`. */
static void run_pool(int count, const char *const *names, int sick_ms)
{
    for (int i = 0; i < count; i++) {
        char name[24];
        snprintf(name, sizeof name, "worker-%d", i + 1);
        actor_start(i, names ? names[i] : name);
        actor_mark(i, 0);
    }
    for (int turn = 0; turn < 20; turn++) {
        for (int i = 0; i < count; i++)
            actor_begin(i, "/Serve");
        for (int ms = 1; ms <= 10; ms++) {
            machine_sleep(MS);
            for (int i = 0; i < count; i++) {
                if (ms == (i == count - 1 ? sick_ms : 1)) {
                    actor_end(i);
                    actor_begin_idle(i, "/Queue");
                }
            }
        }
        for (int i = 0; i < count; i++) {
            actor_end(i);
            actor_mark(i, 0);
        }
    }
}

MACHINE_TEST(a_pool_has_its_summed_rate_and_its_worst_member)
{
    run_pool(16, NULL, 9);
    for (int i = 0; i < 16; i++)
        actor_quit(i); /* before anything has been collected */
    summary = machine_publish()->summary;
    const struct summary_thread *pool = &summary->threads.items[thread_named("worker-*")];
    assert_int_equal(summary->threads.count, 1);
    assert_int_equal(pool->members, 16);
    assert_near(loop_named("worker-*").per_second, 1600, 1e-6);
    assert_near(loop_named("worker-*").fps, 100, 3);
    assert_string_equal(pool->worst_member.name, "worker-16");
    assert_int_equal(pool->worst_member.work_ns, 9 * MS);
}

MACHINE_TEST(a_member_that_is_always_slow_keeps_having_slow_frames)
{
    run_pool(8, NULL, 9);
    uint64_t before = machine_publish()->summary->slow_frame_count;
    actor_scope(7, "/Serve", 9 * MS);
    actor_mark(7, 0);
    summary = machine_publish()->summary;
    assert_int_equal(summary->slow_frame_count, before + 1);
    assert_near(summary->slow_frames.items[before].usual_work_ns, MS, 0.07 * MS);
}

MACHINE_TEST(a_stalled_member_is_the_worst)
{
    run_pool(4, NULL, 9);
    for (int i = 0; i < 4; i++) {
        actor_begin_request(i, "/Get");
        actor_work(i, i == 3 ? 5 * MS : MS);
        actor_end(i);
    }
    actor_begin_request(1, "/Get");
    for (int i = 0; i < 4; i++)
        if (i != 1)
            actor_begin_idle(i, "/Queue");
    machine_sleep(3000 * MS);
    summary = machine_publish()->summary;
    const struct summary_thread *threads = summary->threads.items;
    assert_string_equal(threads[thread_named("worker-*")].worst_member.name, "worker-2");
    assert_near(threads[thread_named("worker-*")].worst_member.work_ns, 3000 * MS, 10 * MS);
    assert_string_equal(threads[thread_named("requests")].worst_member.name, "worker-2");
    assert_int_equal(loop_health(summary, thread_named("requests")), LOOP_STALLED);
}

MACHINE_TEST(threads_with_one_loop_are_one_whatever_they_are_called)
{
    run_pool(2, (const char *[]){"north", "south"}, 1);
    summary = machine_publish()->summary;
    assert_int_equal(summary->threads.count, 1);
    assert_near(loop_figures(summary, 0, SPAN_RUN).per_second, 200, 1e-6);
}

MACHINE_TEST(a_thread_that_is_named_late_takes_its_figures_along)
{
    for (int i = 0; i < 2; i++)
        actor_start(i, "program");
    for (int frame = 0; frame < 20; frame++) {
        if (frame == 3) {
            machine_publish();
            actor_rename(0, "audio");
            actor_rename(1, "disk");
        }
        actor_mark(0, 0);
        actor_scope(0, "/Mix", 5 * MS);
        actor_scope(1, "/Read", 5 * MS);
    }
    const struct figures *figures = machine_publish();
    summary = figures->summary;
    assert_int_equal(summary->threads.count, 2);
    assert_near(loop_named("audio").frames, 19, 0);
    const struct row *read = machine_row(figures, "/Read");
    assert_int_equal(summary->contexts.items[read->first_context].thread, thread_named("disk"));
    assert_near(read->in[SPAN_RUN].total_ms, 100, 1e-9);
}

static void run_moving_loop(bool waits_idle)
{
    uint64_t seed = 1;
    for (int i = 0; i < 4; i++) {
        actor_start(i, "pool");
        if (waits_idle)
            actor_begin_idle(i, "/Queue");
    }
    for (int tick = 0; tick < 800; tick++) {
        int on = (int)random_below(&seed, tick < 100 ? 4 : 3); /* one gets no more turns */
        if (waits_idle)
            actor_end(on);
        actor_mark(on, 0);
        actor_scope(on, "/Tick", 4 * MS);
        actor_begin_idle(on, "/Pace");
        actor_sleep(on, 6 * MS);
        actor_end(on);
        if (waits_idle)
            actor_begin_idle(on, "/Queue");
    }
    summary = machine_publish()->summary;
    struct loop_figures loop = loop_named("pool");
    assert_near(loop.per_second, 100, 1);
    assert_near(loop.frame_max_ms, 10, 1e-6);
    assert_near(loop.worst_ms, 4, 1e-6);
    assert_int_equal(summary->slow_frames.count, 0);
    assert_false(summary_stalled(summary));
}

MACHINE_TEST(a_loop_that_moves_between_threads_keeps_its_pace)
{
    run_moving_loop(false);
}

MACHINE_TEST(a_moving_loop_keeps_its_pace_if_its_threads_wait_in_an_idle_scope)
{
    run_moving_loop(true);
}

MACHINE_TEST(threads_that_each_keep_a_pace_take_no_turns)
{
    for (int i = 0; i < 2; i++) {
        actor_start(i, "room");
        actor_begin_idle(i, "/Sleep");
    }
    for (int tick = 0; tick < 100; tick++) {
        actor_end(tick % 2);
        actor_mark(tick % 2, 0);
        actor_scope(tick % 2, "/Tick", 4 * MS);
        actor_begin_idle(tick % 2, "/Sleep");
        machine_sleep(6 * MS);
    }
    summary = machine_publish()->summary;
    assert_near(loop_named("room").fps, 50, 1e-6);
}

MACHINE_TEST(a_thread_for_each_frame_is_judged_against_the_others)
{
    for (int i = 0; i < 100; i++) {
        actor_start(0, "serve");
        actor_mark(0, 0);
        actor_scope(0, i % 2 ? "/Get" : "/Set", i == 70 ? 60 * MS : 2 * MS);
        actor_mark(0, 1);
        actor_quit(0);
        machine_sleep(MS);
    }
    summary = machine_publish()->summary;
    assert_int_equal(summary->threads.count, 1);
    assert_int_equal(summary->threads.items->members, 1);
    assert_int_equal(summary->slow_frame_count, 1);
    assert_int_equal(summary->slow_frames.count, 1);
    assert_int_equal(summary->slow_frames.items->work_ns, 60 * MS);
    assert_near(summary->slow_frames.items->usual_work_ns, 2 * MS, 0.07 * 2 * MS);
}

static void run_threads_that_mark_once(bool marks_first)
{
    for (int i = 0; i < 100; i++) {
        actor_start(0, "serve");
        if (marks_first)
            actor_mark(0, 0);
        actor_scope(0, "/Get", i == 70 ? 60 * MS : 2 * MS);
        if (!marks_first)
            actor_mark(0, 0);
        if (i % 9 == 0)
            machine_publish();
        actor_quit(0);
        machine_sleep(MS);
    }
    const struct figures *figures = machine_publish();
    summary = figures->summary;
    struct loop_figures loop = loop_figures(summary, headline_loop(summary), SPAN_RUN);
    assert_near(loop.frames, 99, 0);
    assert_near(loop.fps, loop.per_second, 0);
    assert_near(loop_named("serve (no frame)").frames, 0, 0);
    assert_near(loop.per_second, 99e3 / (99 * 3 + 58 - 1), 1e-6);
    assert_near(machine_row(figures, "/Get")->in[SPAN_RUN].frame_ms, (99 * 2 + 58) / 99.0, 1e-6);
    assert_int_equal(summary->slow_frames.count, 1);
    assert_int_equal(summary->slow_frames.items->work_ns, 60 * MS);
    assert_int_equal(summary->slow_frames.items->scopes.items->self_ns, 60 * MS);
}

MACHINE_TEST(threads_that_mark_once_after_their_work_are_a_frame_each)
{
    run_threads_that_mark_once(false);
}

MACHINE_TEST(threads_that_mark_once_before_their_work_are_a_frame_each)
{
    run_threads_that_mark_once(true);
}

static void serve_once(int marks)
{
    actor_start(5, "serve");
    while (marks--) {
        actor_scope(5, "/Get", 2 * MS);
        actor_mark(5, 0);
    }
    actor_quit(5);
    machine_sleep(MS);
}

MACHINE_TEST(threads_that_mark_once_stay_frames_after_one_marks_twice)
{
    for (int i = 0; i < 50; i++)
        serve_once(i == 10 ? 2 : 1);
    summary = machine_publish()->summary;
    assert_near(loop_named("serve").frames, 49, 0);
}

MACHINE_TEST(a_loop_may_move_after_threads_that_marked_once)
{
    serve_once(1);
    serve_once(1);
    run_moving_loop(false);
}

MACHINE_TEST(workers_that_never_get_a_job_have_no_frames)
{
    for (int i = 0; i < 4; i++) {
        actor_start(i, "worker");
        actor_scope(i, "/Start", MS);
        actor_mark(i, 0);
    }
    machine_sleep(1000 * MS);
    for (int i = 0; i < 4; i++)
        actor_quit(i);
    summary = machine_publish()->summary;
    assert_near(loop_named("worker").frames, 0, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(unnamed_threads_with_different_loops_are_apart),
        cmocka_unit_test(
            a_menu_that_hands_over_to_the_game_leaves_no_stall_and_no_jobs_in_its_frames),
        cmocka_unit_test(different_loops_are_apart_though_they_mark_through_one_wrapper),
        cmocka_unit_test(a_pool_has_its_summed_rate_and_its_worst_member),
        cmocka_unit_test(a_member_that_is_always_slow_keeps_having_slow_frames),
        cmocka_unit_test(a_stalled_member_is_the_worst),
        cmocka_unit_test(threads_with_one_loop_are_one_whatever_they_are_called),
        cmocka_unit_test(a_thread_that_is_named_late_takes_its_figures_along),
        cmocka_unit_test(a_loop_that_moves_between_threads_keeps_its_pace),
        cmocka_unit_test(a_moving_loop_keeps_its_pace_if_its_threads_wait_in_an_idle_scope),
        cmocka_unit_test(threads_that_each_keep_a_pace_take_no_turns),
        cmocka_unit_test(a_thread_for_each_frame_is_judged_against_the_others),
        cmocka_unit_test(threads_that_mark_once_after_their_work_are_a_frame_each),
        cmocka_unit_test(threads_that_mark_once_before_their_work_are_a_frame_each),
        cmocka_unit_test(threads_that_mark_once_stay_frames_after_one_marks_twice),
        cmocka_unit_test(a_loop_may_move_after_threads_that_marked_once),
        cmocka_unit_test(workers_that_never_get_a_job_have_no_frames),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* A game loop that is a fiber, and resumes on any of the threads that also run its jobs. */
#include "tests/library/actors.h"
#include "tests/support/random.h"

enum {
    WORKERS = 3,
    FRAME_US = 20000,
    WORK_US = 7000,
};

static uint64_t seed = 1;
static const struct figures *figures;
static const struct summary *summary;
static int on; /* the worker that runs the game's fiber */
static char game, next_level;

struct frame {
    const void *fiber;
    int threads;     /* that it may resume on */
    bool idles_away; /* it is suspended in its idle scope */
    uint64_t more_job_ns, more_draw_ns, more_vsync_ns, away_ns;
};

static void start_workers(void)
{
    static const char *const names[WORKERS] = {"worker-0", "worker-1", "worker-2"};
    for (int i = 0; i < WORKERS; i++)
        actor_start(i, names[i]);
}

static void resume(struct frame frame)
{
    on = (int)random_below(&seed, frame.threads ? (uint64_t)frame.threads : WORKERS);
    actor_enter(on, frame.fiber ? frame.fiber : &game);
}

/* 1 ms of input, three jobs of 4 ms side by side, 2 ms of drawing, and the vsync. */
static void run_frame(struct frame frame)
{
    resume(frame);
    actor_mark(on, 0);
    actor_scope(on, "Input", MS);
    actor_begin(on, "Fetch");
    actor_enter(on, NULL);
    actor_sleep(on, frame.away_ns);
    for (int i = 0; i < WORKERS; i++)
        actor_begin(i, "Physics");
    for (int i = 0; i < WORKERS; i++) {
        actor_work(i, i == 0 ? 4 * MS : i == WORKERS - 1 ? frame.more_job_ns : 0);
        actor_end(i);
    }
    resume(frame);
    actor_end(on);
    actor_scope(on, "Draw", 2 * MS + frame.more_draw_ns);
    actor_begin_idle(on, "Vsync");
    if (frame.idles_away)
        actor_enter(on, NULL);
    actor_sleep(on, (FRAME_US - WORK_US) * US + frame.more_vsync_ns);
    if (frame.idles_away)
        resume(frame);
    actor_end(on);
    actor_enter(on, NULL);
}

static void run_frames(int count, struct frame frame)
{
    while (count--)
        run_frame(frame);
}

static void publish(void)
{
    figures = machine_publish();
    summary = figures->summary;
}

static size_t count_loops(void)
{
    size_t count = 0;
    ARRAY_FOR_EACH (thread, &summary->threads)
        count += thread->marks_frames;
    return count;
}

static void assert_steady_game(double frames)
{
    publish();
    struct loop_figures loop = loop_figures(summary, headline_loop(summary), SPAN_RUN);
    assert_int_equal(count_loops(), 1);
    assert_string_equal(summary->threads.items[headline_loop(summary)].name, "fibers");
    assert_near(loop.frames, frames, 0);
    assert_near(loop.fps, 1e6 / FRAME_US, 1e-3);
    assert_near(loop.work_ms, WORK_US / 1e3, 1e-3);
    assert_int_equal(summary->slow_frames.count + summary->slow_frame_count, 0);
    assert_false(loop_is_pool(summary, headline_loop(summary)));

    const struct row_figures *physics = machine_row(figures, "/Physics")->in;
    assert_near(physics->frame_ms, 12, 0.2);
    assert_near(machine_row(figures, "/Draw")->in->frame_ms, 2, 0.05);
    assert_near(physics->half_cut_fps_best, 1e3 / 5, 2);
    assert_true(physics->half_cut_fps < 1e3 / 5 && physics->half_cut_fps_high > 1e3 / 5);
}

MACHINE_TEST(its_frames_run_from_mark_to_mark_on_any_thread)
{
    start_workers();
    run_frames(200, (struct frame){0});
    assert_steady_game(199);
}

MACHINE_TEST(it_idles_also_while_it_is_suspended_in_an_idle_scope)
{
    start_workers();
    run_frames(200, (struct frame){.idles_away = true});
    assert_steady_game(199);
}

MACHINE_TEST(it_loses_no_frame_if_it_first_moves_late)
{
    start_workers();
    run_frames(100, (struct frame){.threads = 1});
    publish();
    assert_int_equal(count_loops(), 1);
    run_frames(100, (struct frame){0});
    assert_steady_game(199);
}

MACHINE_TEST(the_next_levels_fiber_takes_it_over)
{
    start_workers();
    run_frames(150, (struct frame){0});
    machine_sleep(5000 * MS);
    run_frames(150, (struct frame){.fiber = &next_level});
    assert_steady_game(298);
}

/* As a C++ coroutine is, which its await_suspend hands on. */
MACHINE_TEST(it_may_be_resumed_before_the_last_thread_has_left_it)
{
    start_workers();
    run_frames(150, (struct frame){0});
    for (int frame = 0; frame < 20; frame++) {
        int next = (on + 1) % WORKERS;
        actor_enter(on, &game);
        actor_mark(on, 0);
        actor_scope(on, "Other", WORK_US * US);
        actor_begin_idle(on, "Vsync");
        actor_sleep(on, (FRAME_US - WORK_US) * US);
        actor_end(on);
        actor_enter(next, &game);
        if (frame == 19)
            actor_mark(next, 0);
        actor_enter(on, NULL);
        actor_enter(next, NULL);
        on = next;
    }
    publish();
    assert_int_equal(count_loops(), 1);
    assert_near(loop_figures(summary, 0, SPAN_RUN).frames, 170, 0);
    assert_near(loop_figures(summary, 0, SPAN_RUN).worst_ms, WORK_US / 1e3, 1e-3);
}

MACHINE_TEST(the_next_level_may_start_while_the_last_one_unloads)
{
    start_workers();
    run_frames(150, (struct frame){0});
    actor_start(WORKERS, "worker-3");
    actor_enter(WORKERS, &game);
    run_frames(2, (struct frame){.fiber = &next_level});
    actor_enter(WORKERS, NULL);
    run_frames(148, (struct frame){.fiber = &next_level});
    assert_steady_game(299);
}

MACHINE_TEST(it_stalls_if_it_is_never_resumed_from_a_scope_and_ends_if_from_none)
{
    start_workers();
    run_frames(500, (struct frame){0});
    actor_enter(0, &game);
    actor_begin(0, "WaitForJobs");
    actor_enter(0, NULL);
    machine_sleep(3000 * MS);
    publish();
    assert_int_equal(loop_health(summary, 0), LOOP_STALLED);
    assert_string_equal(summary->paths.items[summary->stacks.items->scopes.items->path].name,
                        "WaitForJobs");

    actor_enter(1, &game);
    machine_sleep(3000 * MS);
    publish();
    assert_int_equal(loop_health(summary, 0), LOOP_STALLED);

    actor_end(1);
    actor_enter(1, NULL);
    publish();
    assert_false(summary_stalled(summary));
    assert_true(loop_has_ended(summary, 0));
}

MACHINE_TEST(a_visit_to_another_thread_leaves_the_idling_to_its_own)
{
    start_workers();
    for (int frame = 0; frame < 200; frame++) {
        int thread = frame == 0 ? 1 : 0;
        actor_enter(thread, &game);
        actor_mark(thread, 0);
        actor_scope(thread, "Script", WORK_US * US);
        actor_enter(thread, NULL);
        actor_begin_idle(0, "Vsync");
        actor_sleep(0, (FRAME_US - WORK_US) * US);
        actor_end(0);
    }
    publish();
    assert_int_equal(count_loops(), 1);
    assert_near(loop_figures(summary, 0, SPAN_RUN).work_ms, WORK_US / 1e3, 0.1);
}

MACHINE_TEST(no_frame_spans_a_pause)
{
    start_workers();
    run_frames(150, (struct frame){0});
    prof_enable(false);
    run_frames(10, (struct frame){0});
    prof_enable(true);
    run_frames(150, (struct frame){0});
    assert_steady_game(298);
}

static void assert_cause(size_t index, const char *name, uint64_t ns, enum blame_role role)
{
    const struct summary_slow_frame *frame = &summary->slow_frames.items[index];
    const struct summary_blame *cause = slow_frame_cause(frame);
    assert_int_equal(frame->thread, headline_loop(summary));
    assert_non_null(cause);
    assert_string_equal(summary->paths.items[cause->path].name, name);
    assert_int_equal(cause->role, role);
    assert_near(cause->self_ns, ns, MS);
}

MACHINE_TEST(a_hitch_names_the_job_or_the_fibers_own_scope)
{
    const struct frame hitches[] = {
        {.more_job_ns = 100 * MS}, {.more_draw_ns = 80 * MS}, {.more_vsync_ns = 200 * MS}};
    start_workers();
    for (size_t i = 0; i < COUNT_OF(hitches); i++) {
        run_frames(50, (struct frame){0});
        run_frame(hitches[i]);
    }
    run_frames(5, (struct frame){0});
    publish();
    assert_int_equal(summary->slow_frame_count, 3);
    assert_int_equal(summary->slow_frames.count, 3);
    assert_cause(0, "Physics", 112 * MS, ROLE_AWAITED);
    assert_string_equal(slow_frame_why(&summary->slow_frames.items[0]), "blocked");
    assert_cause(1, "Draw", 82 * MS, ROLE_OWN);
    assert_string_equal(slow_frame_why(&summary->slow_frames.items[1]), "computing");
    assert_cause(2, "Vsync", 213 * MS, ROLE_IDLE);
}

MACHINE_TEST(with_no_job_to_blame_a_hitch_names_where_the_fiber_was_suspended)
{
    start_workers();
    run_frames(600, (struct frame){.idles_away = true});
    run_frame((struct frame){.idles_away = true, .away_ns = 90 * MS});
    run_frames(50, (struct frame){.idles_away = true});
    run_frame((struct frame){.idles_away = true, .more_vsync_ns = 200 * MS});
    run_frames(5, (struct frame){.idles_away = true});
    publish();
    assert_int_equal(summary->slow_frames.count, 2);
    const struct summary_blame *fetch = slow_frame_cause(&summary->slow_frames.items[0]);
    const struct summary_blame *vsync = slow_frame_cause(&summary->slow_frames.items[1]);
    assert_true(fetch && vsync);
    assert_string_equal(summary->paths.items[fetch->path].name, "Fetch");
    assert_near(fetch->self_ns, 94 * MS, 10 * US);
    assert_near(fetch->usual_ns, 4 * MS, 10 * US);
    assert_string_equal(summary->paths.items[vsync->path].name, "Vsync");
    assert_near(vsync->self_ns, 213 * MS, 10 * US);
}

MACHINE_TEST(each_frame_may_have_a_fiber_of_its_own)
{
    static char fibers[3];
    start_workers();
    for (int frame = 0; frame < 300; frame++)
        run_frame((struct frame){.fiber = &fibers[frame % 3], .idles_away = true});
    assert_steady_game(299);
}

/* Each marks once in its turn, as one thread's loop over the rooms would. */
MACHINE_TEST(several_fibers_at_one_place_are_not_taken_for_one)
{
    static char rooms[2];
    start_workers();
    for (int turn = 0; turn < 400; turn++) {
        on = turn % WORKERS;
        actor_enter(on, &rooms[turn < 10 ? 0 : turn % 2]);
        actor_mark(on, 0);
        actor_scope(on, "Tick", 2 * MS);
        actor_enter(on, NULL);
    }
    publish();
    uint64_t frames = 0;
    ARRAY_FOR_EACH (thread, &summary->threads)
        frames += thread->frames[SPAN_RUN].work.count;
    assert_in_range(frames, 390, 400);
    assert_int_equal(summary->slow_frames.count, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(its_frames_run_from_mark_to_mark_on_any_thread),
        cmocka_unit_test(it_idles_also_while_it_is_suspended_in_an_idle_scope),
        cmocka_unit_test(it_loses_no_frame_if_it_first_moves_late),
        cmocka_unit_test(the_next_levels_fiber_takes_it_over),
        cmocka_unit_test(it_may_be_resumed_before_the_last_thread_has_left_it),
        cmocka_unit_test(the_next_level_may_start_while_the_last_one_unloads),
        cmocka_unit_test(it_stalls_if_it_is_never_resumed_from_a_scope_and_ends_if_from_none),
        cmocka_unit_test(a_visit_to_another_thread_leaves_the_idling_to_its_own),
        cmocka_unit_test(no_frame_spans_a_pause),
        cmocka_unit_test(a_hitch_names_the_job_or_the_fibers_own_scope),
        cmocka_unit_test(with_no_job_to_blame_a_hitch_names_where_the_fiber_was_suspended),
        cmocka_unit_test(each_frame_may_have_a_fiber_of_its_own),
        cmocka_unit_test(several_fibers_at_one_place_are_not_taken_for_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

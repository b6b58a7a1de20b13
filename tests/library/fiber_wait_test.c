/* Fibers that mark frames and have no idle scope: only their scheduler's threads have one. */
#include "tests/library/fiber_rig.h"

enum {
    FRAME_MS = 20
};

enum timer {
    AFTER_MARK,
    BEFORE_MARK,
    MID_FRAME,
    IN_PLAIN_SCOPE,
    IN_HELPER, /* whose scope is around the wait for jobs too */
    TIMERS,
};

struct frame {
    enum timer timer;
    uint64_t job_ns, query_ns, background_ns;
    bool saves, idles_itself, stays;
};

static char game;

static void enter_game(struct frame frame)
{
    if (frame.stays)
        actor_enter(on = 0, &game);
    else
        resume(&game);
}

/* The fiber is away for `ns`. The last thread spends the end of that in this scope. */
static void suspend_game(struct frame frame, uint64_t ns, const char *scope, uint64_t scope_ns)
{
    actor_enter(on, NULL);
    for (int i = 0; i < threads; i++)
        actor_begin_idle(i, "Sleep");
    wait_until(now_ns + ns - scope_ns);
    actor_end(on = threads - 1);
    if (scope_ns)
        compute(scope, scope_ns);
    for (int i = 0; i < threads - 1; i++)
        actor_end(i);
    enter_game(frame);
}

static void await_timer(struct frame frame, enum timer here)
{
    if (frame.timer != here)
        return;
    uint64_t ns = FRAME_MS * MS - now_ns % (FRAME_MS * MS);
    if (here >= IN_PLAIN_SCOPE)
        (frame.idles_itself ? actor_begin_idle : actor_begin)(on, "Wait");
    suspend_game(frame, ns, "Stream", frame.background_ns);
    if (here >= IN_PLAIN_SCOPE)
        actor_end(on);
}

static void await_job(struct frame frame)
{
    if (frame.timer == IN_HELPER)
        actor_begin(on, "Wait");
    suspend_game(frame, frame.job_ns, "Physics", frame.job_ns);
    if (frame.timer == IN_HELPER)
        actor_end(on);
}

/* 4 ms of its own work, and the waits that `frame` gives. */
static void run_frames(int count, struct frame frame)
{
    while (count--) {
        actor_mark(on, 0);
        await_timer(frame, AFTER_MARK);
        compute("Input", MS);
        if (frame.job_ns)
            await_job(frame);
        if (frame.query_ns) {
            actor_begin(on, "Query");
            suspend_game(frame, frame.query_ns, NULL, 0);
            actor_end(on);
        }
        compute("Logic", 2 * MS);
        if (frame.saves)
            compute("Save", 10 * US);
        await_timer(frame, MID_FRAME);
        compute("Draw", MS);
        await_timer(frame, BEFORE_MARK);
        await_timer(frame, IN_PLAIN_SCOPE);
        await_timer(frame, IN_HELPER);
    }
}

static void start_game(void)
{
    start_threads(3);
    actor_enter(on = 1, &game);
}

static void assert_game_of(uint32_t fibers, double work_ms)
{
    publish();
    assert_int_equal(count_loops(), 1);
    assert_loop(headline_loop(summary), fibers, 1e3 / FRAME_MS, work_ms);
    assert_nothing_slow_or_lost();
}

static void assert_one_hitch(const char *cause)
{
    publish();
    assert_int_equal(summary->slow_frame_count, 1);
    const struct summary_blame *blame = slow_frame_cause(summary->slow_frames.items);
    assert_non_null(blame);
    assert_string_equal(summary->paths.items[blame->path].name, cause);
}

static void in_each_place(void (*test)(void *), struct frame frame)
{
    for (frame.timer = 0; frame.timer < TIMERS; frame.timer++)
        machine_run_in_child(test, &frame);
}

static void run_steadily(void *argument)
{
    const struct frame *frame = argument;
    start_game();
    run_frames(300, *frame);
    assert_game_of(1, 4 + (double)(frame->job_ns + frame->query_ns) / MS);
}

static void the_wait_for_the_next_frame_is_no_work(void **state)
{
    (void)state;
    in_each_place(run_steadily, (struct frame){0});
}

static void a_wait_for_jobs_is_work_even_if_it_is_the_longest(void **state)
{
    (void)state;
    in_each_place(run_steadily, (struct frame){.job_ns = 10 * MS});
    machine_run_in_child(run_steadily, &(struct frame){TIMERS, .job_ns = 16 * MS});
}

static void a_wait_for_a_database_is_work(void **state)
{
    (void)state;
    in_each_place(run_steadily, (struct frame){.query_ns = 3 * MS});
    machine_run_in_child(run_steadily, &(struct frame){BEFORE_MARK, .query_ns = 11 * MS});
}

MACHINE_TEST(a_lone_fiber_idles_though_its_thread_sleeps_in_no_scope)
{
    static char lone;
    start_threads(1);
    for (uint64_t frame = 1; frame <= 200; frame++) {
        resume(&lone);
        if (frame > 1)
            actor_end(on);
        actor_mark(on, 0);
        compute("Update", 4 * MS);
        actor_begin_idle(on, "Vsync");
        actor_enter(on, NULL);
        wait_until(frame * 20 * MS);
    }
    publish();
    assert_int_equal(count_loops(), 1);
    assert_loop(headline_loop(summary), 1, 50, 4);
    assert_nothing_slow_or_lost();
}

MACHINE_TEST(background_work_or_a_rare_scope_makes_no_frame_slow)
{
    start_game();
    run_frames(200, (struct frame){.timer = MID_FRAME});
    run_frames(100, (struct frame){.timer = MID_FRAME, .background_ns = 15 * MS});
    run_frames(1, (struct frame){.timer = MID_FRAME, .saves = true});
    run_frames(10, (struct frame){.timer = MID_FRAME});
    assert_game_of(1, 4);
}

/* The last thread works for so long in brief calls, and the others idle. */
static void pass_brief_calls(const char *scope, uint64_t ns)
{
    for (int i = 0; i < threads - 1; i++)
        actor_begin_idle(i, "Sleep");
    for (uint64_t end = now_ns + ns; now_ns < end; now_ns += 200 * US)
        actor_scope(threads - 1, scope, 200 * US);
    for (int i = 0; i < threads - 1; i++)
        actor_end(i);
}

/* The fiber marks, works for 4 ms, and is away for the rest of the frame. */
static void run_beside_brief_calls(const char *scope, bool they_go_on)
{
    start_threads(3);
    for (int frame = 0; frame < 200; frame++) {
        actor_enter(on = frame % 2, &game);
        actor_mark(on, 0);
        actor_begin(on, "Logic");
        if (!they_go_on)
            actor_begin_idle(2, "Sleep");
        for (int step = 0; they_go_on && step < 10; step++)
            actor_scope(2, scope, 200 * US);
        actor_work(on, they_go_on ? 2 * MS : 4 * MS);
        now_ns += 4 * MS;
        if (!they_go_on)
            actor_end(2);
        actor_end(on);
        actor_enter(on, NULL);
        pass_brief_calls(scope, (FRAME_MS - 4) * MS);
    }
}

MACHINE_TEST(work_that_goes_on_through_every_tick_was_not_waited_for)
{
    run_beside_brief_calls("Render", true);
    assert_game_of(1, 4);
    assert_near(loop_figures(summary, headline_loop(summary), SPAN_RUN).worst_ms, 4, 0.01);
}

MACHINE_TEST(brief_jobs_that_stop_as_a_steady_fiber_resumes_were_waited_for)
{
    run_beside_brief_calls("Physics", false);
    assert_game_of(1, FRAME_MS);
}

/* The pool rests for too short a time to be in its log. */
MACHINE_TEST(one_batch_of_brief_jobs_may_follow_another_at_once)
{
    start_threads(3);
    for (int batch = 0; batch < 400; batch++) {
        actor_enter(on = batch / 2 % 2, &game);
        if (batch % 2 == 0)
            actor_mark(on, 0);
        actor_begin_idle(2, "Sleep");
        compute(batch % 2 ? "Draw" : "Logic", 20 * US);
        actor_end(2);
        actor_enter(on, NULL);
        pass_brief_calls("Job", 10 * MS);
    }
    assert_game_of(1, FRAME_MS);
}

MACHINE_TEST(a_long_job_is_named)
{
    start_game();
    run_frames(100, (struct frame){.job_ns = 3 * MS});
    run_frames(1, (struct frame){.job_ns = 80 * MS});
    run_frames(10, (struct frame){.job_ns = 3 * MS});
    assert_one_hitch("Physics");
}

MACHINE_TEST(a_rare_wait_is_named_though_it_is_the_longest)
{
    start_game();
    run_frames(100, (struct frame){0});
    run_frames(1, (struct frame){.query_ns = 80 * MS});
    run_frames(10, (struct frame){0});
    assert_one_hitch("Query");
}

MACHINE_TEST(a_fiber_that_idles_by_itself_works_through_frames_with_no_time_for_that)
{
    start_game();
    run_frames(100, (struct frame){IN_PLAIN_SCOPE, .query_ns = 3 * MS, .idles_itself = true});
    publish();
    run_frames(20, (struct frame){TIMERS, .query_ns = 36 * MS});
    publish();
    assert_near(loop_figures(summary, headline_loop(summary), SPAN_RECENT).work_ms, 40, 2);
}

MACHINE_TEST(the_work_is_the_same_whether_it_stays_on_a_thread_or_moves)
{
    start_game();
    for (int spell = 0; spell < 10; spell++)
        run_frames(30,
                   (struct frame){.job_ns = 6 * MS, .query_ns = 2 * MS, .stays = spell % 2 == 0});
    assert_game_of(1, 12);
}

MACHINE_TEST(a_named_wait_for_jobs_is_work_though_its_one_thread_idles_meanwhile)
{
    start_game();
    struct frame frame = {BEFORE_MARK, .stays = true};
    suspend_game(frame, FRAME_MS * MS, NULL, 0);
    for (int i = 0; i < 200; i++) {
        actor_mark(on, 0);
        compute("Logic", 2 * MS);
        actor_begin(on, "Wait for Physics");
        suspend_game(frame, 3 * MS, "Physics", 3 * MS);
        actor_end(on);
        await_timer(frame, BEFORE_MARK);
    }
    assert_game_of(1, 5);
}

MACHINE_TEST(only_some_frames_may_have_jobs)
{
    start_game();
    for (int frame = 0; frame < 300; frame++)
        run_frames(1, (struct frame){BEFORE_MARK, .job_ns = frame % 3 ? 0 : 3 * MS});
    assert_game_of(1, 5);
}

MACHINE_TEST(a_database_that_leaves_no_time_for_the_timer_stays_work)
{
    start_game();
    run_frames(100, (struct frame){BEFORE_MARK, .query_ns = 300 * US});
    publish();
    run_frames(50, (struct frame){TIMERS, .query_ns = 36 * MS});
    publish();
    assert_near(loop_figures(summary, headline_loop(summary), SPAN_RECENT).work_ms, 40, 1);
}

/* Each room's timer ends just as the job of the room before it does. */
MACHINE_TEST(the_jobs_of_other_rooms_do_not_make_work_of_a_rooms_wait)
{
    static char rooms[5];
    start_threads(3);
    for (int i = 0; i < threads; i++)
        actor_begin_idle(i, "Sleep");
    for (size_t turn = 0; turn < 1500; turn++) {
        const char *room = &rooms[turn % COUNT_OF(rooms)];
        actor_end(on = (int)(turn % 3));
        actor_enter(on, room);
        if (turn >= COUNT_OF(rooms))
            actor_end(on);
        actor_mark(on, 0);
        actor_begin(on, "Tick");
        compute("Update", MS);
        actor_enter(on, NULL);
        compute("Physics", 3 * MS);
        actor_enter(on, room);
        actor_enter(on, NULL);
        actor_begin_idle(on, "Sleep");
    }
    assert_game_of(COUNT_OF(rooms), 4);
}

MACHINE_TEST(several_that_move_may_wait_in_the_middle_of_their_frames)
{
    static char rooms[4];
    start_threads(3);
    for (size_t turn = 0; turn < 400; turn++) {
        resume(&rooms[turn % COUNT_OF(rooms)]);
        compute("Send", MS);
        actor_mark(on, 0);
        compute("Tick", 2 * MS);
        actor_enter(on, NULL);
        idle_until(now_ns + 2 * MS);
    }
    assert_game_of(COUNT_OF(rooms), 3);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_wait_for_the_next_frame_is_no_work),
        cmocka_unit_test(a_wait_for_jobs_is_work_even_if_it_is_the_longest),
        cmocka_unit_test(a_wait_for_a_database_is_work),
        cmocka_unit_test(a_lone_fiber_idles_though_its_thread_sleeps_in_no_scope),
        cmocka_unit_test(background_work_or_a_rare_scope_makes_no_frame_slow),
        cmocka_unit_test(work_that_goes_on_through_every_tick_was_not_waited_for),
        cmocka_unit_test(brief_jobs_that_stop_as_a_steady_fiber_resumes_were_waited_for),
        cmocka_unit_test(one_batch_of_brief_jobs_may_follow_another_at_once),
        cmocka_unit_test(a_long_job_is_named),
        cmocka_unit_test(a_rare_wait_is_named_though_it_is_the_longest),
        cmocka_unit_test(a_fiber_that_idles_by_itself_works_through_frames_with_no_time_for_that),
        cmocka_unit_test(the_work_is_the_same_whether_it_stays_on_a_thread_or_moves),
        cmocka_unit_test(a_named_wait_for_jobs_is_work_though_its_one_thread_idles_meanwhile),
        cmocka_unit_test(only_some_frames_may_have_jobs),
        cmocka_unit_test(a_database_that_leaves_no_time_for_the_timer_stays_work),
        cmocka_unit_test(the_jobs_of_other_rooms_do_not_make_work_of_a_rooms_wait),
        cmocka_unit_test(several_that_move_may_wait_in_the_middle_of_their_frames),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

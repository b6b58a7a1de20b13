/* diff's verdicts on frames: calls against their length, stalls, moved work and renamed loops. */
#include "tests/unit/comparison_rig.h"

static void play_calls(struct fake_program *game, bool after, int window)
{
    (void)window;
    leaf(game, "main", "/More", after ? 2 * FRAMES : FRAMES, 1);
    leaf(game, "main", "/Slower", FRAMES, after ? 2 : 1);
    leaf(game, "main", "/Both", after ? 2 * FRAMES : FRAMES, after ? 2 : 1);
    leaf(game, "main", "/Fewer", after ? FRAMES : 4 * FRAMES, after ? 1.5 : 1);
    fake_frames(game, "main", FRAMES, 20, after ? 9.5 : 7);
}

static void more_calls_are_told_from_slower_calls(void **state)
{
    (void)state;
    compare(play_calls);
    assert_string_equal(compared_scope_cause(find("/More")), "more calls");
    assert_string_equal(compared_scope_cause(find("/Slower")), "slower calls");
    assert_string_equal(compared_scope_cause(find("/Both")), "more, slower calls");
    assert_string_equal(compared_scope_cause(find("/Fewer")), "fewer calls");
    assert_null(compared_scope_cause(find("(frame)")));
}

static struct stalls {
    int count[2]; /* on each side */
    enum off_cpu_reason reason[2];
    bool paced;
    double after_ms; /* the usual length on the second side */
} stalls;

static void play_stalls(struct fake_program *game, bool after, int window)
{
    struct summary *summary = fake_summary(game);
    leaf(game, "main", "/Update", FRAMES, 4);
    bool stalled = window < stalls.count[after];
    fake_frames_with_lengths(game, "main", FRAMES - stalled, after ? stalls.after_ms : 16, 4);
    summary->threads.items[0].paced = stalls.paced;
    if (!stalled)
        return;
    fake_frames_with_lengths(game, "main", 1, 204, 4);
    *or_die(array_push(&summary->slow_frames)) =
        (struct summary_slow_frame){.id = ++summary->slow_frame_count,
                                    .length_ns = 204000000,
                                    .usual_length_ns = 16000000,
                                    .reason = stalls.reason[after]};
}

static bool stalls_fail(struct stalls wanted)
{
    stalls = wanted;
    compare(play_stalls);
    return fails();
}

static void stalls_in_idle_time_fail_a_paced_loop(void **state)
{
    (void)state;
    assert_true(stalls_fail((struct stalls){{0, 3}, {0, REASON_BLOCKED}, true, 16}));
    assert_string_equal(verdict("(length p99)"), "slower");
    assert_string_equal(verdict("(length worst)"), "slower");
    assert_near(find("(length worst)")->change.after_ms, 204, 0);
    assert_string_equal(verdict("(frame)"), "noise");
    assert_true(stalls_fail((struct stalls){{1, 2}, {REASON_NO_CORE, REASON_BLOCKED}, true, 16}));
    assert_true(stalls_fail((struct stalls){{0, 0}, {0}, true, 33}));
    assert_string_equal(verdict("(length)"), "slower");

    assert_false(stalls_fail((struct stalls){{3, 0}, {REASON_BLOCKED, 0}, true, 16}));
    assert_string_equal(verdict("(length worst)"), "faster");
    assert_false(stalls_fail((struct stalls){{3, 3}, {REASON_BLOCKED, REASON_BLOCKED}, true, 16}));
}

static void waiting_for_work_and_stray_frames_pass(void **state)
{
    (void)state;
    assert_false(stalls_fail((struct stalls){{0, 3}, {0, REASON_BLOCKED}, false, 100}));
    assert_string_equal(verdict("(length)"), "absent");
    assert_false(stalls_fail((struct stalls){{0, 1}, {0, REASON_UNKNOWN}, true, 16}));
    assert_false(stalls_fail((struct stalls){{0, 3}, {0, REASON_NO_CORE}, true, 16}));
    assert_false(stalls_fail((struct stalls){{0, 8}, {0, REASON_STOPPED}, true, 16}));
}

static double after_ratio;

/* Ten frames collect garbage. */
static void play_collections(struct fake_program *game, bool after, int window)
{
    double ms = 28 * (after ? after_ratio : 1);
    leaf(game, "main", "/Update", FRAMES, 4);
    fake_frames_with_lengths(game, "main", FRAMES - 2, 16, 4);
    fake_frames_with_lengths(game, "main", 2, window < 5 ? ms : 16, 4);
    fake_summary(game)->threads.items[0].paced = true;
}

static void long_frames_must_be_far_longer(void **state)
{
    (void)state;
    after_ratio = 1.4;
    compare(play_collections);
    assert_false(fails());
    after_ratio = 2;
    compare(play_collections);
    assert_true(fails());
}

static enum off_cpu_reason hitch_reason;
static uint64_t hitch_cpu_ms; /* of the long one */

/* On the second side, three windows in four have a short hitch and a long one of unknown cause. */
static void play_hitches(struct fake_program *game, bool after, int window)
{
    struct summary *summary = fake_summary(game);
    leaf(game, "main", "/Update", FRAMES, 4);
    fake_frames_with_lengths(game, "main", FRAMES, 16, 4);
    summary->threads.items[0].paced = true;
    for (uint64_t ms = 20; after && window % 4 && ms <= 1000; ms += 980) {
        leaf(game, "main", "/Update", 1, (double)ms);
        fake_frames_with_lengths(game, "main", 1, (double)ms, (double)ms);
        *or_die(array_push(&summary->slow_frames)) =
            (struct summary_slow_frame){.id = ++summary->slow_frame_count,
                                        .length_ns = ms * 1000000,
                                        .work_ns = ms * 1000000,
                                        .usual_work_ns = 4000000,
                                        .cpu_ns = (ms == 20 ? 4 : hitch_cpu_ms) * 1000000,
                                        .reason = ms == 20 ? hitch_reason : REASON_UNKNOWN};
    }
}

static void a_run_that_waited_for_a_core_passes(void **state)
{
    (void)state;
    hitch_reason = REASON_NO_CORE;
    hitch_cpu_ms = 400;
    compare(play_hitches);
    assert_int_equal(compared_scope_check(programs.items, find("/Update"), 10), CHECK_FAILS);
    hitch_cpu_ms = 4;
    compare(play_hitches);
    assert_false(fails());
    hitch_reason = REASON_BLOCKED;
    compare(play_hitches);
    assert_true(fails());
}

/* The calls vary, and the fastest are not typical of them. */
static void play_uneven(struct fake_program *game, bool after, int window)
{
    double ms = (window % 2 ? 1.03 : 0.97) * (after ? after_ratio : 1);
    leaf(game, "main", "/Update", FRAMES - 1, ms);
    leaf(game, "main", "/Update", 1, ms / 4);
    fake_frames(game, "main", FRAMES, 16, ms);
}

static void the_limit_must_be_passed_by_more_than_the_noise(void **state)
{
    (void)state;
    after_ratio = 1.12;
    compare(play_uneven);
    assert_string_equal(verdict("/Update"), "slower");
    assert_int_equal(compared_scope_check(programs.items, find("/Update"), 10), CHECK_UNSURE);
    after_ratio = 1.2;
    compare(play_uneven);
    assert_int_equal(compared_scope_check(programs.items, find("/Update"), 10), CHECK_FAILS);
}

static double turn_ms;

/* The second side has a tenth of the events. */
static void play_event_loop(struct fake_program *server, bool after, int window)
{
    (void)window;
    uint64_t turns = after ? 50 : 500;
    double ms = after ? turn_ms : 0.05;
    leaf(server, "main", "/Event", turns, ms);
    leaf(server, "main", "/Timer", 5, 0.2);
    fake_frames_with_lengths(server, "main", turns, 500 / (double)turns, ms + 1 / (double)turns);
}

static void fewer_events_do_not_make_a_timer_slower(void **state)
{
    (void)state;
    turn_ms = 0.05;
    compare(play_event_loop);
    assert_string_equal(verdict("/Timer"), "load");
    assert_false(fails());
    turn_ms = 0.8;
    compare(play_event_loop);
    assert_string_equal(verdict("/Event"), "slower");
}

static struct job {
    const char *on_main, *on_worker; /* chains */
    uint64_t moved;                  /* of the four calls in a frame */
    double after_ms;
} job;

static void play_job(struct fake_program *game, bool after, int window)
{
    (void)window;
    uint64_t moved = after ? job.moved : 0;
    double ms = after ? job.after_ms : 2, main_ms = 1 + ms * (double)(4 - moved);
    fake_calls(game, "main", "/Physics", FRAMES, main_ms, 1);
    if (moved < 4)
        leaf(game, "main", job.on_main, (4 - moved) * FRAMES, ms);
    leaf(game, after ? "worker-*" : "worker-1", job.on_worker, (moved + 1) * FRAMES, ms);
    fake_frames(game, "main", FRAMES, 20, main_ms);
}

static void moved_work_is_neither_faster_nor_slower(void **state)
{
    (void)state;
    for (uint64_t moved = 2; moved <= 4; moved += 2) {
        job = (struct job){"/Physics>/Physics/Job", "/Job", moved, 2};
        compare(play_job);
        assert_string_equal(verdict("/Physics/Job"), "moved");
        assert_string_equal(verdict("/Job"), "moved");
        assert_near(find("/Job")->moved_ms, 2.0 * (double)moved, 1e-6);
        assert_true(isnan(find("/Physics/Job")->fps_effect));
        assert_string_equal(verdict("/Physics"), "moved");
        assert_string_equal(verdict("(frame)"), "faster");
        assert_false(fails());
    }
    job = (struct job){"/Physics>/Job", "/Job", 4, 2};
    compare(play_job);
    assert_string_equal(verdict("/Job"), "noise");
    assert_true(isnan(find("/Job")->fps_effect));
    assert_string_equal(verdict("/Physics"), "moved");
}

static void play_job_that_comes_back(struct fake_program *game, bool after, int window)
{
    (void)window;
    leaf(game, after ? "main" : "worker", "/Job", FRAMES, 5);
    if (!after)
        leaf(game, "main", "/Wait", FRAMES, 5);
    fake_frames(game, "main", FRAMES, 20, 5.01);
}

static void the_end_of_a_wait_for_moved_work_promises_no_frames(void **state)
{
    (void)state;
    compare(play_job_that_comes_back);
    assert_string_equal(verdict("/Wait"), "vanished");
    assert_true(isnan(find("/Wait")->fps_effect));
}

static void play_loop_that_becomes_a_fiber(struct fake_program *game, bool after, int window)
{
    (void)window;
    const char *loop = after ? "fibers" : "main";
    leaf(game, after ? "worker-*" : "main", "/Update", FRAMES, after ? 5.9 : 5);
    fake_frames(game, loop, FRAMES, 20, after ? 15.9 : 15);
    fake_summary(game)->contexts.items->loop = after ? 1 + fake_thread(game, loop) : 0;
}

static void work_that_stays_in_its_loop_has_not_moved_with_its_fiber(void **state)
{
    (void)state;
    compare(play_loop_that_becomes_a_fiber);
    assert_string_equal(verdict("/Update"), "slower");
    assert_true(fails());
}

static void work_that_moved_and_got_slower_fails(void **state)
{
    (void)state;
    job = (struct job){"/Physics>/Physics/Job", "/Job", 4, 4};
    compare(play_job);
    assert_string_equal(verdict("/Job"), "slower");
    assert_true(fails());
}

static void play_namesakes(struct fake_program *game, bool after, int window)
{
    (void)window;
    leaf(game, "main", "/AI/Update", FRAMES, after ? 1 : 2);
    leaf(game, "audio", "/Audio/Update", FRAMES, after ? 2 : 1);
    fake_frames(game, "main", FRAMES, 20, after ? 1 : 2);
}

static void opposite_changes_under_one_name_are_no_move(void **state)
{
    (void)state;
    compare(play_namesakes);
    assert_string_equal(verdict("/AI/Update"), "faster");
    assert_string_equal(verdict("/Audio/Update"), "slower");
}

/* The loops start in another order, under other names, and /Stream goes from one to the other. */
static void play_loops(struct fake_program *game, bool after, int window)
{
    (void)window;
    const char *render = after ? "game (Render)" : "game", *logic = after ? "worker-*" : "worker-1";
    fake_thread(game, after ? logic : render);
    leaf(game, render, "/Render", FRAMES, 2);
    leaf(game, logic, "/Logic", 5, 20);
    leaf(game, after ? logic : render, "/Stream", 5, 0.1);
    fake_frames(game, render, FRAMES, 20, 2);
    fake_frames(game, logic, 5, 100, 20);
}

static void loops_are_matched_by_what_they_run(void **state)
{
    (void)state;
    compare(play_loops);
    assert_int_equal(programs.items[0].scopes.count, 5);
    ARRAY_FOR_EACH (scope, &programs.items[0].scopes)
        assert_int_equal(scope->change.verdict, VERDICT_NOISE);
    assert_near(find("(frame) worker-1")->change.after_ms, 20, 1e-9);
}

/* Whichever marks first has the bare name. */
static void play_wrapped_loops(struct fake_program *game, bool after, int window)
{
    (void)window;
    const char *render = after ? "game (Render)" : "game", *logic = after ? "game" : "game (Logic)";
    fake_thread(game, "game");
    fake_calls(game, render, "/Tick", FRAMES, 2, 0);
    leaf(game, render, "/Tick>/Tick/Render", FRAMES, 2);
    fake_calls(game, logic, "/Tick", 5, 20, 0);
    leaf(game, logic, "/Tick>/Tick/Logic", 5, 20);
    fake_frames(game, render, FRAMES, 20, 2);
    fake_frames(game, logic, 5, 100, 20);
}

static void also_under_one_outer_scope(void **state)
{
    (void)state;
    compare(play_wrapped_loops);
    ARRAY_FOR_EACH (scope, &programs.items[0].scopes)
        assert_int_equal(scope->change.verdict, VERDICT_NOISE);
    assert_near(find("(frame)")->change.after_ms, 2, 1e-9);
}

static struct shared {
    double game_ms, net_ms;         /* of a call */
    uint64_t game_calls, net_calls; /* in a frame */
} shared[2];

/* The game has five frames for each of the network's. */
static void play_shared(struct fake_program *game, bool after, int window)
{
    (void)window;
    struct shared side = shared[after];
    leaf(game, "game", "/Draw", FRAMES, 10);
    leaf(game, "net", "/Send", FRAMES / 5, 50);
    leaf(game, "game", "/Pack", side.game_calls * FRAMES, side.game_ms);
    leaf(game, "net", "/Pack", side.net_calls * FRAMES / 5, side.net_ms);
    fake_frames(game, "game", FRAMES, 20, 10 + side.game_ms * (double)side.game_calls);
    fake_frames(game, "net", FRAMES / 5, 100, 50 + side.net_ms * (double)side.net_calls);
}

static void a_path_in_two_loops_is_compared_in_each(void **state)
{
    (void)state;
    shared[0] = (struct shared){1, 1, 1, 1};
    for (int ms = 2; ms <= 8; ms += 6) { /* with 8, the network has most of its time */
        shared[1] = (struct shared){1, ms, 1, 1};
        compare(play_shared);
        assert_near(find("/Pack")->change.before_ms, 1, 1e-9);
        assert_near(find("/Pack")->after_calls, 1, 1e-9);
        assert_string_equal(verdict("/Pack"), "noise");
        assert_string_equal(verdict("/Pack (in net)"), "slower");
        assert_near(find("/Pack (in net)")->change.after_ms, ms, 1e-9);
        assert_true(fails());
    }
    shared[0] = (struct shared){1, 1, 2, 1};
    shared[1] = (struct shared){1, 1, 1, 6};
    compare(play_shared);
    assert_string_equal(verdict("/Pack"), "moved");
    assert_string_equal(verdict("/Pack (in net)"), "moved");
}

int main(void)
{
#define TEST(name) cmocka_unit_test_teardown(name, tear_down)
    const struct CMUnitTest tests[] = {
        TEST(more_calls_are_told_from_slower_calls),
        TEST(stalls_in_idle_time_fail_a_paced_loop),
        TEST(waiting_for_work_and_stray_frames_pass),
        TEST(a_run_that_waited_for_a_core_passes),
        TEST(long_frames_must_be_far_longer),
        TEST(the_limit_must_be_passed_by_more_than_the_noise),
        TEST(fewer_events_do_not_make_a_timer_slower),
        TEST(moved_work_is_neither_faster_nor_slower),
        TEST(the_end_of_a_wait_for_moved_work_promises_no_frames),
        TEST(work_that_stays_in_its_loop_has_not_moved_with_its_fiber),
        TEST(work_that_moved_and_got_slower_fails),
        TEST(opposite_changes_under_one_name_are_no_move),
        TEST(loops_are_matched_by_what_they_run),
        TEST(also_under_one_outer_scope),
        TEST(a_path_in_two_loops_is_compared_in_each),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

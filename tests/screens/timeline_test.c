/* A slow frame's timeline. */
#include "tests/screens/game.h"
#include "tests/screens/screen.h"
#include "tests/support/unit.h"

#include <curses.h>

static struct fake_program *open_timeline(void)
{
    struct fake_program *game = game_start("game", 1);
    game_lag_on_worker(game);
    screen_tick(game);
    screen_press("4\n");
    return game;
}

static int x_of(const char *text)
{
    return screen_x_of(text, screen_y_of(text));
}

static void calls_are_nested_and_to_scale(void **state)
{
    (void)state;
    screen_resize(74, 24); /* a column for each millisecond */
    open_timeline();
    int zero = x_of("│0");
    assert_int_equal(x_of("│20 ms"), zero + 20);
    assert_int_equal(x_of("[Wait 58.0 ms"), zero + 4);
    assert_int_equal(x_of("[Spawn ×500 ┆"), zero + 8);
    assert_int_equal(x_of("┆][Sleep 32.0 ms ·"), zero + 30);
    assert_int_equal(x_of("[Pathfind 56.0 ms ━"), zero + 6);
    assert_int_equal(screen_x_of("━]", screen_y_of("[Pathfind 56")) + 2, zero + 62);
    assert_contains(screen_line_with("[Step 61.8 ms ─"), " main ");
    assert_int_equal(screen_y_of("[Wait"), screen_y_of("[Step") + 1);
}

static void it_opens_on_the_cause_and_any_call_can_be_read(void **state)
{
    (void)state;
    open_timeline();
    assert_contains(screen_selection(), "worker-2");
    assert_shown("Pathfind  one call of 56.0 ms, from 6.00 ms  the cause  on worker-2 103");
    screen_press(UP LEFT);
    assert_shown("Spawn  500 short calls within 24.0 ms, from 8.00 ms  on worker-1");
    screen_press(LEFT LEFT);
    assert_shown("Pathfind  one call of 1.00 ms, from 4.00 ms  on worker-1");
    screen_press("g" LEFT);
    assert_shown("Input  one call of 200 us");
    screen_press(DOWN);
    assert_shown("Find Pairs  one call of 1.80 ms");
    screen_click(x_of("Sleep"), screen_y_of("Sleep"));
    assert_shown("Sleep  one call of 32.0 ms, from 32.0 ms, idle");
}

static void zoom_and_pan_keep_to_the_frame(void **state)
{
    (void)state;
    open_timeline();
    screen_press("g" LEFT "z");
    assert_shown("[Input 200 us ───");
    assert_shown("│100 us");
    assert_contains(screen_line_with("│100 us"), "×291");
    screen_press(RIGHT RIGHT);
    assert_shown("[Draw 2.00 ms ───");
    assert_shown("│62.10 ms");
    screen_press("zz++");
    assert_contains(screen_line_with("×4.0"), "│60 ms");
    assert_shown("←Pathfind 56.0 ms");
    screen_press("<<<<<<<<<<<<<<<<<<<<");
    assert_contains(screen_line_with("×4.0"), "│0 ");
    assert_contains(screen_line_with("[Pathfind 56.0 ms"), "━→");
    screen_press("------");
    assert_contains(screen_line_with("THREAD"), "│50 ms");
}

static void lanes_that_do_not_fit_scroll(void **state)
{
    (void)state;
    struct fake_program *game = game_start("game", 1);
    struct summary_slow_frame *frame = game_lag(game, "/Other", 40);
    frame->scopes.count = 0;
    game_blame(game, frame, ROLE_AWAITED, "worker", "/Cook", 30);
    for (int lane = 0; lane < 30; lane++) {
        game_lane(frame, lane ? "worker" : "main");
        game_call(frame, lane == 20 ? "Cook" : "Job", 0, 1, 30);
    }
    game_lane(frame, "asleep");
    screen_tick(game);
    screen_press("4\n");
    assert_contains(screen_selection(), "worker 121   [Cook");
    assert_shown("↑ 6 more ↓ 10 more");
    screen_press("G");
    assert_string_equal(screen_selection(), "›asleep");
    assert_shown("No call was long enough");
    screen_press("g");
    assert_contains(screen_selection(), "main");
    assert_hidden("[Cook");
    assert_hidden("time went to");
    screen_press("\n");
    assert_contains(screen_line_with("/Cook   "), "on worker");
    screen_press(ESC);
    assert_shown("THREAD");
}

static void a_detail_that_comes_late_is_drawn_when_it_does(void **state)
{
    (void)state;
    struct fake_program *game = game_start("game", 1);
    struct summary_slow_frame *frame = game_lag(game, "/Save", 40);
    screen_tick(game);
    screen_press("4 \n" DOWN RIGHT "z+>");
    assert_shown("Its timeline has not arrived yet");
    assert_shown("35.5 ms   500 us");
    game_lane(frame, "main");
    game_call(frame, "Save", 0, 2, 36);
    screen_tick(game);
    assert_shown("[Save 36.0 ms ━");
}

static void an_ended_run_promises_no_timeline(void **state)
{
    (void)state;
    struct fake_program *game = game_start("game", 1);
    game_lag(game, "/Save", 40);
    fake_summary(game)->last = true;
    screen_tick(game);
    screen_press("4\n");
    assert_shown("No summary that was received has its timeline");
}

static void it_stays_when_the_program_drops_the_frame(void **state)
{
    (void)state;
    struct fake_program *game = open_timeline();
    screen_press("+");
    fake_summary(game)->slow_frames.items[0].id = 99;
    for (int i = 0; i < 2 * PLAYBACK_LIVE_ENTRIES; i++)
        screen_receive(game);
    assert_shown("22:13:20 on main: 64.0 ms");
    assert_shown("×2.0");

    screen_tick(game_start("other", 2));
    screen_press("\t");
    assert_shown("No slow frame so far");
}

static void a_stop_of_the_process_has_no_cause(void **state)
{
    (void)state;
    struct fake_program *game = game_start("game", 1);
    struct summary_slow_frame *frame = game_lag_on_worker(game);
    frame->reason = REASON_STOPPED;
    game_lane(frame, "audio");
    game_call(frame, "Poll", 0, 0, 64)->idle = true;
    screen_tick(game);
    screen_press("4\n");
    assert_shown("[Pathfind 56.0 ms ─");
    assert_shown("Step  one call");
    assert_hidden("the cause");
}

static void it_reads_in_ascii_and_without_colour(void **state)
{
    (void)state;
    setenv("NO_COLOR", "1", 1);
    screen_reopen_with("LC_ALL", "C");
    open_timeline();
    assert_shown("[Pathfind 56.0 ms ###");
    assert_shown("[Wait 58.0 ms ===");
    assert_shown("[Spawn x500 :::");
    assert_shown("[##] the cause   [==] a call   [::] many short calls   [..] idle");
    assert_hidden("\\u");
    assert_true(mvinch(screen_y_of("[Pathfind"), 40) & A_REVERSE);
    screen_press(UP);
    assert_false(mvinch(screen_y_of("[Pathfind"), 40) & A_REVERSE);
}

static void it_opens_on_the_work_of_a_frame_that_is_mostly_idle(void **state)
{
    (void)state;
    struct fake_program *game = game_start("game", 1);
    struct summary_slow_frame *frame = game_lag(game, "/(unscoped)", 12);
    frame->length_ns = 100000000;
    game_lane(frame, "main");
    game_call(frame, "Poll", 0, 0, 88)->idle = true;
    game_call(frame, "Present", 0, 98, 2);
    screen_tick(game);
    screen_press("4\n");
    assert_shown("[(unscoped) 10.0 ms ━━━━━━━━━━━━━━━━━━━━━━━━━━━━");
    assert_shown("(unscoped)  one stretch of 10.0 ms, from 88.0 ms  the cause");
    assert_shown("←Poll");
    screen_press("zz");
    assert_shown("[Poll 88.0 ms");
}

static void the_help_returns_to_it(void **state)
{
    (void)state;
    open_timeline();
    screen_press("+?" ESC);
    assert_shown("×2.0");
    screen_press("L??");
    assert_shown("×2.0");

    screen_tick(game_start("other", 2));
    screen_press("?\t?");
    assert_shown("No slow frame so far");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        screen_test(calls_are_nested_and_to_scale),
        screen_test(it_opens_on_the_cause_and_any_call_can_be_read),
        screen_test(zoom_and_pan_keep_to_the_frame),
        screen_test(lanes_that_do_not_fit_scroll),
        screen_test(a_detail_that_comes_late_is_drawn_when_it_does),
        screen_test(an_ended_run_promises_no_timeline),
        screen_test(it_stays_when_the_program_drops_the_frame),
        screen_test(a_stop_of_the_process_has_no_cause),
        screen_test(it_reads_in_ascii_and_without_colour),
        screen_test(it_opens_on_the_work_of_a_frame_that_is_mostly_idle),
        screen_test(the_help_returns_to_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

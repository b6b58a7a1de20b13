/* Pausing, stepping, gaps, recordings and the baseline. */
#include "tests/screens/game.h"
#include "tests/screens/screen.h"
#include "tests/support/random.h"
#include "tests/support/unit.h"

static void play(struct fake_program *game, int windows, double solve_ms)
{
    static uint64_t seed;
    for (int i = 0; i < windows; i++) {
        game_play(game, solve_ms * (windows > 1 ? 0.97 + 0.06 * random_unit(&seed) : 1));
        screen_tick(game);
    }
}

static void a_pause_holds_every_process_and_steps_go_both_ways(void **state)
{
    (void)state;
    struct fake_program *game = screen_program("game", 1), *other = screen_program("other", 2);
    for (int ms = 1; ms <= 6; ms++) {
        play(game, 1, ms);
        game_play(other, ms + 0.25);
        screen_receive(other);
        if (ms == 3)
            screen_press("/solve\n ");
    }
    screen_wait_ms(60000);
    assert_shown("PAUSED at 22:13:21, summary 3 of 6");
    assert_shown("running");
    assert_contains(screen_selection(), "3.00ms");
    screen_press("[");
    assert_contains(screen_selection(), "2.00ms");
    screen_press("\t");
    assert_contains(screen_selection(), "2.25ms");
    screen_press("[[");
    assert_contains(screen_selection(), "1.25ms");
    assert_shown("This is the first summary");
    screen_press("]]]");
    assert_contains(screen_selection(), "4.25ms");
    screen_press(" ");
    assert_hidden("PAUSED");
    assert_shown("gone");
}

static void a_long_pause_keeps_its_summary_while_the_rest_is_thinned(void **state)
{
    (void)state;
    struct fake_program *game = screen_program("game", 1);
    play(game, 9, 1);
    play(game, 1, 7);
    screen_press(" ");
    play(game, 2 * PLAYBACK_LIVE_ENTRIES, 1);
    assert_contains(screen_line_with("Solve"), "7.00ms");
}

static void what_a_suspended_viewer_missed_is_a_gap_but_in_the_totals(void **state)
{
    (void)state;
    struct fake_program *game = screen_program("game", 1);
    screen_resize(150, 24);
    for (int window = 0; window < 70; window++) {
        game_play(game, 1);
        if (window >= 5 && window < 65)
            fake_publish(game);
        else
            screen_tick(game);
    }
    assert_shown("▄▄▄▄▄                                                            ▄▄▄▄▄\n");
    screen_press("w");
    assert_contains(screen_line_with("Solve"), "2100    2.10s");
}

/* A program that was stopped, as by a debugger, publishes one window for all that time. */
static void a_long_window_is_not_taken_for_half_a_second(void **state)
{
    (void)state;
    struct fake_program *tool = screen_program("tool", 1);
    screen_resize(200, 24);
    fake_calls(tool, "main", "/Work", 1, 500, 500);
    screen_tick(tool);
    assert_shown("last 0.5s");

    fake_calls(tool, "main", "/Work", 8, 500, 500);
    const char *json = fake_publish(tool);
    struct summary *summary = summary_decode(json, strlen(json), &(struct text){0});
    assert_non_null(summary);
    summary->uptime_ns += 7 * summary->window_ns;
    summary->window_ns *= 8;
    screen_wait_ms(4000);
    ui_take_summary(screen_ui(),
                    &(struct arrival){.summary = summary, .received_ns = screen_now_ns()});
    assert_contains(screen_selection(), " ▄▄▄▄▄▄▄▄▄");
    assert_shown("paths  last 4.00 s");
    screen_press("\n");
    assert_hidden("last 0.5s");
    assert_shown("\n last 4.00 s");
}

static void a_recording_steps_with_its_stalls_slow_frames_and_gauges(void **state)
{
    (void)state;
    struct fake_program *game = screen_program("game", 1);
    struct summary *summary = fake_summary(game);
    assert_non_null(array_push(&summary->gauges));
    for (int window = 1; window <= 40; window++) {
        game_play(game, 1);
        summary->gauges.items[0] = (struct summary_gauge){"/Heap", window * 1000, NAN, NAN};
        if (window == 36)
            game_open_scope(game, "main", "/Pathfind", 2200);
        if (window == 37) {
            array_free(&summary->stacks.items[0].scopes);
            summary->stacks.count = 0;
            game_lag(game, "/Pathfind", 2400);
        }
        summary->last = window == 40;
        screen_load(game);
    }
    screen_wait_ms(100000);
    assert_shown("exited");
    assert_shown("2.40 s, /Pathfind");
    screen_press("{");
    assert_shown("summary 36 of 40");
    assert_shown("STALLED 2.20 s  main: /Pathfind");
    assert_shown("no slow frame before this stall");
    assert_contains(screen_line_with("/Heap"), "36000");
    screen_press("4]");
    assert_contains(screen_selection(), "/Pathfind");
    assert_shown("recorded");
    screen_press("}");
    assert_shown("summary 40 of 40");
}

static void a_baseline_tells_change_from_noise(void **state)
{
    (void)state;
    struct fake_program *game = screen_program("game", 1);
    play(game, 20, 1);
    screen_press("b");
    assert_shown("change");
    assert_hidden("vanished");
    play(game, 20, 1);
    assert_contains(screen_line_with("Solve"), " ~");

    screen_press("b");
    for (int i = 0; i < 20; i++) {
        fake_calls(game, "main", "/Fog", 30, 0.25, 0.25);
        play(game, 1, 2);
    }
    assert_contains(screen_line_with("Solve"), " +1.01ms");
    assert_contains(screen_line_with("Pathfind"), " ~");
    assert_contains(screen_line_with("Fog"), " new");
    assert_shown("%, slower");
    screen_press("2<<");
    assert_shown("change▼");
    assert_above("Solve", "Find Pairs");
    screen_press("/fog\n\n");
    assert_shown("Since the baseline: new, 250 us a frame");
    screen_press("\nt");
    assert_shown("baseline hidden for one thread");
    screen_press("tm");
    assert_shown("baseline hidden while merged");
    screen_press("mB");
    assert_hidden("change");
}

static void a_baseline_is_kept_over_a_restart_and_only_for_its_program(void **state)
{
    (void)state;
    struct fake_program *first = screen_program("game", 1), *second = screen_program("game", 2);
    for (int i = 0; i < 20; i++)
        play(first, 1, 3);
    screen_press("b");
    fake_summary(first)->last = true;
    play(first, 1, 3);
    fake_summary(second)->time_ms = fake_summary(first)->time_ms;
    for (int i = 0; i < 20; i++)
        play(second, 1, 1);
    assert_shown("game 2 on");
    assert_contains(screen_line_with("Solve"), " -2.00ms");
    assert_shown("work -28.6%, faster");
    screen_tick(game_start("editor", 3));
    screen_press("\t");
    assert_hidden("change");
}

static void a_baseline_works_inside_a_recording(void **state)
{
    (void)state;
    struct fake_program *game = screen_program("game", 1);
    for (int window = 1; window <= 100; window++) {
        game_play(game, window <= 50 ? 1 : window <= 80 ? 2 : 7);
        screen_load(game);
    }
    screen_wait_ms(500);
    screen_press("{{{{{b}}}}}{{");
    assert_shown("summary 80 of 100");
    assert_contains(screen_line_with("Solve"), " +1.00ms");
}

/* As the viewer's second thread does. */
static void receive_with_figures(struct fake_program *program, const char *keys_meanwhile)
{
    const char *json = fake_publish(program);
    struct summary *summary = summary_decode(json, strlen(json), &(struct text){0});
    struct figures_request request;
    struct figures figures = {0};
    assert_true(ui_wants_figures(screen_ui(), summary, &request));
    assert_true(figures_compute(&figures, summary, request));
    screen_press(keys_meanwhile);
    screen_wait_ms(SUMMARY_PERIOD_MS);
    ui_take_summary(screen_ui(),
                    &(struct arrival){.summary = summary, .received_ns = screen_now_ns()});
    ui_offer_figures(screen_ui(), &figures);
    figures_free(&figures);
}

static void figures_from_another_thread_are_used_only_while_they_are_wanted(void **state)
{
    (void)state;
    struct fake_program *program = game_start("game", 1);
    screen_tick(program);
    game_play(program, 2);
    receive_with_figures(program, "");
    assert_contains(screen_line_with("Solve"), "2.00ms");

    game_play(program, 3);
    fake_calls(program, "main", "/Pathfind>/Lib/Hash", 30, 0.2, 0.2);
    receive_with_figures(program, "2");
    assert_hidden("▾ Lib");
    game_play(program, 4);
    receive_with_figures(program, "x4\n");
    assert_shown("4 times as fast saves 5.6");
    game_play(program, 5);
    receive_with_figures(program, " ");
    assert_contains(screen_line_with("Solve"), "4.00ms");
}

static void idle_rows_stay_last_when_sorted_by_change(void **state)
{
    (void)state;
    struct fake_program *game = screen_program("game", 1);
    play(game, 20, 3);
    screen_press("b");
    play(game, 20, 1);
    screen_press("<<");
    assert_shown("change▼");
    assert_contains(screen_line_with("Vsync"), " +");
    assert_above("Pathfind", "Vsync");
    assert_above("Solve", "Vsync");
}

static void hints_say_what_a_key_will_do_next(void **state)
{
    (void)state;
    screen_tick(game_start("game", 1));
    screen_resize(120, 24);
    screen_press("5");
    assert_shown("w whole run  Space pause");
    screen_press("w ");
    assert_shown("w last 0.5s  Space resume");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        screen_test(figures_from_another_thread_are_used_only_while_they_are_wanted),
        screen_test(a_pause_holds_every_process_and_steps_go_both_ways),
        screen_test(a_long_pause_keeps_its_summary_while_the_rest_is_thinned),
        screen_test(what_a_suspended_viewer_missed_is_a_gap_but_in_the_totals),
        screen_test(a_long_window_is_not_taken_for_half_a_second),
        screen_test(a_recording_steps_with_its_stalls_slow_frames_and_gauges),
        screen_test(a_baseline_tells_change_from_noise),
        screen_test(a_baseline_is_kept_over_a_restart_and_only_for_its_program),
        screen_test(a_baseline_works_inside_a_recording),
        screen_test(idle_rows_stay_last_when_sorted_by_change),
        screen_test(hints_say_what_a_key_will_do_next),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

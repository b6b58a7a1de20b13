/* Stalls, situations, gauges and losses. */
#include "tests/screens/game.h"
#include "tests/screens/screen.h"
#include "tests/support/unit.h"

static void a_stall_shows_its_stack_on_every_page(void **state)
{
    (void)state;
    struct fake_program *game = screen_program("game", 1);
    game_open_scope(game, "audio", "/Wait", 9000);
    fake_summary(game)->stacks.items[0].scopes.items[0].idle = true;
    game_run(game, 1);
    assert_shown("audio  /Wait (idle) 9.00 s");
    assert_hidden("STALLED");

    game_open_scope(game, "main", "/Load", 3500);
    game_open_scope(game, "main", "/Load/Lock", 3120);
    screen_tick(game);
    for (const char *key = "1465"; *key; key++) {
        screen_press_key(*key);
        assert_shown("STALLED 3.12 s  main: /Load 3.50 s › Lock 3.12 s");
    }
    assert_above("main 2   stalled for 3.12 s", "audio 1");
    assert_shown("3.12 s  /Load/Lock");
}

static void a_deep_stall_keeps_its_innermost_scopes(void **state)
{
    (void)state;
    struct fake_program *game = game_start("game", 1);
    for (int depth = 0; depth < 30; depth++)
        game_open_scope(game, "main", "/Recurse", 4000);
    game_open_scope(game, "main", "/Lock", 2500);
    screen_tick(game);
    assert_shown("main: … › /Recurse 4.00 s › /Recurse 4.00 s › /Lock 2.50 s");
}

static void situations_show_where_it_is_slow(void **state)
{
    (void)state;
    struct fake_program *game = game_start("game", 1);
    struct summary *summary = fake_summary(game);
    game_play(game, 5);
    *pushed(&summary->tags) = (struct summary_tag){"map", "forest", false};
    *pushed(&summary->tags) = (struct summary_tag){"map", "desert", true};
    *pushed(&summary->situations) = (struct summary_situation){
        .tag = 0, .frames = 30, .work_ns = 150000000, .worst_ns = 5000000};
    struct summary_situation *desert = pushed(&summary->situations);
    *desert = (struct summary_situation){
        .tag = 1, .frames = 30, .work_ns = 270000000, .worst_ns = 9500000};
    *pushed(&desert->scopes) = (struct summary_blame){
        .path = fake_path(game, "/Step/Solve"), .self_ns = 5000000, .usual_ns = 1000000};
    screen_tick(game);

    assert_shown("map=desert");
    assert_hidden("map=forest");
    screen_press("6");
    assert_contains(screen_line_with("map=desert (now)"), "30   9.00 ms   5.00 ms   9.50 ms");
    assert_contains(screen_line_with("/Step/Solve"), "5.00 ms   1.00 ms");
    assert_above("/Step/Solve", "map=forest");
}

static void gauges_are_rows_with_a_trend(void **state)
{
    (void)state;
    struct fake_program *game = screen_program("game", 1);
    struct summary *summary = fake_summary(game);
    assert_true(array_resize(&summary->gauges, 2));
    for (int level = 1; level <= 8; level++) {
        summary->gauges.items[0] =
            (struct summary_gauge){"/Heap/Bytes", level == 8 ? 8e6 : 1e6, NAN, NAN};
        summary->gauges.items[1] =
            (struct summary_gauge){"/Dirty", level == 8 ? 0.0125 : NAN, NAN, NAN};
        game_run(game, 1);
    }
    assert_contains(screen_line_with("/Heap/Bytes"), " 8000000 ");
    assert_contains(screen_line_with("/Heap/Bytes"), " ▁▁▁▁▁▁▁█");
    assert_contains(screen_line_with("/Dirty"), "0.0125");
    summary->gauges.items[1].value = -123456789012;
    game_run(game, 1);
    assert_shown(" -123456789012 ");
    screen_press("/heap\n\n");
    assert_shown("8000000 ┤");
    screen_press("\n" ESC);
    screen_press("--");
    assert_contains(screen_selection(), "▸ Gauges");
    assert_hidden("/Dirty");
}

static void gauges_show_their_extremes(void **state)
{
    (void)state;
    struct fake_program *game = screen_program("game", 1);
    *pushed(&fake_summary(game)->gauges) = (struct summary_gauge){"/Spawned", 5, 0.25, 500};
    game_run(game, 1);
    assert_contains(screen_line_with("/Spawned"), " 5  min 0.25, max 500 ");
    screen_press("G\n");
    assert_shown("/Spawned  5  min 0.25, max 500");
}

static void unannounced_stack_switches_are_a_warning(void **state)
{
    (void)state;
    struct fake_program *game = screen_program("game", 1);
    fake_summary(game)->losses[LOSS_SWITCHES] = 12;
    game_run(game, 1);
    assert_shown("Warning: 12 stack switches without prof_fiber_enter, so figures may be wrong");
    assert_shown("prof_fiber_leave");
    assert_hidden("Note");
}

static void every_loss_is_shown(void **state)
{
    (void)state;
    struct fake_program *game = game_start("game", 1);
    struct summary *summary = fake_summary(game);
    screen_resize(400, 24);
    game_run(game, 1);
    assert_hidden("Note");
    fake_calls(game, "main", "/" OVERFLOW_NAME, 1, 1, 1);
    for (enum loss loss = 0; loss < LOSS_COUNT; loss++)
        summary->losses[loss] = 3;
    summary->paused = true;
    game_run(game, 1);
    assert_shown("paused measuring; scopes past a limit count under (overflow); 3 unbalanced");
    for (enum loss loss = 0; loss < LOSS_COUNT; loss++)
        assert_shown(loss_kinds[loss].meaning);
}

static void a_stalled_loop_shows_totals_in_place_of_frames(void **state)
{
    (void)state;
    struct fake_program *game = screen_program("game", 1);
    game_run(game, 1);
    screen_resize(60, 20);
    game_open_scope(game, "main", "/Pathfind", 2500);
    fake_calls(game, "main", "/Pathfind", 1, 500, 500);
    screen_tick(game);
    assert_shown("total     self");
    assert_shown(HEAVIEST "/Pathfind 500 ms");
    assert_shown("500ms    500ms");
    screen_press("w");
    assert_shown("per frame");
}

static void open_scopes_of_a_process_that_is_gone_say_how_old_they_are(void **state)
{
    (void)state;
    struct fake_program *game = game_start("game", 1);
    game_open_scope(game, "main", "/Step", 2);
    *pushed(&fake_summary(game)->stacks) =
        (struct summary_stack){.thread = fake_thread(game, "idler"), .tid = 9};
    screen_tick(game);
    assert_hidden("in no scope");
    screen_wait_ms(40000);
    for (const char *key = "15"; *key; key++) {
        screen_press_key(*key);
        assert_above("Open scopes when last heard, 40s ago: not where it ended", "2.00 ms");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        screen_test(a_stall_shows_its_stack_on_every_page),
        screen_test(a_deep_stall_keeps_its_innermost_scopes),
        screen_test(situations_show_where_it_is_slow),
        screen_test(gauges_are_rows_with_a_trend),
        screen_test(gauges_show_their_extremes),
        screen_test(unannounced_stack_switches_are_a_warning),
        screen_test(every_loss_is_shown),
        screen_test(a_stalled_loop_shows_totals_in_place_of_frames),
        screen_test(open_scopes_of_a_process_that_is_gone_say_how_old_they_are),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

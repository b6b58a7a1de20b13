/* The main page: its figures, sorting, folding, finding, shapes, threads and details. */
#include "tests/screens/game.h"
#include "tests/screens/screen.h"
#include "tests/support/random.h"
#include "tests/support/unit.h"
#include "viewer/tui/label.h"

static struct fake_program *game;

static int set_up(void **state)
{
    screen_setup(state);
    game = game_start("game", 2342);
    screen_tick(game);
    return 0;
}

static void play(double solve_ms)
{
    game_play(game, solve_ms);
    screen_tick(game);
}

static void the_screen_at_80_columns(void **state)
{
    (void)state;
    screen_resize(80, 16);
    screen_press("j");
    assert_string_equal(
        screen_text(),
        "game 2342 on testhost   up 500 ms   running             [1/1]  paths  last 0.5s\n"
        "60.0 fps, 200 uncapped   work 5.00 ms of 16.7 ms   p99 5.0 ms   worst 5.00 ms\n"
        "no slow frame so far                                                          ▄\n"
        "most self time: /Step/Find Pairs/Sort 2.40 ms a frame        profiler 0.02% CPU\n"
        " SCOPE          per frame    self  share▼              calls      max  half-cut\n"
        " ▾ Step            4.50ms   500us  90.0% █████████▉        1    4.5ms       364\n"
        "›  ▾ Find Pairs    3.00ms   600us  60.0% ██████▋           1    3.0ms       286\n"
        "       Sort        2.40ms  2.40ms  48.0% █████▎            4    600us       263\n"
        "     Solve         1.00ms  1.00ms  20.0% ██▎               1    1.0ms       222\n"
        "   Pathfind         500us   500us  10.0% █▏                1    500us       211\n"
        "   Vsync (idle)    11.7ms  11.7ms                          1     12ms\n"
        "\n\n\n"
        " /Step/Find Pairs  broad_phase.c:425  twice as fast saves 1.50 ms a frame\n"
        " Enter details  4 slow frames  7 flame  / find  c per call  ? help  q quit\n");
}

static void a_wide_screen_shows_both_spans_and_w_swaps_them(void **state)
{
    (void)state;
    play(3);
    screen_resize(160, 24);
    const char *const titles[] = {"count", "total", " avg ", "run avg", "run %", "trend"};
    for (size_t i = 0; i < COUNT_OF(titles); i++)
        assert_contains(screen_line_with("SCOPE"), titles[i]);
    assert_contains(screen_line_with("Solve"), "30   90.0ms   3.00ms   2.00ms");
    screen_press("w");
    assert_shown("whole run");
    assert_shown("last avg");
    assert_contains(screen_line_with("Solve"), "60    120ms   2.00ms   3.00ms");
}

static void keys_sort(void **state)
{
    (void)state;
    screen_press("f");
    assert_shown("half-cut▼");
    assert_above("Step", "Pathfind");
    assert_above("Pathfind", "Vsync (idle)");
    screen_press("I");
    assert_shown("half-cut▲");
    assert_above("Pathfind", "Step");
    assert_above("Solve", "Find Pairs");
    assert_above("Sort", "Vsync (idle)");
    screen_press("n");
    assert_shown("SCOPE▲");
    assert_above("Pathfind", "Step");
    screen_press(">");
    assert_shown("per frame▼");
    screen_press(F6);
    assert_shown("self▼");
    assert_above("Solve", "Find Pairs");
    screen_press("<<<");
    assert_shown("saves▼");
    screen_press("s");
    assert_above("Pathfind", "Vsync");
}

static void selection_and_folds_survive_a_change_of_rank(void **state)
{
    (void)state;
    screen_press("j" LEFT DOWN);
    assert_contains(screen_selection(), "Solve");
    play(9);
    assert_above("Solve", "▸ Find Pairs");
    assert_contains(screen_selection(), "Solve");
    assert_hidden("Sort");

    screen_press("j+");
    assert_shown("Sort");
    screen_press("jC");
    assert_contains(screen_selection(), "▸ Step");
    screen_press(RIGHT);
    assert_shown("▸ Find Pairs");
    screen_press("Ejjj-");
    assert_contains(screen_selection(), "▾ Find Pairs");
}

static void near_equal_rows_hold_still_but_a_real_lead_counts(void **state)
{
    (void)state;
    uint64_t seed = 1;
    play(2.99);
    for (int i = 0; i < 50; i++) {
        play(2.9 + 0.2 * random_unit(&seed));
        assert_above("Find Pairs", "Solve");
    }
    play(3.05);
    screen_press("s");
    assert_above("Solve", "Find Pairs");
    play(2.7);
    assert_above("Find Pairs", "Solve");
}

static void keys_move_through_a_long_list(void **state)
{
    (void)state;
    for (int i = 0; i < 100; i++)
        fake_calls(game, "main", label_format("/Many/%02d", i).text, 1, 0.01, 0.01);
    play(1);
    screen_press("nG");
    assert_contains(screen_selection(), "Vsync");
    assert_shown("107/107");
    screen_press("g" PAGE_DOWN PAGE_DOWN PAGE_UP UP "k");
    assert_contains(screen_selection(), " 12 ");
}

static void finding_filters_as_you_type(void **state)
{
    (void)state;
    screen_press("C/so");
    assert_shown("Find: so");
    assert_hidden("Pathfind");
    assert_contains(screen_selection(), "Sort");
    screen_press("L");
    assert_hidden("Sort");
    assert_contains(screen_selection(), "Solve");
    screen_press("q한");
    assert_shown("Nothing matches");
    screen_press(BACKSPACE BACKSPACE "\n");
    play(1);
    assert_shown("Filter: soL");
    assert_hidden("Pathfind");
    screen_press(ESC);
    assert_shown("Pathfind");
    assert_contains(screen_selection(), "Solve");
}

static void a_filter_that_hides_the_selection_goes_to_its_first_match(void **state)
{
    (void)state;
    screen_press("G/st");
    assert_contains(screen_selection(), "Step");
}

static void the_call_tree_and_the_flat_list(void **state)
{
    (void)state;
    fake_calls(game, "main", "/Pathfind>/Lib/Hash", 30, 0.2, 0.2);
    play(1);
    assert_shown("▾ Lib");
    screen_press("2");
    assert_shown("calls  last");
    assert_int_equal(screen_y_of("/Lib/Hash"), screen_y_of("▾ Pathfind") + 1);
    screen_press("3");
    assert_shown("self▼");
    assert_above("/Step/Find Pairs/Sort", "/Step/Solve");
    assert_contains(screen_line_with("/Step/Find Pairs/Sort"), "48.0%");
    screen_press("f");
    assert_above("/Step  ", "/Step/Find Pairs/Sort");
}

static void t_shows_one_thread_and_workers_give_a_range(void **state)
{
    (void)state;
    fake_calls(game, "worker", "/Step/Solve", 30, 2, 2);
    play(1);
    assert_contains(screen_line_with("Solve"), "222-286");
    screen_press("t");
    assert_shown("thread main");
    assert_contains(screen_line_with("Solve"), "1.00ms");
    screen_press("t");
    assert_shown("thread worker");
    assert_contains(screen_line_with("Solve"), "2.00ms");
    assert_hidden("Pathfind");
    screen_press("t");
    assert_contains(screen_line_with("Solve"), "3.00ms");
}

static void overlapping_siblings_are_pointed_out(void **state)
{
    (void)state;
    assert_hidden("overlap");
    fake_calls(game, "main", "/Step>/Lib", 30, 0.4, 0.4);
    play(1);
    assert_shown("Shares at this level overlap, and add up to 116%");
}

static void x_asks_what_if(void **state)
{
    (void)state;
    screen_press("x0\n");
    assert_shown("Type a number above 1");
    screen_press(BACKSPACE "1,5x\n");
    assert_shown("if 1.5x");
    assert_contains(screen_selection(), "286");
    assert_shown("1.5 times as fast saves 1.50 ms a frame");
    screen_press("x9" ESC);
    assert_shown("if 1.5x");
    screen_press("x\n");
    assert_shown("half-cut\n");
    assert_contains(screen_selection(), "364");
}

static void details_tell_all_about_a_row(void **state)
{
    (void)state;
    screen_resize(80, 30);
    fake_calls(game, "worker", "/Job>/Step/Find Pairs", 10, 12, 12);
    play(1);
    screen_press("/pairs\n\n");
    assert_shown("/Step/Find Pairs   src/broad_phase.c:425");
    assert_shown("avg      min      p50      p95      p99      max");
    assert_shown("whole run   4.29ms   3.00ms");
    assert_shown("60  /Step  main");
    assert_shown("10  /Job   worker");
    assert_contains(screen_line_with("7.00 ms ┤"), "75.0% ┤");
    screen_press(ESC);
    assert_contains(screen_selection(), "Find Pairs");
}

static void a_program_without_frames_shows_totals_and_speed_ups(void **state)
{
    (void)state;
    struct fake_program *tool = screen_program("tool", 7);
    fake_calls(tool, "main", "/Parse", 3, 100, 100);
    fake_calls(tool, "main", "/Write", 1, 100, 100);
    screen_tick(tool);
    screen_press("\tf");
    assert_shown("no frames");
    assert_shown("speed-up▼");
    assert_contains(screen_line_with("Parse"), "6    100ms    100ms");
    assert_contains(screen_line_with("Parse"), "1.60x");
    screen_press("c");
    assert_contains(screen_line_with("Parse"), "300ms    300ms  75.0%");
}

static void a_sort_by_count_holds_in_a_program_without_frames(void **state)
{
    (void)state;
    struct fake_program *tool = screen_program("tool", 7);
    fake_calls(tool, "main", "/Often", 9, 1, 1);
    fake_calls(tool, "main", "/Long", 1, 100, 100);
    screen_tick(tool);
    for (int presses = 0; presses < 20 && screen_y_of("count▼") < 0; presses++)
        screen_press(">");
    assert_shown("per frame");
    screen_press("\t");
    assert_shown("count▼");
    assert_above("Often", "Long");
}

static void the_mouse_selects_sorts_folds_and_opens(void **state)
{
    (void)state;
    screen_click(screen_x_of("half-cut", screen_y_of("SCOPE")), screen_y_of("SCOPE"));
    assert_shown("half-cut▼");
    screen_click(5, screen_y_of("Find Pairs"));
    assert_contains(screen_selection(), "▾ Find Pairs");
    screen_click(5, screen_y_of("Find Pairs"));
    assert_contains(screen_selection(), "▸ Find Pairs");
    screen_press("\033[<65;1;1M");
    assert_contains(screen_selection(), "Vsync");
    screen_click(30, screen_y_of("Vsync"));
    assert_shown("details");
}

static void both_spans_fit_in_120_columns_beside_long_names(void **state)
{
    (void)state;
    fake_calls(game, "main", "/Step/A name that goes on and on and on and on", 30, 0.1, 0.1);
    play(1);
    screen_resize(120, 24);
    const char *const titles[] = {"self",  "share", "run %",   "count",
                                  "total", " avg ", "run avg", "half-cut"};
    for (size_t i = 0; i < COUNT_OF(titles); i++)
        assert_contains(screen_line_with("SCOPE"), titles[i]);
}

static void the_selected_scope_stays_selected_in_the_other_tree(void **state)
{
    (void)state;
    fake_calls(game, "main", "/Step>/Step/Solve>/Lib/Hash", 30, 0.2, 0.2);
    play(1);
    screen_press("C/hash\n" ESC "2");
    assert_contains(screen_selection(), "/Lib/Hash");
    screen_press("k1");
    assert_contains(screen_selection(), "Solve");
}

static void another_process_opens_at_the_same_path_or_else_at_its_top(void **state)
{
    (void)state;
    struct fake_program *tool = screen_program("tool", 7);
    fake_calls(tool, "main", "/Parse", 3, 100, 100);
    fake_calls(tool, "main", "/Pathfind", 1, 100, 100);
    screen_tick(tool);
    screen_press("Gk\t");
    assert_contains(screen_selection(), "Pathfind");
    screen_press("\tk\t");
    assert_contains(screen_selection(), "Parse");
}

static void a_row_of_another_loop_says_whose_frames_it_goes_by(void **state)
{
    (void)state;
    fake_frames(game, "audio", 5, 100, 20);
    fake_calls(game, "audio", "/Mix", 5, 20, 20);
    play(1);
    screen_resize(120, 24);
    assert_shown("audio 10.0 fps, 50.0 uncapped");
    screen_press("/mix\n");
    assert_contains(screen_selection(), "Mix on audio");
    assert_shown("saves 10.0 ms a frame on audio");
    screen_press("tt");
    assert_shown("thread audio");
    assert_hidden("on audio");
}

static void self_time_of_a_frame_and_of_all_go_by_different_titles(void **state)
{
    (void)state;
    assert_contains(screen_selection(), " 500us ");
    screen_press("\n");
    assert_hidden("self ms");
    assert_shown("total self sum");
    assert_shown("135ms   15.0ms");
}

#define game_test(test) cmocka_unit_test_setup_teardown(test, set_up, screen_teardown)

int main(void)
{
    const struct CMUnitTest tests[] = {
        game_test(the_screen_at_80_columns),
        game_test(a_wide_screen_shows_both_spans_and_w_swaps_them),
        game_test(keys_sort),
        game_test(selection_and_folds_survive_a_change_of_rank),
        game_test(near_equal_rows_hold_still_but_a_real_lead_counts),
        game_test(keys_move_through_a_long_list),
        game_test(finding_filters_as_you_type),
        game_test(a_filter_that_hides_the_selection_goes_to_its_first_match),
        game_test(the_call_tree_and_the_flat_list),
        game_test(t_shows_one_thread_and_workers_give_a_range),
        game_test(overlapping_siblings_are_pointed_out),
        game_test(x_asks_what_if),
        game_test(details_tell_all_about_a_row),
        game_test(a_program_without_frames_shows_totals_and_speed_ups),
        game_test(a_sort_by_count_holds_in_a_program_without_frames),
        game_test(the_mouse_selects_sorts_folds_and_opens),
        game_test(both_spans_fit_in_120_columns_beside_long_names),
        game_test(the_selected_scope_stays_selected_in_the_other_tree),
        game_test(another_process_opens_at_the_same_path_or_else_at_its_top),
        game_test(a_row_of_another_loop_says_whose_frames_it_goes_by),
        game_test(self_time_of_a_frame_and_of_all_go_by_different_titles),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

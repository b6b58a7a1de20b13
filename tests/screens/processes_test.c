/* Many processes, their states and their sources. */
#include "tests/screens/game.h"
#include "tests/screens/screen.h"
#include "tests/support/unit.h"

static void the_first_screen_says_what_to_do_and_what_is_watched(void **state)
{
    (void)state;
    ui_set_link(screen_ui(), 0,
                (struct source_status){"local (/tmp/libprof-7, user ann)", LINK_UP, .live = true});
    screen_press("j\t\n4p /");
    assert_shown("No profiled program is running yet");
    assert_shown("profview run ./game");
    assert_shown("PROF_SCOPE(");
    assert_shown("watching  local (/tmp/libprof-7, user ann)");
    screen_tick(game_start("game", 1));
    assert_shown("Find Pairs");
}

static void twenty_copies_are_listed_apart_with_the_troubled_first(void **state)
{
    (void)state;
    for (uint32_t pid = 101; pid <= 120; pid++) {
        struct fake_program *game = screen_program("game", pid);
        game_play(game, pid == 107 ? 6 : 1);
        if (pid == 113)
            game_open_scope(game, "main", "/Step", 2500);
        screen_receive(game);
    }
    screen_wait_ms(500);
    assert_shown("[1/20]");
    assert_shown("1 other in trouble");
    screen_press("\t\t" SHIFT_TAB);
    assert_shown("game 102 on");

    screen_resize(80, 30);
    screen_press("p");
    assert_shown("1 stalled, 19 running");
    assert_contains(screen_selection(), "113 stalled");
    assert_above("101 running", "120 running");
    assert_contains(screen_line_with("107 running"),
                    "testhost  107 running  60.0  60.0%   10 ms 10.0 ms /Step/Solve");
    screen_press("sgj");
    assert_contains(screen_selection(), "107");
    screen_press("I/11\n");
    assert_hidden("107");
    screen_press("G\n");
    assert_shown("game 119 on");
}

static void a_restart_with_other_indexes_is_followed_and_keeps_the_selection(void **state)
{
    (void)state;
    struct fake_program *first = game_start("game", 1), *second = screen_program("game", 2);
    fake_summary(first)->last = true;
    screen_tick(first);
    screen_press("/solve\n" ESC);
    assert_shown("exited");
    assert_shown("whole run");

    fake_summary(second)->time_ms = fake_summary(first)->time_ms;
    fake_calls(second, "main", "/Pathfind", 0, 0, 0);
    fake_path(second, "/Step/Find Pairs/Sort");
    game_play(second, 2);
    screen_tick(second);
    assert_shown("game 2 on");
    assert_shown("restarted");
    assert_contains(screen_selection(), "Solve         2.00ms");
    assert_contains(screen_line_with("Pathfind"), "500us");
    screen_press("\t");
    game_play(second, 2);
    screen_tick(second);
    assert_shown("game 1 on");
}

static void a_killed_program_goes_silent_then_gone_with_its_figures(void **state)
{
    (void)state;
    struct fake_program *game = game_start("game", 1), *sibling = game_start("game", 2);
    screen_tick(game);
    screen_tick(sibling);
    game_play(game, 3);
    screen_tick(game);
    screen_wait_ms(3000);
    assert_shown("silent (3s ago)");
    screen_wait_ms(30000);
    assert_shown("game 1 on");
    assert_shown("gone (33s ago)");
    assert_contains(screen_line_with("Solve"), "2.00ms");
    screen_press("w");
    assert_contains(screen_line_with("Solve"), "3.00ms");
}

static void a_process_behind_a_slow_link_says_how_late_it_is(void **state)
{
    (void)state;
    struct fake_program *far = game_start("far", 1), *near = game_start("near", 2);
    fake_summary(near)->host = "here";
    screen_tick(far);
    for (int i = 0; i < 16; i++) {
        screen_wait_ms(1000);
        game_play(far, 1);
        screen_tick(far);
    }
    screen_receive(near);
    assert_contains(screen_line_with("far 1 on"), "16s late");
    assert_hidden("running");
    screen_press("\t");
    assert_shown("1 other in trouble");
    screen_press("p");
    assert_shown("1 late, 1 running");
    assert_above("16s late", "near  ");
    for (int i = 0; i < 10; i++)
        screen_tick(near);
    assert_shown("21s late");

    for (int i = 0; i < 42; i++)
        screen_receive(far);
    assert_shown("2 running");
}

static void merging_adds_up_and_details_compare(void **state)
{
    (void)state;
    struct fake_program *slow = screen_program("game", 2), *ended = game_start("game", 3);
    screen_tick(game_start("game", 1));
    game_play(slow, 5);
    screen_receive(slow);
    fake_summary(ended)->last = true;
    screen_receive(ended);
    screen_tick(game_start("editor", 4));

    screen_resize(80, 40);
    screen_press("m");
    assert_shown("game ×3 merged   2 running, 1 exited");
    assert_contains(screen_line_with("Solve"), "3.00ms");
    screen_press("w/solve\n\n");
    assert_contains(screen_line_with("whole run    2.33ms"), "90    210ms");
    assert_contains(screen_line_with("2 on testhost"), "5.00ms");
    assert_above("2 on testhost", "1 on testhost");
    assert_shown("3 exited on testhost");
    assert_hidden("4 on testhost");
    screen_press("\t");
    assert_shown("editor ×1 merged");
    screen_press("m");
    assert_shown("editor 4 on");
}

static void a_problem_is_one_line_and_the_rest_goes_on(void **state)
{
    (void)state;
    screen_tick(game_start("game", 1));
    ui_take_problem(screen_ui(), "a.jsonl: line 3: not JSON", screen_now_ns());
    assert_shown("a.jsonl: line 3: not JSON");
    ui_take_problem(screen_ui(), "a.jsonl: line 9: format 2, and this reads 1", screen_now_ns());
    assert_shown("format 2, and this reads 1  (L lists 2)");
    assert_hidden("not JSON");
    assert_shown("Find Pairs");
    screen_press("L");
    assert_above("format 2", "not JSON");
    screen_press(ESC);
    assert_hidden("format 2");

    for (int i = 0; i < 1000; i++)
        ui_take_problem(screen_ui(), "again", screen_now_ns());
    screen_press("L");
    assert_shown("The latest of 1002 problems");
}

static void a_lost_link_shows_until_it_is_back(void **state)
{
    (void)state;
    screen_tick(game_start("game", 1));
    ui_set_link(screen_ui(), 0, (struct source_status){"tcp://box:7600", LINK_LOST, .live = true});
    ui_set_link(screen_ui(), 1,
                (struct source_status){"long.jsonl", LINK_UP, .bytes_read = 40, .size = 100});
    assert_shown("Link lost: tcp://box:7600");
    assert_shown("Reading long.jsonl  40%");
    ui_set_link(screen_ui(), 0, (struct source_status){"tcp://box:7600", LINK_UP, .live = true});
    assert_hidden("Link lost");
}

static void past_the_limit_the_ended_make_room_and_then_it_says_so(void **state)
{
    (void)state;
    struct fake_program *ended = game_start("ended", 1);
    fake_summary(ended)->last = true;
    screen_tick(ended);
    for (uint32_t pid = 2; pid <= FLEET_MAX_PROCESSES + 2; pid++)
        screen_receive(screen_program("many", pid));
    screen_wait_ms(500);
    assert_shown("many 2 on");
    assert_shown("[1/2000]");
    assert_shown("past the limit of 2000");
    screen_press(SHIFT_TAB);
    assert_shown("many 2001 on");
}

static void the_list_opens_at_the_shown_process(void **state)
{
    (void)state;
    for (uint32_t pid = 1; pid <= 3; pid++)
        screen_tick(game_start("game", pid));
    screen_press("\tp");
    assert_contains(screen_selection(), "2 running");
    screen_press("gp\tp");
    assert_contains(screen_selection(), "3 running");
}

static void a_stalled_process_heads_the_list_in_any_order(void **state)
{
    (void)state;
    struct fake_program *stuck = game_start("m", 2);
    game_open_scope(stuck, "main", "/Step", 2500);
    screen_tick(game_start("a", 1));
    screen_tick(stuck);
    screen_tick(game_start("z", 3));
    screen_press("p");
    for (const char *key = "nIfIs>>>>>"; *key; key++) {
        screen_press_key(*key);
        assert_above("2 stalled", "1 running");
        assert_above("2 stalled", "3 running");
    }
}

static void a_recording_is_never_listed_as_running(void **state)
{
    (void)state;
    screen_load(game_start("old", 7));
    screen_load(game_start("old", 8));
    screen_tick(game_start("new", 9));
    screen_press("[ p");
    assert_shown("1 running, 2 recorded");
    assert_above("9 running", "7 recorded");
}

static void the_list_names_the_span_of_its_figures(void **state)
{
    (void)state;
    struct fake_program *game = game_start("game", 1);
    screen_tick(game);
    game_play(game, 3);
    fake_summary(game)->last = true;
    screen_tick(game);
    screen_press("p");
    assert_shown("processes  whole run");
    assert_contains(screen_selection(), "36.0%");

    screen_tick(game_start("editor", 2));
    assert_shown("processes  last 0.5s");
    screen_press("w");
    assert_shown("processes  whole run");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        screen_test(the_first_screen_says_what_to_do_and_what_is_watched),
        screen_test(twenty_copies_are_listed_apart_with_the_troubled_first),
        screen_test(a_restart_with_other_indexes_is_followed_and_keeps_the_selection),
        screen_test(a_killed_program_goes_silent_then_gone_with_its_figures),
        screen_test(a_process_behind_a_slow_link_says_how_late_it_is),
        screen_test(merging_adds_up_and_details_compare),
        screen_test(a_problem_is_one_line_and_the_rest_goes_on),
        screen_test(a_lost_link_shows_until_it_is_back),
        screen_test(past_the_limit_the_ended_make_room_and_then_it_says_so),
        screen_test(the_list_opens_at_the_shown_process),
        screen_test(a_stalled_process_heads_the_list_in_any_order),
        screen_test(a_recording_is_never_listed_as_running),
        screen_test(the_list_names_the_span_of_its_figures),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

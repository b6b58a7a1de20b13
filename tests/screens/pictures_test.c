/* The flame graph, and the graph of single frames. */
#include "protocol/histogram.h"
#include "tests/screens/game.h"
#include "tests/screens/screen.h"
#include "tests/support/unit.h"
#include "viewer/tui/label.h"

#include <sys/param.h>

static void show_flame(void)
{
    struct fake_program *game = game_start("game", 1);
    fake_samples(game, "main", "/Step>/Step/Solve", "solve>dot", 24);
    fake_samples(game, "main", "/Step>/Step/Solve", "solve", 6);
    screen_tick(game);
    screen_press("7");
}

static void the_flame_graph_has_scopes_and_functions_to_scale(void **state)
{
    (void)state;
    show_flame();
    assert_shown(
        "[all work, 150 ms ─────────────────────────────────────────────────────────────]\n"
        "[Pathf…]›Step 90% ─────────────────────────────────────────────────────────────]\n"
        "        [Find Pairs 60% ───────────────────────────────][Solve 20% ────]\n"
        "        [Sort 48% ───────────────────────────]          [solve ~20% ···]\n"
        "                                                        [dot ~16% ··]\n");
}

static void keys_move_through_it_and_zoom(void **state)
{
    (void)state;
    show_flame();
    screen_press(DOWN);
    assert_shown("›Find Pairs");
    screen_press(RIGHT RIGHT DOWN);
    assert_shown("›solve");
    assert_shown("solve in /Step/Solve  twice as fast saves 500 us a frame");
    screen_press("z");
    assert_hidden("[Find Pairs");
    assert_int_equal(screen_x_of("]", screen_y_of("[dot")), 63);
    screen_press("-");
    assert_shown("[Find Pairs");
    assert_hidden("[Pat");
    screen_press("+\n");
    assert_shown("Estimated from samples");
    screen_press(ESC "g");
    assert_shown("\n›Step");
    screen_press("z");
    screen_click(20, screen_y_of("[Sort"));
    assert_shown("›Sort");
    screen_press(ESC);
    assert_shown("paths  last");
    assert_contains(screen_selection(), "Sort");
}

static void a_deep_flame_scrolls_and_any_size_will_do(void **state)
{
    (void)state;
    struct fake_program *game = game_start("game", 1);
    struct text chain = {0};
    for (int depth = 0; depth < 40; depth++)
        text_addf(&chain, "%sf%d", depth ? ">" : "", depth);
    fake_samples(game, "main", "/Step>/Step/Find Pairs>/Step/Find Pairs/Sort", text_string(&chain),
                 9);
    text_free(&chain);
    screen_tick(game);
    screen_press("7G");
    assert_shown("›f39");
    assert_hidden("all work");
    for (int size = 12; size > 0; size--) {
        screen_resize(size, size);
        screen_press("7k" LEFT "+8");
    }
    screen_resize(80, 24);
    screen_tick(game);
    screen_press("7jz+\n" RIGHT);
    assert_shown("There was no work in this time");
}

/* Frame `slow` takes 50 ms. The summary has the last two windows' frames. */
static void play_frames(struct fake_program *game, uint64_t slow, bool arrives)
{
    game_play(game, GAME_SOLVE_MS);
    struct summary *summary = fake_summary(game);
    struct summary_thread *loop = &summary->threads.items[0];
    uint64_t last = 30 * (summary->sequence + 1);
    struct text work = {0}, length = {0};
    for (uint64_t number = last - MIN(last, 60) + 1; number <= last; number++) {
        singles_pack(single_code(number == slow ? 50000000 : 5000000), 0, &work);
        singles_pack(single_code(number == slow ? 50000000 : 16700000), 0, &length);
    }
    loop->latest_work = summary_keep(summary, text_string(&work));
    loop->latest_length = summary_keep(summary, text_string(&length));
    text_free(&work);
    text_free(&length);
    if (arrives)
        screen_tick(game);
    else
        fake_publish(game);
}

static void single_frames_are_joined_by_their_numbers(void **state)
{
    (void)state;
    struct fake_program *game = screen_program("game", 1);
    for (int window = 0; window < 7; window++)
        play_frames(game, 41, window < 3 || window > 4);
    screen_press("8");
    assert_shown("180 of the last 210 frames   median 16.7 ms   longest 49.9 ms   1 over 25.0 ms");
    int top = screen_y_of("▲");
    assert_int_equal(screen_x_of("▲", top), 10 + 40);
    assert_int_equal(screen_x_of("49.9 ms", top + 4), 10 + 40);
    /* Frames 91 to 120 were in no summary that came. */
    assert_shown("│▄▄▄▄▄▄▄▄▄▄▄▄▄▄▄▄▄▄▄▄ ▄▄▄▄");
    assert_shown("└────────────────────…────");

    screen_press("[[[");
    assert_shown("The last 60 frames");
    screen_press(" ");
    for (int window = 0; window < 5; window++)
        play_frames(game, 41, true);
    assert_shown("279 of the last 309 frames");
    assert_hidden(" over ");
}

static void a_server_gets_its_worst_and_its_spread_instead(void **state)
{
    (void)state;
    struct fake_program *server = screen_program("db", 1);
    fake_requests(server, 999, 1, 1);
    fake_requests(server, 1, 80, 80);
    screen_tick(server);
    screen_press("8");
    assert_above("The worst request of each half second", "80.0 ms ┤");
    assert_shown("All requests by latency, last 0.5s");
    assert_shown("These requests may overlap, so they are not drawn one by one");
    screen_resize(400, 24);
    assert_int_equal(label_width(screen_line_with("0 └")), 399);
}

static void a_fast_loop_fills_the_graph_and_a_faster_one_gets_an_overview(void **state)
{
    (void)state;
    struct fake_program *server = screen_program("db", 1);
    struct text work = {0};
    for (int i = 0; i < 64; i++)
        singles_pack(single_code(40000), 0, &work);
    for (int window = 0; window < 6; window++) {
        fake_frames(server, "main", 1000, 0.5, 0.04);
        fake_summary(server)->threads.items->latest_work =
            summary_keep(fake_summary(server), text_string(&work));
        screen_tick(server);
    }
    text_free(&work);
    screen_press("8");
    assert_shown("276 of the last 4020 frames");

    fake_frames_with_lengths(server, "main", 10000, 0.05, 0.04);
    screen_tick(server);
    assert_above("The worst frame of each half second", "All frames by work");
    assert_shown("These frames are too many to draw one by one");
}

static void details_are_whole_although_the_tree_was_never_shown(void **state)
{
    (void)state;
    screen_press("?");
    show_flame();
    screen_press("\n");
    assert_shown("p50      p95      p99");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        screen_test(the_flame_graph_has_scopes_and_functions_to_scale),
        screen_test(keys_move_through_it_and_zoom),
        screen_test(a_deep_flame_scrolls_and_any_size_will_do),
        screen_test(single_frames_are_joined_by_their_numbers),
        screen_test(a_server_gets_its_worst_and_its_spread_instead),
        screen_test(a_fast_loop_fills_the_graph_and_a_faster_one_gets_an_overview),
        screen_test(details_are_whole_although_the_tree_was_never_shown),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

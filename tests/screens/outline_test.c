/* Which rows the main page lists, in what order, and under what names. */
#include "tests/screens/game.h"
#include "tests/screens/screen.h"
#include "tests/support/unit.h"
#include "viewer/tui/label.h"

static void a_scope_that_is_the_whole_frame_has_it_all_beside_workers(void **state)
{
    (void)state;
    struct fake_program *game = screen_program("game", 1);
    fake_frames(game, "main", 30, 16, 4);
    fake_calls(game, "main", "/Step", 30, 4, 4);
    fake_calls(game, "main", "/Vsync~", 30, 12, 12);
    fake_calls(game, "worker", "/Job", 30, 3, 3);
    fake_frames(game, "audio", 5, 100, 1);
    fake_calls(game, "audio", "/Mix", 5, 1, 1);
    screen_tick(game);
    assert_contains(screen_selection(), "Step");
    assert_contains(screen_selection(), " 100% ");
    assert_contains(screen_line_with("Job"), " ~75% ");
    assert_above("Job", "Mix");
    assert_above("Mix", "Vsync");
    assert_null(strchr(screen_line_with("Vsync"), '%'));
}

static void a_time_that_passes_its_share_is_explained(void **state)
{
    (void)state;
    struct fake_program *game = screen_program("game", 1);
    fake_frames(game, "main", 30, 16, 4);
    fake_calls(game, "main", "/Step", 30, 3, 3);
    screen_tick(game);
    assert_hidden("summed over threads");
    fake_frames(game, "main", 30, 16, 4);
    fake_calls(game, "main", "/Step", 30, 3, 3);
    fake_calls(game, "worker", "/Step", 30, 3, 3);
    screen_tick(game);
    assert_shown("Times are summed over threads; share is what the frame waits for");
}

static void the_cursor_stays_on_the_heaviest_until_it_is_moved(void **state)
{
    (void)state;
    struct fake_program *game = game_start("game", 1);
    screen_tick(game);
    fake_calls(game, "main", "/Pathfind", 30, 9, 9);
    fake_frames(game, "main", 1, 270, 270);
    game_run(game, 1);
    assert_contains(screen_selection(), "Pathfind");
    screen_press("g");
    game_run(game, 1);
    assert_contains(screen_selection(), "Pathfind");
}

static void a_sort_key_leaves_the_best_rows_in_view(void **state)
{
    (void)state;
    struct fake_program *game = game_start("game", 1);
    for (int i = 0; i < 100; i++)
        fake_calls(game, "main", label_format("/Many %02d", i).text, 1, 0.01, 0.01);
    screen_tick(game);
    screen_press("3Gf");
    assert_contains(screen_selection(), "/Step  ");
    assert_shown(" 1/106");
}

static void show_names(const char *const *names)
{
    struct fake_program *game = screen_program("game", 1);
    fake_frames(game, "main", 30, 16, 16);
    for (; *names; names++)
        fake_calls(game, "main", *names, 30, 1, 1);
    screen_tick(game);
}

static void assert_matches(const char *filter, int count)
{
    screen_press(label_format("/%s\n", filter).text);
    assert_shown(label_format("\n%d of ", count).text);
}

static void filters_take_terms_in_any_case_and_locale(void **state)
{
    (void)state;
    for (int pass = 0; pass < 2; pass++) {
        show_names((const char *const[]){"/Ärger", "/Физика/Шаг", "/ΟΔΟΣ", "/Straße",
                                         "/Draw/Shadow Pass", "/Draw/Main Pass", NULL});
        assert_matches("ärg", 1);
        assert_matches("физ шАГ", 1);
        assert_matches("οδος", 1);
        assert_matches("STRASSE", 1);
        assert_matches("pass  draw", 2);
        assert_matches("!физика !draw", 3);
        assert_matches("pass !SHADOW !", 1);
        assert_shown("/Draw/Main Pass");
        screen_reopen_with("LC_ALL", "C");
    }
}

static void long_names_can_be_told_apart(void **state)
{
    (void)state;
    show_names((const char *const[]){"/engine::render::ShadowPass::prepare",
                                     "/engine::render::ShadowPass::execute",
                                     "/engine::physics::Pool<Box, 4>::allocate_block_slowly",
                                     "/engine::physics::Pool<Box, 8>::allocate_block_slowly",
                                     "/engine::physics::Pool<Ray, 4>::allocate_block_slowly",
                                     "/Left side/a part that is the same in both/Leaf",
                                     "/Right side/a part that is the same in both/Leaf", NULL});
    for (const char *key = "13"; *key; key++) {
        screen_press_key(*key);
        const char *const parts[] = {"::prepare", "::execute", "Box, 4", "Box, 8",
                                     "Ray",       "Left",      "Right"};
        for (size_t i = 0; i < COUNT_OF(parts); i++)
            assert_above("SCOPE", parts[i]);
    }
    screen_press("/leaf\n");
    assert_shown("/Left side/a part that … both/Leaf");
}

static void tiny_scopes_do_not_push_heavy_ones_off_the_screen(void **state)
{
    (void)state;
    struct fake_program *game = game_start("game", 1);
    for (int i = 0; i < 30; i++)
        fake_calls(game, "main", label_format("/Step>/Step/Tiny %02d", i).text, 1, 0.01, 0.01);
    /* These are as small, but they are all that there is to their parent. */
    for (int i = 0; i < 300; i++)
        fake_calls(game, "main", label_format("/Units/Unit %03d", i).text, 1, 0.01, 0.01);
    screen_tick(game);
    assert_contains(screen_selection(), "Step +30");
    assert_above("Pathfind", "Unit 000");
    assert_hidden("Tiny");
    assert_shown("+30: tiny scopes are left out; Right lists them");
    screen_press("n");
    assert_shown("Tiny 00");
    screen_press("s");
    assert_hidden("Tiny");
    screen_press(RIGHT);
    assert_shown("Tiny 00");
}

static void the_position_in_the_list_outlasts_the_source_line(void **state)
{
    (void)state;
    screen_tick(game_start("game", 1));
    screen_resize(70, 12);
    screen_press("j");
    assert_hidden("broad_phase.c");
    assert_shown(" 2/6");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        screen_test(a_scope_that_is_the_whole_frame_has_it_all_beside_workers),
        screen_test(a_time_that_passes_its_share_is_explained),
        screen_test(the_cursor_stays_on_the_heaviest_until_it_is_moved),
        screen_test(a_sort_key_leaves_the_best_rows_in_view),
        screen_test(filters_take_terms_in_any_case_and_locale),
        screen_test(long_names_can_be_told_apart),
        screen_test(tiny_scopes_do_not_push_heavy_ones_off_the_screen),
        screen_test(the_position_in_the_list_outlasts_the_source_line),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

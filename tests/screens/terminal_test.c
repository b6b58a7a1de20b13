/* Awkward names, sizes and terminals, and keys pressed at random. */
#include "tests/screens/game.h"
#include "tests/screens/screen.h"
#include "tests/support/random.h"
#include "tests/support/unit.h"
#include "viewer/tui/action.h"

#include <curses.h>

static const char *const awkward_names[] = {
    "/say \"hi\", ok",
    "/\033[2Jwipe",
    "/two\nlines",
    "/물리 엔진",
    "/🎮 pad ❤️",
    "/bad\xff\xfe",
    "/=1+1",
    "/\u202eevil\u202c",
    "/%s%n",
    "/아주아주아주아주아주아주아주아주아주아주아주아주 긴 이름",
};

static struct fake_program *awkward_game(uint32_t pid)
{
    struct fake_program *game = game_start("게임\033]0;x\a", pid);
    for (size_t i = 0; i < COUNT_OF(awkward_names); i++)
        fake_calls(game, "w\r", awkward_names[i], 30, 0.123, 0.123);
    struct summary_slow_frame *frame = game_lag(game, awkward_names[1], 50);
    for (size_t i = 0; i < COUNT_OF(awkward_names); i++) {
        *pushed(&frame->detail.notes) = awkward_names[i];
        game_lane(frame, awkward_names[i]);
        game_call(frame, awkward_names[i] + 1, 0, (double)i, 30);
    }
    game_open_scope(game, "w\r", awkward_names[2], 100);
    return game;
}

static void awkward_names_stay_text_and_columns_stay_aligned(void **state)
{
    (void)state;
    screen_resize(80, 30);
    screen_tick(awkward_game(1));
    const char *const shown[] = {"say \"hi\", ok", "\\x1b[2Jwipe",    "two\\nlines", "물리 엔진",
                                 "🎮 pad",          "bad\ufffd\ufffd", "=1+1",        "\\u202eevil",
                                 "%s%n",           "아주아주"};
    int column = screen_x_of("per frame", screen_y_of("SCOPE")) + 4;
    for (size_t i = 0; i < COUNT_OF(shown); i++) {
        int y = screen_y_of(label_format("%s%s", i == 1 ? "  " : "", shown[i]).text);
        assert_shown(shown[i]);
        assert_int_equal(screen_x_of("123us", y), column);
    }
    assert_shown("게임\\x1b]0;x\\x07 1 on");
}

static void the_c_locale_gets_plain_ascii(void **state)
{
    (void)state;
    screen_reopen_with("LC_ALL", "C");
    screen_tick(awkward_game(1));
    assert_shown("sharev");
    assert_shown(">- Step");
    assert_shown("\\ubb3c\\ub9ac");
    assert_contains(screen_line_with("Step"), "##");
    screen_press("/물리\n");
    assert_contains(screen_line_with(">  \\ubb3c"), "123us");
    for (const char *key = "\n2345678p?Lm"; *key; key++) {
        screen_press_key(*key);
        for (const char *byte = screen_text(); *byte; byte++)
            assert_in_range(*byte, '\n', '~');
        assert_hidden("\\u2");
        screen_press("1/step\n");
    }
}

static chtype look_at(const char *text)
{
    int y = screen_y_of(text);
    return mvinch(y, screen_x_of(text, y)) & A_ATTRIBUTES;
}

static void no_color_is_obeyed_and_the_background_is_left_alone(void **state)
{
    (void)state;
    screen_tick(game_start("game", 1));
    short ink, paper;
    pair_content((short)PAIR_NUMBER(look_at("running")), &ink, &paper);
    assert_true(ink > 0 && paper == -1);
    assert_int_equal(look_at("Pathfind"), A_NORMAL);

    screen_reopen_with("NO_COLOR", "1");
    screen_tick(game_start("game", 1));
    assert_int_equal(look_at("Step"), A_REVERSE);
    assert_int_equal(look_at("running"), A_NORMAL);
    assert_int_equal(look_at("SCOPE"), A_BOLD | A_UNDERLINE);
}

static void the_users_escape_delay_is_kept(void **state)
{
    (void)state;
    assert_int_equal(get_escdelay(), 25);
    screen_reopen_with("ESCDELAY", "300");
    assert_int_equal(get_escdelay(), 300);
    unsetenv("ESCDELAY");
}

static void shrinking_to_one_cell_and_back_keeps_the_state(void **state)
{
    (void)state;
    screen_tick(awkward_game(1));
    screen_press("ngjjjjj-k");
    char *before = strdup(screen_text());
    for (int size = 24; size > 0; size--) {
        screen_resize(size, size);
        screen_text();
    }
    screen_resize(80, 24);
    assert_string_equal(screen_text(), before);
    free(before);
}

/* A figure is shown whole or not at all, so one that starts must also end. */
static void assert_whole(const char *screen, const char *start, const char *figure)
{
    for (const char *at = screen; (at = strstr(at, start)); at++)
        if (strncmp(at, figure, strlen(figure)) != 0)
            fail_msg("%s is cut in:\n%s", figure, screen);
}

static void no_number_is_cut_at_any_width(void **state)
{
    (void)state;
    struct fake_program *game = game_start("game", 1);
    game_lag(game, "/Pathfind", 88.7);
    screen_tick(game);
    for (int width = 20; width <= 250; width += width < 90 ? 1 : 16) {
        screen_resize(width, 24);
        for (const char *key = "4p1\n1"; *key; key++) {
            screen_press_key(*key);
            const char *screen = screen_text();
            assert_whole(screen, " 11.", " 11.7ms");
            assert_whole(screen, " 88", " 88.7 ms");
            assert_whole(screen, " 48", " 48.0%");
        }
        if (width >= 60) {
            assert_contains(screen_line_with("Find Pairs"), "60.0%");
            assert_contains(screen_line_with("Find Pairs"), "286");
            assert_shown("running");
            assert_shown("q quit");
        }
    }
}

static void help_lists_every_action_and_both_keys_quit(void **state)
{
    (void)state;
    screen_resize(80, 60);
    screen_press(F1);
    for (size_t i = 0; i < action_count; i++)
        assert_shown(actions[i].help);
    screen_resize(80, 24);
    assert_hidden("(unscoped)");
    screen_press("G");
    assert_shown("(unscoped)");
    assert_true(screen_press("?"));
    assert_hidden("(unscoped)");
    assert_false(screen_press("q"));
}

static void press_at_random(uint64_t *seed)
{
    const struct action *action = &actions[random_below(seed, action_count - 1)];
    size_t count = 1;
    while (action->bindings[count].key)
        count++;
    struct key key = {.code = action->bindings[random_below(seed, count)].key};
    if (random_below(seed, 10) == 0)
        key = (struct key){-KEY_MOUSE, MOUSE_CLICK, (int)random_below(seed, 80),
                           (int)random_below(seed, 20)};
    assert_true(ui_press(screen_ui(), key, screen_now_ns()));
}

/* Under the sanitizers, this finds what is read after a summary has replaced it. */
static void any_keys_at_any_size_leave_a_working_viewer(void **state)
{
    (void)state;
    struct fake_program *programs[] = {awkward_game(1), awkward_game(2), screen_program("idle", 3)};
    uint64_t seed = 7;
    for (int step = 0; step < 6000; step++) {
        struct fake_program *program = programs[random_below(&seed, COUNT_OF(programs))];
        if (random_below(&seed, 8) == 0) {
            if (program != programs[2] && random_below(&seed, 4))
                game_play(program, 9 * random_unit(&seed));
            screen_wait_ms(random_below(&seed, 1500));
            screen_receive(program);
        }
        if (random_below(&seed, 40) == 0)
            screen_resize(1 + (int)random_below(&seed, 140), 1 + (int)random_below(&seed, 40));
        press_at_random(&seed);
        if (random_below(&seed, 2))
            ui_paint(screen_ui(), screen_now_ns());
    }
    screen_resize(80, 24);
    screen_press(ESC);
    screen_press("?");
    assert_false(screen_press(F10));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        screen_test(awkward_names_stay_text_and_columns_stay_aligned),
        screen_test(the_c_locale_gets_plain_ascii),
        screen_test(no_color_is_obeyed_and_the_background_is_left_alone),
        screen_test(the_users_escape_delay_is_kept),
        screen_test(shrinking_to_one_cell_and_back_keeps_the_state),
        screen_test(no_number_is_cut_at_any_width),
        screen_test(help_lists_every_action_and_both_keys_quit),
        screen_test(any_keys_at_any_size_leave_a_working_viewer),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

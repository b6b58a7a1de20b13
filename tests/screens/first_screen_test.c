/* What the viewer says before any key is pressed, and how things are found. */
#include "tests/screens/game.h"
#include "tests/screens/screen.h"
#include "tests/support/unit.h"
#include "viewer/tui/label.h"

static void play(struct fake_program *game, int windows)
{
    for (int i = 0; i < windows; i++) {
        game_play(game, GAME_SOLVE_MS);
        screen_tick(game);
    }
}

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
    play(game, 1);
    assert_contains(screen_selection(), "Pathfind");
    screen_press("g");
    play(game, 1);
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

static void the_header_and_the_footer_are_not_wasted(void **state)
{
    (void)state;
    struct fake_program *game = game_start("game", 1);
    screen_tick(game);
    screen_resize(60, 24);
    assert_shown("Enter details  4 slow frames");
    assert_hidden("profiler");
    fake_summary(game)->cost_ns[SPAN_RECENT] = 50000000;
    screen_tick(game);
    assert_shown("no work was measured in this time");
    assert_shown("profiler 10.0% CPU");
}

static void freeze_and_go_on(struct fake_program *game)
{
    game_lag(game, "/Save", 5000);
    for (int i = 0; i < 20; i++) {
        play(game, 3);
        game_lag(game, "/Blip", 6);
    }
    play(game, 1);
}

static void an_incident_stays_in_sight_until_it_is_looked_at(void **state)
{
    (void)state;
    struct fake_program *calm = screen_program("calm", 1), *game = screen_program("game", 2);
    play(calm, 1);
    freeze_and_go_on(game);
    for (int window = 0; window < 61; window++)
        screen_receive(calm);
    assert_shown("1 other in trouble");
    screen_press("p");
    assert_contains(screen_selection(), "5.00 s 30s ago");
    screen_press("\n");
    assert_shown("slow 30s ago: 5.00 s, /Save");
    screen_press("4");
    assert_contains(screen_selection(), "5.00 s");
    screen_press("w");
    play(game, 1);
    assert_contains(screen_selection(), "5.00 s");
    screen_press(ESC);
    assert_shown("ago: 6.00 ms, /Blip");
    screen_press("p");
    assert_hidden("incident");
}

static void an_incident_grows_old(void **state)
{
    (void)state;
    struct fake_program *game = screen_program("game", 1);
    freeze_and_go_on(game);
    play(game, 1130);
    assert_shown("ago: 5.00 s, /Save");
    play(game, 20);
    assert_shown("ago: 6.00 ms, /Blip");
}

static void slow_frames_of_several_processes_are_in_one_list_by_time(void **state)
{
    (void)state;
    struct fake_program *programs[] = {screen_program("game", 1), screen_program("game", 2),
                                       screen_program("editor", 3)};
    /* A clock that is an hour behind changes nothing. */
    fake_summary(programs[1])->time_ms -= 3600000;
    for (int turn = 0; turn < 4; turn++) {
        game_lag(programs[turn % 3], label_format("/Turn%d", turn).text, turn == 1 ? 900 : 20);
        screen_wait_ms(500);
        for (size_t i = 0; i < COUNT_OF(programs); i++) {
            game_play(programs[i], GAME_SOLVE_MS);
            screen_receive(programs[i]);
        }
    }
    screen_press("m");
    assert_shown("pid 2 slow 2s ago: 900 ms, /Turn1");
    screen_press("4");
    assert_shown("game ×2 merged");
    assert_above("game 1  /Turn3", "game 2  /Turn1");
    assert_above("game 2  /Turn1", "game 1  /Turn0");
    assert_shown("3 slow frames in 2 processes");
    screen_press("\n");
    assert_shown("game 2@testhost on main: 900 ms");
    screen_press("5");
    assert_shown("Threads do not add up: this is pid 2 alone");

    screen_press("p4");
    assert_above("/Turn3", "editor 3 /Turn2");
    screen_press("/editor\n\n");
    assert_shown("editor 3 on testhost");
    screen_press(ESC ESC "a");
    assert_shown("1 slow frame in this run");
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
        screen_press((char[]){*key, 0});
        const char *const parts[] = {"::prepare", "::execute", "Box, 4", "Box, 8",
                                     "Ray",       "Left",      "Right"};
        for (size_t i = 0; i < COUNT_OF(parts); i++)
            assert_above("SCOPE", parts[i]);
    }
    screen_press("/leaf\n");
    assert_shown("/Left side/a part that … both/Leaf");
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
        screen_press((char[]){*key, 0});
        assert_above("Open scopes when last heard, 40s ago: not where it ended", "2.00 ms");
    }
}

static void a_tag_that_is_set_for_each_request_does_not_flicker(void **state)
{
    (void)state;
    struct fake_program *game = screen_program("game", 1);
    struct summary *summary = fake_summary(game);
    const char *const tags[][2] = {{"who", "a"}, {"who", "b"}, {"map", "x"}, {"map", "y"}};
    for (uint32_t i = 0; i < COUNT_OF(tags); i++) {
        *pushed(&summary->tags) = (struct summary_tag){tags[i][0], tags[i][1], false};
        *pushed(&summary->situations) = (struct summary_situation){.tag = i, .frames = 1};
    }
    for (int window = 0; window < 8; window++) {
        const bool gains[] = {true, window % 3 != 0, window <= 3 || window >= 6,
                              window >= 3 && window <= 6};
        bool on_y = window >= 3 && window < 6;
        const bool current[] = {window % 2, window % 2 == 0, !on_y, on_y};
        for (size_t i = 0; i < COUNT_OF(tags); i++) {
            summary->situations.items[i].frames += gains[i];
            summary->tags.items[i].current = current[i];
        }
        play(game, 1);
        if (window >= 2)
            assert_shown(on_y ? "who varies (6)  map=y" : "who varies (6)  map=x");
    }
}

static void the_header_names_the_same_job_in_every_view(void **state)
{
    (void)state;
    screen_tick(game_start_with_job());
    for (const char *key = "12347"; *key; key++) {
        screen_press((char[]){*key, '\0'});
        assert_shown(HEAVIEST "*/Job 16.0 ms a frame");
    }
}

static void a_wait_is_not_what_to_optimise(void **state)
{
    (void)state;
    struct fake_program *game = screen_program("game", 1);
    fake_frames(game, "main", 30, 16, 10);
    fake_calls(game, "main", "/Solve", 30, 3, 3);
    fake_calls(game, "main", "/Wait for Tasks", 30, 7, 7);
    screen_tick(game);
    assert_shown(HEAVIEST "/Solve 3.00 ms a frame; waits 7.00 ms in /Wait for Tasks");
    screen_resize(120, 24);
    screen_press("p");
    assert_contains(screen_selection(), "/Solve 30.0%");
}

static void only_a_word_that_ends_in_wait_names_one(void **state)
{
    (void)state;
    static const struct {
        const char *path;
        bool waits;
    } cases[] = {{"/WaiterAI", false},   {"/WAITRESS", false},     {"/Awaited", false},
                 {"/waitForJobs", true}, {"/WAIT_GPU", true},      {"/Waiting", true},
                 {"/waitpid", true},     {"/sem_timedwait", true}, {"/WaiterWait", true},
                 {"/Lockstep", false},   {"/Clock", false},        {"/TableLock", true}};
    for (uint32_t i = 0; i < COUNT_OF(cases); i++) {
        struct fake_program *game = screen_program("game", 1 + i);
        fake_frames(game, "main", 30, 16, 10);
        fake_calls(game, "main", "/Solve", 30, 3, 3);
        fake_calls(game, "main", cases[i].path, 30, 7, 7);
        screen_tick(game);
        screen_press("\t");
        assert_shown(label_format("game %u on", 1 + i).text);
        assert_shown(label_format(HEAVIEST "%s ", cases[i].waits ? "/Solve" : cases[i].path).text);
    }
}

static void a_sampled_wait_goes_by_its_scope(void **state)
{
    (void)state;
    static const char *const chains[] = {"pthread_cond_wait>__futex_abstimed_wait_common",
                                         "pthread_mutex_lock>libc.so.6+0x85f16",
                                         "futex_wait>syscall"};
    for (uint32_t i = 0; i < COUNT_OF(chains); i++) {
        struct fake_program *game = screen_program("game", 1 + i);
        fake_frames(game, "main", 30, 16, 10);
        fake_calls(game, "main", "/Step", 30, 10, 10);
        fake_samples(game, "main", "/Step", "solve", 90);
        fake_samples(game, "main", "/Step", chains[i], 210);
        screen_tick(game);
        screen_press("\t");
        assert_shown(label_format("game %u on", 1 + i).text);
        assert_shown(HEAVIEST "~solve in /Step 3.00 ms a frame; waits 7.00 ms in /Step");
    }
    screen_resize(70, 24);
    assert_shown(HEAVIEST "~solve in /Step 3.00 ms; waits 7.00 ms in /Step");
}

static void loading_is_not_the_heaviest_work_of_a_frame(void **state)
{
    (void)state;
    struct fake_program *game = screen_program("game", 1);
    fake_frames(game, "main", 30, 16, 4);
    fake_calls(game, "main", "/Upload", 30, 1, 1);
    fake_summary(game)->contexts.items[0].in[SPAN_RUN].self_ns += 300e6;
    fake_calls(game, "main", "/Solve", 30, 3, 3);
    fake_samples(game, "main", "/Solve", "warm_up", 200);
    fake_summary(game)->samples.items[0].unframed_ns = 200000000;
    screen_tick(game);
    screen_press("w");
    assert_shown(HEAVIEST "/Solve 3.00 ms a frame");
}

static void a_few_samples_do_not_choose_the_heaviest(void **state)
{
    (void)state;
    struct fake_program *game = screen_program("game", 1);
    for (int window = 0; window < 10; window++) {
        fake_frames(game, "main", 20, 25, 0.4);
        fake_calls(game, "main", "/Step", 20, 0.4, 0.4);
        fake_samples(game, "main", "/Step", window < 9 ? "draw" : "rare", 8);
        screen_tick(game);
    }
    assert_shown("run's " HEAVIEST "~draw in /Step 360 us a frame");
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

int main(void)
{
    const struct CMUnitTest tests[] = {
        screen_test(a_scope_that_is_the_whole_frame_has_it_all_beside_workers),
        screen_test(a_time_that_passes_its_share_is_explained),
        screen_test(the_cursor_stays_on_the_heaviest_until_it_is_moved),
        screen_test(a_sort_key_leaves_the_best_rows_in_view),
        screen_test(the_header_and_the_footer_are_not_wasted),
        screen_test(an_incident_stays_in_sight_until_it_is_looked_at),
        screen_test(an_incident_grows_old),
        screen_test(slow_frames_of_several_processes_are_in_one_list_by_time),
        screen_test(filters_take_terms_in_any_case_and_locale),
        screen_test(long_names_can_be_told_apart),
        screen_test(open_scopes_of_a_process_that_is_gone_say_how_old_they_are),
        screen_test(a_tag_that_is_set_for_each_request_does_not_flicker),
        screen_test(the_header_names_the_same_job_in_every_view),
        screen_test(a_wait_is_not_what_to_optimise),
        screen_test(only_a_word_that_ends_in_wait_names_one),
        screen_test(a_sampled_wait_goes_by_its_scope),
        screen_test(loading_is_not_the_heaviest_work_of_a_frame),
        screen_test(a_few_samples_do_not_choose_the_heaviest),
        screen_test(tiny_scopes_do_not_push_heavy_ones_off_the_screen),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* The header's last line: the row with the most self time, the tags, and the profiler's cost. */
#include "tests/screens/game.h"
#include "tests/screens/screen.h"
#include "tests/support/unit.h"
#include "viewer/tui/label.h"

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
        game_run(game, 1);
        if (window >= 2)
            assert_shown(on_y ? "who varies  map=y" : "who varies  map=x");
    }
}

static void the_header_names_the_same_job_in_every_view(void **state)
{
    (void)state;
    screen_tick(game_start_with_job());
    for (const char *key = "12347"; *key; key++) {
        screen_press_key(*key);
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

static void an_unusual_window_chooses_the_heaviest_only_if_well_sampled(void **state)
{
    (void)state;
    struct fake_program *game = screen_program("game", 1), *tool = screen_program("tool", 2);
    for (int window = 0; window < 10; window++) {
        double ms = window < 9 ? 0.4 : 2;
        fake_frames(game, "main", 20, 25, ms);
        fake_calls(game, "main", "/Step", 20, ms, ms);
        fake_samples(game, "main", "/Step", window < 9 ? "draw" : "reload", 20 * ms);
        screen_tick(game);
        fake_samples(tool, "main", "", window < 9 ? "parse" : "deflate", 500);
        screen_receive(tool);
    }
    assert_shown("run's " HEAVIEST "~draw in /Step");
    screen_press("\t");
    assert_shown(HEAVIEST "~deflate");
}

static void a_wait_gives_way_before_the_heaviest_does(void **state)
{
    (void)state;
    struct fake_program *game = screen_program("game", 1);
    fake_frames(game, "main", 30, 16, 10);
    fake_calls(game, "main", "/Step/Narrow Phase/Sweep", 30, 3, 3);
    fake_calls(game, "main", "/Wait for Tasks", 30, 7, 7);
    screen_tick(game);
    screen_press("b");
    assert_shown(HEAVIEST "/Step/Narrow Phase/Sweep 3.00 ms");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        screen_test(the_header_and_the_footer_are_not_wasted),
        screen_test(a_tag_that_is_set_for_each_request_does_not_flicker),
        screen_test(the_header_names_the_same_job_in_every_view),
        screen_test(a_wait_is_not_what_to_optimise),
        screen_test(only_a_word_that_ends_in_wait_names_one),
        screen_test(a_sampled_wait_goes_by_its_scope),
        screen_test(loading_is_not_the_heaviest_work_of_a_frame),
        screen_test(a_few_samples_do_not_choose_the_heaviest),
        screen_test(an_unusual_window_chooses_the_heaviest_only_if_well_sampled),
        screen_test(a_wait_gives_way_before_the_heaviest_does),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

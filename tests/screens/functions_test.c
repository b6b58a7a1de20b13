/* Sampling: the key, the functions in the tree and in slow frames, and stalled threads. */
#include "tests/screens/game.h"
#include "tests/screens/screen.h"
#include "tests/support/unit.h"
#include "viewer/tui/label.h"

#define SORT "/Step>/Step/Find Pairs>/Step/Find Pairs/Sort"

static struct fake_program *game;

static int set_up(void **state)
{
    screen_setup(state);
    ui_set_link(screen_ui(), 0,
                (struct source_status){"local", LINK_UP, .live = true, .can_sample = true});
    game = game_start("game", 1);
    screen_tick(game);
    return 0;
}

static struct label asked_runs(void)
{
    struct text runs = {0};
    ui_sampled_runs_write(screen_ui(), &runs);
    return label_from(&runs);
}

static void play_sampled(struct fake_program *program)
{
    game_play(program, GAME_SOLVE_MS);
    fake_summary(program)->sampling = true;
    fake_samples(program, "main", SORT, "sort_pairs>qsort>merge>compare", 54);
    fake_samples(program, "main", SORT, "sort_pairs>qsort>merge>memcpy", 17.9);
    fake_samples(program, "main", SORT, "sort_pairs>qsort>merge>rare", 0.1);
    fake_samples(program, "main", "/Step", "step>rare", 1);
    fake_samples(program, "main", "/Step", "step", 14);
    fake_samples(program, "main", "/Vsync~", "present>ioctl", 350);
    screen_tick(program);
}

static void the_key_asks_until_it_is_pressed_again_or_the_run_ends(void **state)
{
    (void)state;
    assert_shown(HEAVIEST "/Step/Find Pairs/Sort 2.40 ms a frame (S looks inside)");
    assert_hidden("Mostly self time");
    screen_press("jj");
    assert_shown("Mostly self time: S looks inside");
    screen_press("S");
    assert_string_equal(asked_runs().text, label_format("%s ", fake_summary(game)->run).text);
    assert_shown("asked to sample");
    play_sampled(game);
    assert_shown("running, sampling");
    assert_hidden("looks inside");
    screen_press("S");
    assert_string_equal(asked_runs().text, "");
    screen_press("S");
    assert_shown("It samples already");
    fake_summary(game)->last = true;
    game_run(game, 1);
    assert_string_equal(asked_runs().text, "");
    screen_press("S");
    assert_shown("It has ended");
}

static void the_key_says_why_it_cannot_ask(void **state)
{
    (void)state;
    struct fake_program *odd = game_start("odd", 3);
    fake_summary(odd)->run = "../elsewhere";
    screen_load(game_start("old", 2));
    screen_tick(odd);
    screen_press("\tS");
    assert_shown("A recording cannot be asked");
    screen_press("\tS");
    assert_shown("Its run id is not one of libprof's");
    ui_set_link(screen_ui(), 0, (struct source_status){"tcp://box:7600", LINK_UP, .live = true});
    screen_press("\tS");
    assert_shown("Plain TCP cannot tell who asks for sampling: use ssh://, or PROF_SAMPLE=1.");
    screen_press("jj");
    assert_shown("Mostly self time: PROF_SAMPLE=1 would show its functions");
    assert_string_equal(asked_runs().text, "");
}

static void a_fault_or_a_request_that_nothing_answers_is_shown(void **state)
{
    (void)state;
    screen_press("S");
    for (int i = 0; i < 9; i++) {
        assert_hidden("Sampling:");
        game_run(game, 1);
    }
    assert_shown("Sampling: it has not started");
    fake_summary(game)->sampling_fault = "libdw.so.1 is not installed";
    game_run(game, 1);
    assert_shown("Sampling: libdw.so.1 is not installed");
}

static void self_time_unfolds_into_the_functions_that_matter(void **state)
{
    (void)state;
    play_sampled(game);
    assert_shown(HEAVIEST "~compare in …/Find Pairs/Sort 1.80 ms a frame");
    assert_int_equal(screen_y_of("▾ … ~merge"), screen_y_of("▾ Sort") + 1);
    assert_contains(screen_line_with("~compare"), "1.80ms  1.80ms   ~36%");
    assert_contains(screen_line_with("~compare"), " 244");
    assert_above("~compare", "~memcpy");
    assert_shown("▸ Vsync (idle)");
    assert_hidden("qsort");
    assert_hidden("rare");
    assert_hidden("ioctl");

    screen_press("jjjj");
    assert_shown("~ marks an estimate from samples");
    assert_shown("compare in /Step/Find Pairs/Sort  twice as fast saves 900 us a frame");
    screen_press("\n");
    assert_above("   merge\n", "   sort_pairs\n");
    screen_press(ESC LEFT);
    assert_contains(screen_selection(), "~merge");
    screen_press("G" RIGHT);
    assert_shown("~ioctl");
    screen_press("E");
    assert_above("~qsort", "~rare");
    screen_press("3");
    assert_above("~compare in Sort", "/Step/Solve");
    screen_press("1/RARE\n");
    assert_contains(screen_selection(), "~rare");
}

static void a_function_with_no_sample_in_the_window_has_no_figures(void **state)
{
    (void)state;
    play_sampled(game);
    fake_samples(game, "main", SORT, "sort_pairs>qsort>merge>compare", 72);
    game_run(game, 1);
    assert_contains(screen_line_with("~compare"), "~48%");
    assert_null(strpbrk(screen_line_with("~memcpy"), "0123456789"));
    screen_press("/memcpy\n");
    assert_shown("had no sample in this time");
    screen_press("w");
    assert_contains(screen_line_with("~memcpy"), "%");
}

static void a_row_that_is_no_function_explains_itself(void **state)
{
    (void)state;
    game_play(game, GAME_SOLVE_MS);
    fake_samples(game, "main", SORT, "sort_pairs>(in step with the tick)", 72);
    screen_tick(game);
    assert_shown(HEAVIEST "/Step/Find Pairs/Sort 2.40 ms a frame");
    screen_press("/tick\n");
    assert_shown("sample the same spots: allow perf, or make the period 0.1% longer");
    assert_hidden("E lists all functions");
}

static void a_little_that_is_withheld_does_not_hide_the_heaviest_function(void **state)
{
    (void)state;
    game_play(game, GAME_SOLVE_MS);
    fake_samples(game, "main", SORT, "sort_pairs>(in step with the tick)", 2);
    fake_samples(game, "main", SORT, "sort_pairs>compare", 600);
    screen_tick(game);
    assert_shown("most self time: ~compare");
}

static void a_program_with_no_scope_shows_its_threads(void **state)
{
    (void)state;
    struct fake_program *tool = screen_program("tool", 2);
    fake_samples(tool, "a reader", "", "main>parse", 100);
    fake_samples(tool, "zip", "", "start>deflate", 300);
    screen_tick(tool);
    screen_press("\t");
    assert_contains(screen_selection(), "zip (no scope)");
    assert_contains(screen_line_with("~deflate"), "~75%");
    for (const char *key = "\n2375681"; *key; key++)
        screen_press_key(*key);
    assert_shown(HEAVIEST "~deflate");
}

static void a_thread_with_no_scope_does_not_pass_for_the_frames_work(void **state)
{
    (void)state;
    fake_samples(game, "sound", "", "start>mix", 145);
    fake_calls(game, "loader", "/Unpack", 30, 4.9, 4.9);
    game_run(game, 1);
    assert_contains(screen_selection(), "Step");
    assert_above("Pathfind", "Unpack");
    assert_above("Unpack", "sound (no scope)");
    assert_null(strchr(screen_line_with("~mix"), '%'));
    screen_press("7");
    assert_hidden("runs beside");
    screen_press("1/mix\n");
    assert_shown("runs beside the frame's thread");
}

static void merged_processes_are_all_asked_and_add_their_functions(void **state)
{
    (void)state;
    struct fake_program *other = screen_program("game", 2);
    game_play(other, GAME_SOLVE_MS);
    fake_samples(other, "main", SORT, "sort_pairs>qsort>merge>memcpy", 72);
    screen_receive(other);
    play_sampled(game);
    screen_press("mS");
    assert_shown("Sampling 2 of 2 processes");
    assert_contains(asked_runs().text, fake_summary(other)->run);
    assert_contains(screen_line_with("~compare"), "~18%");
    assert_contains(screen_line_with("~memcpy"), "~30%");
}

static void a_slow_frame_shows_its_functions(void **state)
{
    (void)state;
    struct summary_detail *detail = &game_lag_on_worker(game)->detail;
    const char *const names[] = {"find_route", "grow_heap", "realloc"};
    for (uint32_t depth = 0; depth < COUNT_OF(names); depth++) {
        *pushed(&detail->functions) = (struct summary_frame_function){
            (uint32_t)detail->names.count, depth, 56000000 - depth * 4000000,
            depth == 2 ? 48000000 : 4000000};
        *pushed(&detail->names) = names[depth];
    }
    game_run(game, 1);
    assert_shown("/Pathfind on worker-*, mostly ~realloc");
    screen_press("4");
    assert_shown("mostly in realloc < grow_heap < find_route");
    screen_press("/grow_heap\n\n\n");
    assert_contains(screen_line_with("  grow_heap"), "~52 ms");
    assert_above("find_route", "     realloc");
}

static void the_heaviest_of_several_callees_is_not_said_to_be_most(void **state)
{
    (void)state;
    struct summary_detail *detail = &game_lag_on_worker(game)->detail;
    const char *const names[] = {"find_route", "search", "smooth", "verify"};
    for (uint32_t i = 0; i < COUNT_OF(names); i++) {
        *pushed(&detail->functions) = (struct summary_frame_function){
            (uint32_t)detail->names.count, i > 0, i ? 18000000 : 54000000, i ? 18000000 : 0};
        *pushed(&detail->names) = names[i];
    }
    game_run(game, 1);
    assert_shown("mostly ~find_route");
}

static struct summary_stack *stall(const char *thread, const char *path, const char *function)
{
    game_open_scope(game, thread, path, 3000);
    struct summary *summary = fake_summary(game);
    struct summary_stack *stack = &summary->stacks.items[summary->stacks.count - 1];
    *pushed(&stack->functions) = function;
    *pushed(&stack->functions) = "main_loop";
    return stack;
}

static void a_stall_says_what_it_waits_for_and_who_holds_that(void **state)
{
    (void)state;
    game_open_scope(game, "main", "/Load", 3000);
    game_run(game, 1);
    assert_shown("S shows its call stack, and what it waits for");

    struct summary *summary = fake_summary(game);
    *pushed(&summary->stacks.items[0].functions) = "lock_world";
    summary->stacks.items[0].holder_tid = 77;
    struct summary_stack *holder = pushed(&summary->stacks);
    *holder = (struct summary_stack){
        .thread = fake_thread(game, "io"), .tid = 77, .call = "read", .target = "/var/save.dat"};
    *pushed(&holder->functions) = "load_chunk";
    game_run(game, 1);
    assert_shown("waits for a mutex held by io 77, in lock_world");
    assert_hidden("S shows");
    screen_press("5");
    assert_above("io 77   holds the mutex", "blocked in read on /var/save.dat");
    assert_above("in  load_chunk", "a second");
}

static void a_deadlock_reads_as_one_before_the_stalls_behind_it(void **state)
{
    (void)state;
    stall("audio", "/Mix", "lock_a")->holder_tid = 1;
    uint32_t io = stall("io", "/Save", "lock_a")->tid;
    stall("main", "/Step", "lock_b")->holder_tid = io;
    fake_summary(game)->stacks.items[1].holder_tid = 1;
    game_run(game, 1);
    assert_shown("deadlocked");
    assert_shown("DEADLOCK 3.00 s  main: /Step");
    assert_shown("deadlock: waits for a mutex held by io 3, which waits for this thread");
    assert_shown("in lock_b");
    assert_shown("and 1 more thread:");
    screen_press("p");
    assert_contains(screen_selection(), "deadlocked");
}

static void a_slash_in_a_threads_name_does_not_cut_it(void **state)
{
    (void)state;
    fake_samples(game, "io/1", "", "start>read", 145);
    game_run(game, 1);
    screen_press("/io/1\n");
    assert_shown("\n io/1 (no scope)  ");
}

#define game_test(test) cmocka_unit_test_setup_teardown(test, set_up, screen_teardown)

int main(void)
{
    const struct CMUnitTest tests[] = {
        game_test(the_key_asks_until_it_is_pressed_again_or_the_run_ends),
        game_test(the_key_says_why_it_cannot_ask),
        game_test(a_fault_or_a_request_that_nothing_answers_is_shown),
        game_test(self_time_unfolds_into_the_functions_that_matter),
        game_test(a_function_with_no_sample_in_the_window_has_no_figures),
        game_test(a_row_that_is_no_function_explains_itself),
        game_test(a_little_that_is_withheld_does_not_hide_the_heaviest_function),
        game_test(a_program_with_no_scope_shows_its_threads),
        game_test(a_thread_with_no_scope_does_not_pass_for_the_frames_work),
        game_test(merged_processes_are_all_asked_and_add_their_functions),
        game_test(a_slow_frame_shows_its_functions),
        game_test(the_heaviest_of_several_callees_is_not_said_to_be_most),
        game_test(a_stall_says_what_it_waits_for_and_who_holds_that),
        game_test(a_deadlock_reads_as_one_before_the_stalls_behind_it),
        game_test(a_slash_in_a_threads_name_does_not_cut_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

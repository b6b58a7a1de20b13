/* Which loop leads, which is sick, and what is said of a slow frame. */
#include "protocol/figures.h"
#include "tests/support/fake_program.h"
#include "tests/support/unit.h"

#define SECONDS(count) ((uint64_t)((count)*1e9))

static int set_up(void **state)
{
    *state = fake_start("game", 7);
    return 0;
}

static int tear_down(void **state)
{
    fake_free(*state);
    return 0;
}

static struct summary_thread *thread_of(struct fake_program *program, const char *name)
{
    uint32_t index = fake_thread(program, name);
    return &fake_summary(program)->threads.items[index];
}

static const char *headline(struct fake_program *program)
{
    return fake_summary(program)->threads.items[headline_loop(fake_summary(program))].name;
}

static void fall_silent(struct fake_program *program, const char *name, uint32_t alive,
                        double seconds)
{
    thread_of(program, name)->alive = alive;
    thread_of(program, name)->silent_ns = SECONDS(seconds);
}

static void stall(struct fake_program *program, const char *name)
{
    *pushed(&fake_summary(program)->stacks) =
        (struct summary_stack){.thread = fake_thread(program, name), .frame_work_ns = SECONDS(60)};
}

static void a_loop_that_has_ended_gives_up_the_headline(void **state)
{
    fake_frames(*state, "splash", 4, 50, 50);
    fake_frames(*state, "game", 100, 10, 10);
    assert_string_equal(headline(*state), "splash");
    fall_silent(*state, "splash", 0, 1);
    assert_string_equal(headline(*state), "game");
    fall_silent(*state, "game", 0, 60);
    assert_string_equal(headline(*state), "game");
}

static void a_light_loop_that_starts_first_leaves_the_headline_to_the_game(void **state)
{
    fake_frames(*state, "audio", 100, 10, 0.5);
    fake_frames(*state, "game", 60, 16, 6);
    assert_string_equal(headline(*state), "audio");
    thread_of(*state, "game")->paced = true;
    assert_string_equal(headline(*state), "game");
    thread_of(*state, "audio")->on_main = true;
    assert_string_equal(headline(*state), "audio");
    thread_of(*state, "audio")->on_main = thread_of(*state, "game")->paced = false;
    thread_of(*state, "game")->on_main = true;
    assert_string_equal(headline(*state), "game");
    fake_frames(*state, "audio", 100, 10, 5);
    assert_string_equal(headline(*state), "audio");
}

static void a_kept_frame_does_not_pass_for_a_longer_one_beside_it(void **state)
{
    struct summary *summary = fake_summary(*state);
    fake_frames_with_lengths(*state, "main", 1, 610, 600);
    *pushed(&summary->slow_frames) = (struct summary_slow_frame){
        .id = 1, .uptime_ns = SECONDS(0.4), .length_ns = SECONDS(0.61), .work_ns = SECONDS(0.6)};
    fake_frames_with_lengths(*state, "main", 1, 670, 1);
    fake_frames_with_lengths(*state, "main", 10, 16, 1);
    fake_publish(*state);
    summary->threads.items->frames[SPAN_RECENT].max_length_ns = 0; /* as the library sends it */
    assert_near(loop_figures(summary, 0, SPAN_RECENT).frame_max_ms, 670, 670 * HISTOGRAM_ERROR);
}

static void a_finished_run_is_not_about_its_last_moments(void **state)
{
    fake_frames(*state, "game", 6000, 10, 10);
    fake_frames(*state, "saving", 100, 100, 100);
    fall_silent(*state, "game", 0, 10);
    assert_string_equal(headline(*state), "saving");
    fake_summary(*state)->last = true;
    assert_string_equal(headline(*state), "game");
}

static void waiting_and_stalling_are_not_ending(void **state)
{
    fake_frames(*state, "events", 2000, 10, 1);
    fake_frames(*state, "timer", 100, 1000, 1);
    fall_silent(*state, "events", 1, 15);
    assert_string_equal(headline(*state), "events");
    fall_silent(*state, "events", 1, 60);
    assert_string_equal(headline(*state), "timer");
    stall(*state, "events");
    assert_string_equal(headline(*state), "events");
}

static void a_thread_for_each_frame_leaves_gaps(void **state)
{
    fake_frames(*state, "handler", 10, 1, 1);
    fake_frames(*state, "timer", 100, 1000, 1);
    thread_of(*state, "handler")->frames[SPAN_RUN].active_ns = 30e9;
    fall_silent(*state, "handler", 0, 10);
    assert_string_equal(headline(*state), "handler");
}

static void requests_lead_in_an_event_loop(void **state)
{
    fake_frames(*state, "main", 1000, 0.5, 0.49);
    fake_requests(*state, 20000, 0.002, 0.002);
    assert_string_equal(headline(*state), "requests");
    assert_string_equal(loop_rate_unit(fake_summary(*state), 1), "req/s");
    assert_string_equal(loop_noun(fake_summary(*state), 0), "frame");
}

static void requests_lead_beside_an_idle_timer(void **state)
{
    fake_frames(*state, "main", 1000, 100, 0.05);
    thread_of(*state, "main")->paced = true;
    fake_requests(*state, 3, 0.002, 0.002);
    assert_string_equal(headline(*state), "requests");
}

static void frames_lead_in_a_game_with_a_few_requests(void **state)
{
    fake_requests(*state, 10, 300, 300);
    fake_frames(*state, "main", 600, 16, 4);
    thread_of(*state, "main")->paced = true;
    assert_string_equal(headline(*state), "main");
}

static void the_sickest_loop_is_the_worst(void **state)
{
    const struct summary *summary = fake_summary(*state);
    fake_frames(*state, "main", 100, 50, 40);
    fake_frames(*state, "audio", 1000, 5, 1);
    fake_frames(*state, "worker-*", 1000, 10, 7);
    thread_of(*state, "worker-*")->worst_member =
        (struct summary_member){"worker-1", 9, 9000000, 0};
    assert_int_equal(worst_loop(summary, SPAN_RECENT), 0);
    assert_int_equal(loop_health(summary, 2), LOOP_HEALTHY);

    fake_publish(*state);
    fake_frames(*state, "main", 10, 50, 40);
    fake_frames(*state, "audio", 100, 5, 4);
    assert_int_equal(worst_loop(summary, SPAN_RECENT), 1);
    assert_int_equal(loop_health(summary, 1), LOOP_SLOWED);

    thread_of(*state, "worker-*")->worst_member.work_ns = 300000000;
    assert_int_equal(worst_loop(summary, SPAN_RECENT), 2);
    assert_int_equal(loop_health(summary, 2), LOOP_SLOW_MEMBER);

    stall(*state, "main");
    assert_int_equal(worst_loop(summary, SPAN_RECENT), 0);
    assert_int_equal(loop_health(summary, 0), LOOP_STALLED);
}

static enum loop_health serve_window(struct fake_program *server, uint64_t gets, double get_ms)
{
    fake_publish(server);
    fake_calls(server, "worker", "/Health!", 1000, 0.1, 0.1);
    fake_requests(server, 1000, 0.1, 0.1);
    fake_calls(server, "worker", "/Get!", gets, get_ms, get_ms);
    fake_requests(server, gets, get_ms, get_ms);
    return loop_health(fake_summary(server), requests_loop(fake_summary(server)));
}

static void more_requests_of_a_dear_kind_are_no_sickness(void **state)
{
    for (int i = 0; i < 100; i++)
        serve_window(*state, 100, 10);
    assert_int_equal(serve_window(*state, 2000, 10), LOOP_HEALTHY);
    assert_int_equal(serve_window(*state, 1, 5000), LOOP_HEALTHY);
    assert_int_equal(serve_window(*state, 100, 50), LOOP_SLOWED);
}

static enum loop_health cache_window(struct fake_program *server, uint64_t hits, uint64_t misses)
{
    fake_publish(server);
    for (int is_miss = 0; is_miss < 2; is_miss++) {
        double ms = is_miss ? 5 : 0.2;
        fake_calls(server, "worker", "/Get!", is_miss ? misses : hits, ms + 20, ms);
        fake_calls(server, "worker", "/Get!>/Get/Upstream~", is_miss ? misses : hits, 20, 20);
        fake_requests(server, is_miss ? misses : hits, ms + 20, ms);
    }
    return loop_health(fake_summary(server), requests_loop(fake_summary(server)));
}

/* The requests also idle, for longer than they work. */
static void a_few_cache_misses_in_a_row_are_no_sickness_but_many_are(void **state)
{
    for (int i = 0; i < 100; i++)
        cache_window(*state, 8, 4);
    assert_int_equal(cache_window(*state, 2, 10), LOOP_HEALTHY);
    assert_int_equal(cache_window(*state, 2, 100), LOOP_SLOWED);
}

static enum loop_health turn_window(struct fake_program *server, uint64_t each, double own_ms)
{
    fake_publish(server);
    fake_calls(server, "main", "/Get!", 20 * each, 0.2, 0.2);
    fake_requests(server, 20 * each, 0.2, 0.2);
    fake_frames(server, "main", 20, 25, 0.2 * (double)each + own_ms);
    return loop_health(fake_summary(server), leading_frame_loop(fake_summary(server)));
}

static void an_event_loop_whose_turns_hold_more_requests_is_not_sick(void **state)
{
    for (int i = 0; i < 100; i++)
        turn_window(*state, 1, 0.1);
    assert_int_equal(turn_window(*state, 40, 4), LOOP_HEALTHY);
    assert_int_equal(turn_window(*state, 2, 10), LOOP_SLOWED);
}

static double share_of(const struct figures *figures, const char *name)
{
    ARRAY_FOR_EACH (row, &figures->rows)
        if (strcmp(row->name, name) == 0)
            return row->in[SPAN_RUN].work_percent_best;
    return NAN;
}

static void the_pool_behind_an_event_loop_works_for_its_requests(void **state)
{
    fake_calls(*state, "main", "/Get!", 100, 1, 1);
    fake_requests(*state, 100, 1, 1);
    fake_calls(*state, "pool", "/Read", 100, 9, 9);
    fake_calls(*state, "cron", "/Compact", 40, 200, 200);
    struct figures figures = {0};
    assert_true(figures_compute(&figures, fake_summary(*state), FIGURES_DEFAULT));
    assert_near(share_of(&figures, "Read"), 90, 1e-6);
    assert_near(share_of(&figures, "Get"), 10, 1e-6);

    thread_of(*state, "cron")->members = 4;
    assert_true(figures_compute(&figures, fake_summary(*state), FIGURES_DEFAULT));
    assert_near(share_of(&figures, "Read"), 10, 1e-6);
    figures_free(&figures);
}

static void a_busy_pool_shows_beside_an_idle_event_loop(void **state)
{
    fake_calls(*state, "main", "/Ping!", 10, 0.1, 0.1);
    fake_frames(*state, "main", 100, 5, 0.05);
    fake_calls(*state, "pool", "/Get!", 100, 10, 10);
    fake_requests(*state, 100, 10, 10);
    thread_of(*state, "requests")->members = 4;
    fake_publish(*state);
    assert_near(process_busy_percent(fake_summary(*state), SPAN_RECENT), 50, 1e-6);
}

static void one_hitch_or_a_straggler_is_no_sickness(void **state)
{
    fake_frames(*state, "main", 1000, 5, 5);
    fake_publish(*state);
    fake_frames(*state, "main", 40, 5, 5);
    fake_frames(*state, "main", 1, 300, 300);
    assert_int_equal(loop_health(fake_summary(*state), 0), LOOP_HEALTHY);
    fake_publish(*state);
    fake_frames(*state, "main", 1, 60, 60);
    fake_summary(*state)->last = true;
    assert_int_equal(loop_health(fake_summary(*state), 0), LOOP_HEALTHY);
}

static void assert_cause(struct fake_program *program, const struct summary_slow_frame *frame,
                         const char *expected)
{
    struct text text = {0};
    slow_frame_cause_write(fake_summary(program), frame, &text);
    assert_string_equal(text_string(&text), expected);
    text_free(&text);
}

static void a_cause_is_named_with_its_thread(void **state)
{
    uint32_t loop = fake_thread(*state, "main"), worker = fake_thread(*state, "worker");
    struct summary_blame blame = {fake_path(*state, "/Job"), .role = ROLE_AWAITED,
                                  .thread = worker};
    struct summary_slow_frame frame = {.thread = loop, .scopes = {&blame, 1, 1}};
    assert_cause(*state, &frame, "/Job on worker");

    blame.role = ROLE_COUNT;
    frame.reason = REASON_COUNT;
    assert_cause(*state, &frame, "/Job");
    assert_int_equal(blame_thread(&frame, &blame), loop);
    assert_true(isnan(blame_counts(&blame).calls));
    assert_null(slow_frame_reason(&frame));

    frame.reason = REASON_NO_CORE;
    assert_cause(*state, &frame, "waiting for a core, in /Job");
    frame.reason = REASON_STOPPED;
    assert_cause(*state, &frame, "process stopped");
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_loop_that_has_ended_gives_up_the_headline),
        TEST(a_finished_run_is_not_about_its_last_moments),
        TEST(a_kept_frame_does_not_pass_for_a_longer_one_beside_it),
        TEST(a_light_loop_that_starts_first_leaves_the_headline_to_the_game),
        TEST(waiting_and_stalling_are_not_ending),
        TEST(a_thread_for_each_frame_leaves_gaps),
        TEST(requests_lead_in_an_event_loop),
        TEST(requests_lead_beside_an_idle_timer),
        TEST(frames_lead_in_a_game_with_a_few_requests),
        TEST(the_sickest_loop_is_the_worst),
        TEST(more_requests_of_a_dear_kind_are_no_sickness),
        TEST(a_few_cache_misses_in_a_row_are_no_sickness_but_many_are),
        TEST(an_event_loop_whose_turns_hold_more_requests_is_not_sick),
        TEST(the_pool_behind_an_event_loop_works_for_its_requests),
        TEST(a_busy_pool_shows_beside_an_idle_event_loop),
        TEST(one_hitch_or_a_straggler_is_no_sickness),
        TEST(a_cause_is_named_with_its_thread),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

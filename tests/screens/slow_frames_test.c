/* The list of slow frames, what is said of each, and which one the header shows. */
#include "tests/screens/game.h"
#include "tests/screens/screen.h"
#include "tests/support/unit.h"
#include "viewer/tui/label.h"

#include <curses.h>

/* A slow frame that is also counted, in the window being filled. */
static struct summary_slow_frame *counted_lag(struct fake_program *game, const char *path,
                                              double length_ms, double work_ms)
{
    fake_frames(game, "main", 1, length_ms, work_ms);
    struct summary_slow_frame *frame = game_lag(game, path, work_ms);
    frame->length_ns = (uint64_t)(length_ms * 1e6);
    frame->uptime_ns += 1000000;
    return frame;
}

static void slow_frames_name_their_causes(void **state)
{
    (void)state;
    struct fake_program *game = screen_program("game", 1);
    game_run(game, 4);
    screen_press("4");
    assert_shown("No slow frame so far");
    game_lag(game, "/Pathfind", 88.7);
    game_run(game, 2);
    game_lag(game, "/Echo", 12);
    game_run(game, 18);
    assert_shown("slow 10s ago: 88.7 ms, /Pathfind");
    game_lag(game, "/Save", 40)->cpu_ns = 0;
    game_run(game, 96);

    assert_shown("slow 58s ago: 88.7 ms, /Pathfind");
    screen_press("14");
    assert_shown("slow 48s ago: 40.0 ms, /Save 35.5 ms (usually 500 us)");
    assert_above("22:13:32", "22:13:22");
    assert_contains(screen_selection(), "/Save     off the CPU map=desert");
    screen_press(">g");
    assert_contains(screen_selection(), "88.7 ms    5.00 ms /Pathfind");
    assert_shown("22:13:22 on main: 88.7 ms of work (usually 5.00 ms), computing, map=desert");
    assert_shown("84.2 ms   500 us");
    assert_hidden("calls");
    screen_press("/save\n\n");
    assert_shown("35.5 ms   500 us");
    assert_hidden("/Pathfind");
}

static void the_cause_may_be_on_another_thread(void **state)
{
    (void)state;
    struct fake_program *game = game_start("game", 1);
    game_lag_on_worker(game);
    screen_tick(game);
    assert_shown("slow 0s ago: 64.0 ms, /Pathfind on worker-* 56.0 ms");
    screen_press("4");
    assert_contains(screen_selection(), "/Pathfind on worker-* blocked");
    assert_above("/Pathfind    on worker-*  ", "/Step/Wait   waiting");
    assert_shown("/Spawn       meanwhile on worker-*  20.0 ms   500 us   500       1");
    assert_shown("note: route to the harbour");
    assert_shown("gauges then: /Units=500");
    screen_press("/harbour\n");
    assert_non_null(screen_selection());
}

static void long_notes_leave_room_for_the_cause_and_can_be_read_whole(void **state)
{
    (void)state;
    struct fake_program *game = game_start("game", 1);
    struct summary_slow_frame *frame = game_lag_on_worker(game);
    struct label address = label_format("https://shop/%0150d/end", 0);
    for (int i = 0; i < 4; i++)
        *pushed(&frame->detail.notes) = address.text;
    screen_tick(game);
    screen_press("4");
    assert_shown("note: route to the harbour  and 4 more");
    assert_shown("56.0 ms   500 us");
    screen_press("\n\n");
    assert_shown("note: https://shop/000");
    assert_shown("000/end");
}

static bool is_faint(const char *text)
{
    int y = screen_y_of(text);
    chtype cell = mvinch(y, screen_x_of(text, y));
    return cell & A_DIM;
}

static void frames_from_outside_are_faint_and_hide_no_worse_one(void **state)
{
    (void)state;
    screen_reopen_with("NO_COLOR", "1");
    struct fake_program *game = screen_program("game", 1);
    game_lag(game, "/Save", 40);
    game_run(game, 20);
    game_lag(game, "/Step", 25)->reason = REASON_NO_CORE;
    game_run(game, 1);
    assert_shown("40.0 ms, /Save");
    screen_press("4");
    assert_contains(screen_selection(), "/Save");
    game_lag(game, "/Draw", 3000)->reason = REASON_STOPPED;
    game_run(game, 1);
    assert_shown("3.00 s, process stopped  ");
    assert_contains(screen_selection(), "process stopped");
    assert_contains(screen_line_with("25.0 ms"), "waiting for a core, in /Step");
    assert_true(is_faint("25.0 ms"));
    assert_false(is_faint("40.0 ms"));
}

static void the_worst_of_the_header_is_marked_or_accounted_for(void **state)
{
    (void)state;
    struct fake_program *game = game_start("game", 1);
    counted_lag(game, "/Load", 300, 300);
    game_run(game, 2);
    counted_lag(game, "/Save", 41.3, 41.3);
    game_run(game, 1);
    screen_press("4");
    assert_shown("worst 41.3 ms");
    assert_shown("41.3 ms * ");
    assert_shown("* The worst of the last 0.5s, 41.3 ms\n");
    assert_hidden("300 ms *");
    screen_press("w");
    assert_shown("worst 300 ms");
    assert_shown("300 ms * ");
    assert_hidden("41.3 ms *");

    screen_press("w");
    game_run(game, 1);
    assert_shown("The worst of the last 0.5s, 5.00 ms, is not kept: within 1 ms of the usual");
}

static void a_frame_kept_only_as_the_worst_is_no_incident(void **state)
{
    (void)state;
    struct fake_program *game = game_start("game", 1);
    counted_lag(game, "/Step", 16, 7)->only_worst = true;
    fake_summary(game)->slow_frame_count = 0;
    screen_tick(game);
    assert_shown("no slow frame so far");
    screen_press("4");
    assert_contains(screen_selection(), "7.00 ms *");
    assert_shown("0 slow frames in this run");
}

static void a_frame_may_be_slow_by_length(void **state)
{
    (void)state;
    struct fake_program *game = screen_program("game", 1);
    fake_frames(game, "main", 18, 16.7, 5);
    fake_summary(game)->threads.items[0].paced = true;
    struct summary_slow_frame *frame = counted_lag(game, "/Present", 205, 5);
    frame->usual_length_ns = 16700000;
    for (enum span span = 0; span < SPAN_COUNT; span++)
        fake_summary(game)->threads.items[0].frames[span].max_length_ns = frame->length_ns;
    frame->scopes.count = 0;
    game_blame(game, frame, ROLE_IDLE, "main", "/Present", 200);
    screen_tick(game);
    assert_shown("longest 205 ms");
    assert_shown("205 ms, /Present 200 ms");
    screen_press("4");
    assert_contains(screen_selection(), "205 ms *  16.7 ms /Present idle");
    assert_shown("205 ms long (usually 16.7 ms) with 5.00 ms of work, idle");
    screen_press("p");
    assert_contains(screen_selection(), "205 ms");
    screen_press("p");
    screen_resize(160, 50);
    assert_shown("longest 205 ms (p99 205 ms)");
}

static void a_slow_request_has_its_path(void **state)
{
    (void)state;
    struct fake_program *server = screen_program("db", 1);
    fake_requests(server, 999, 1, 1);
    fake_requests(server, 1, 90, 60);
    struct summary_slow_frame *frame = game_lag(server, "/Index/Scan", 60);
    frame->request = fake_path(server, "/SELECT");
    frame->length_ns = 90000000;
    frame->uptime_ns = 100000000;
    struct frame_counters *frames = fake_summary(server)->threads.items[0].frames;
    frames[SPAN_RECENT].max_length_ns = 0; /* the library knows it only for the whole run */
    screen_tick(server);
    screen_press("4");
    assert_shown("slow requests  last 0.5s");
    assert_shown("worst 90.0 ms");
    assert_contains(screen_selection(), "60.0 ms * 90.0 ms /SELECT /Index/Scan");
    assert_shown("22:13:20 /SELECT: 60.0 ms of work");
    assert_shown("1 slow request in this run");
    assert_hidden("frame");
    game_lane(frame, "worker-3");
    screen_tick(server);
    assert_shown("/SELECT on worker-3: 60.0 ms");
}

static void freeze_and_go_on(struct fake_program *game)
{
    game_lag(game, "/Save", 5000);
    for (int i = 0; i < 20; i++) {
        game_run(game, 3);
        game_lag(game, "/Blip", 6);
    }
    game_run(game, 1);
}

static void an_incident_stays_in_sight_until_it_is_looked_at(void **state)
{
    (void)state;
    struct fake_program *calm = screen_program("calm", 1), *game = screen_program("game", 2);
    game_run(calm, 1);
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
    game_run(game, 1);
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
    game_run(game, 1130);
    assert_shown("ago: 5.00 s, /Save");
    game_run(game, 20);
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

static void a_servers_turn_is_listed_only_if_no_request_explains_it(void **state)
{
    (void)state;
    struct fake_program *server = screen_program("db", 1);
    fake_requests(server, 5000, 0.05, 0.05);
    fake_frames(server, "main", 1000, 0.5, 0.3);
    const double requests_ms[] = {20, 200};
    for (size_t i = 0; i < COUNT_OF(requests_ms); i++) {
        struct summary_slow_frame *request = game_lag(server, "/Scan", requests_ms[i]);
        request->request = fake_path(server, "/SELECT");
        struct summary_slow_frame *turn = game_lag(server, "/Scan", requests_ms[i] + 1);
        turn->thread = fake_thread(server, "main");
        turn->repeats_request = true;
        screen_tick(server);
    }
    game_lag(server, "/Save", 150)->thread = fake_thread(server, "main");
    screen_tick(server);
    assert_shown("ago: 200 ms, /Scan");
    screen_press("4");
    assert_contains(screen_selection(), "/SELECT");
    assert_above("150 ms", "20.0 ms");
    assert_hidden("201 ms");
    assert_hidden("21.0 ms");
    assert_shown("slow frames and requests in this run");

    screen_press("tt");
    assert_shown("thread main");
    assert_above("201 ms", "21.0 ms");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        screen_test(slow_frames_name_their_causes),
        screen_test(the_cause_may_be_on_another_thread),
        screen_test(long_notes_leave_room_for_the_cause_and_can_be_read_whole),
        screen_test(frames_from_outside_are_faint_and_hide_no_worse_one),
        screen_test(the_worst_of_the_header_is_marked_or_accounted_for),
        screen_test(a_frame_kept_only_as_the_worst_is_no_incident),
        screen_test(a_frame_may_be_slow_by_length),
        screen_test(a_slow_request_has_its_path),
        screen_test(an_incident_stays_in_sight_until_it_is_looked_at),
        screen_test(an_incident_grows_old),
        screen_test(slow_frames_of_several_processes_are_in_one_list_by_time),
        screen_test(a_servers_turn_is_listed_only_if_no_request_explains_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

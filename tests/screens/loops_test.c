/* Pools, servers, several loops and forked children. */
#include "tests/screens/game.h"
#include "tests/screens/screen.h"
#include "tests/support/unit.h"

static struct summary_thread *thread_of(struct fake_program *program, const char *name)
{
    uint32_t index = fake_thread(program, name);
    return &fake_summary(program)->threads.items[index];
}

/* Fills the first window: four threads of 100 frames a second each. */
static void run_pool(struct fake_program *program, uint64_t worst_member_ms)
{
    fake_frames(program, "worker-*", 200, 10, 2);
    fake_calls(program, "worker-*", "/Job", 200, 2, 2);
    struct summary_thread *pool = thread_of(program, "worker-*");
    pool->members = pool->alive = 4;
    pool->frames[SPAN_RUN].active_ns = pool->frames[SPAN_RECENT].active_ns = 5e8;
    pool->worst_member =
        (struct summary_member){"worker-3", 77, worst_member_ms * 1000000, 2000000};
}

static struct fake_program *serve(uint32_t pid)
{
    struct fake_program *server = screen_program("db", pid);
    fake_requests(server, 1970, 1, 1);
    fake_requests(server, 29, 10, 10);
    fake_requests(server, 1, 80, 80);
    fake_calls(server, "worker", "/GET!", 2000, 1.17, 0.67);
    fake_calls(server, "worker", "/GET!>/GET/Parse", 2000, 0.5, 0.5);
    return server;
}

static void a_pool_shows_its_summed_rate_and_its_worst_member(void **state)
{
    (void)state;
    struct fake_program *program = screen_program("farm", 1);
    run_pool(program, 3);
    screen_tick(program);
    assert_shown(
        "400 per s on 4 threads   work 2.00 ms   worst 2.00 ms   slowest worker-3 3.00 ms");
    screen_resize(160, 24);
    assert_shown("speed-up");
    assert_hidden("half-cut");
    assert_shown("400 per s on 4 threads at 100 fps, 500 uncapped");
    screen_resize(80, 24);
    assert_shown("running");
    screen_press("5");
    assert_contains(screen_line_with(" worker-* "), "4      400 2.00 ms");
    assert_contains(screen_line_with(" worker-* "), "worker-3 3.00 ms");
    screen_press("p");
    assert_contains(screen_selection(), "400");

    run_pool(program, 3);
    thread_of(program, "worker-*")->alive = 1;
    screen_tick(program);
    screen_press("5");
    assert_shown("on up to 4 threads");
    assert_contains(screen_line_with(" worker-* "), "max 4");
}

static void a_member_whose_name_all_have_goes_by_its_tid(void **state)
{
    (void)state;
    struct fake_program *server = serve(1);
    thread_of(server, "worker")->members = 4;
    thread_of(server, "requests")->worst_member = (struct summary_member){"worker", 77, 2000000, 0};
    screen_tick(server);
    screen_resize(160, 24);
    assert_shown("slowest worker[77] 2.00 ms");
}

static void a_server_is_as_busy_as_its_threads_work(void **state)
{
    (void)state;
    struct fake_program *server = serve(1);
    thread_of(server, "requests")->members = 8;
    screen_tick(server);
    screen_press("p");
    assert_contains(screen_selection(), " 58.5% ");
}

static void no_process_looks_healthy_while_any_loop_is_sick(void **state)
{
    (void)state;
    struct fake_program *healthy = game_start("a-game", 1), *sick = game_start("b-game", 2);
    run_pool(sick, 300);
    fake_frames(sick, "worker-*", 1, 305, 300);
    struct summary_slow_frame *frame = game_lag(sick, "/Job", 300);
    frame->thread = fake_thread(sick, "worker-*");
    frame->uptime_ns = 400000000;
    screen_tick(healthy);
    screen_receive(sick);
    screen_wait_ms(SUMMARY_PERIOD_MS);
    assert_shown("1 other in trouble (key p)");
    screen_press("p");
    assert_shown("1 slow thread, 1 running");
    assert_above("b-game", "a-game");
    assert_contains(screen_selection(), "slow thread");
    assert_contains(screen_selection(), "300 ms");
    assert_shown("slow thread: worker-3 300 ms a frame, where others take 2.00 ms");
    screen_press("\n");
    assert_contains(screen_line_with("b-game 2"), "slow thread");
    assert_contains(screen_line_with("60.0 fps"), "slowest worker-3 300 ms");
}

static void a_loop_that_has_slowed_is_named(void **state)
{
    (void)state;
    struct fake_program *game = game_start("game", 1);
    fake_frames(game, "audio", 1000, 5, 1);
    screen_tick(game);
    game_play(game, GAME_SOLVE_MS);
    fake_frames(game, "audio", 50, 10, 10);
    screen_tick(game);
    assert_shown("audio 100 fps (slowed)");
    screen_press("p");
    assert_shown("slowed: audio 10.0 ms a frame, where the run's mean is 1.43 ms");
}

static void loops_of_unnamed_threads_can_be_told_apart(void **state)
{
    (void)state;
    struct fake_program *game = game_start("game", 1);
    fake_frames(game, "a_long_program (Logic)", 5, 100, 20);
    fake_calls(game, "a_long_program (Logic)", "/AI", 5, 20, 20);
    game_open_scope(game, "a_long_program (Logic)", "/AI", 7);
    screen_tick(game);
    assert_contains(screen_line_with("60.0 fps"), "(Logic) 10.0 fps");
    assert_contains(screen_line_with("AI on "), "(Logic)");
    assert_contains(screen_line_with("/AI 7.00 ms"), "(Logic)");
}

static void an_ended_loop_gives_up_the_headline(void **state)
{
    (void)state;
    struct fake_program *game = screen_program("game", 1);
    screen_resize(120, 24);
    fake_frames(game, "splash", 4, 50, 50);
    game_play(game, GAME_SOLVE_MS);
    thread_of(game, "splash")->alive = 0;
    thread_of(game, "splash")->silent_ns = 2000000000;
    screen_tick(game);
    assert_shown("\n60.0 fps");
    assert_shown("splash 20.0 fps (ended)");
    screen_press("5");
    assert_contains(screen_line_with(" splash  "), "ended");
}

static void a_job_is_one_flat_row_that_names_its_threads(void **state)
{
    (void)state;
    screen_tick(game_start_with_job());
    screen_press("3g");
    assert_contains(screen_selection(), "*/Job");
    assert_contains(screen_selection(), "16.0ms");
    assert_contains(screen_selection(), "main, worker");
    assert_hidden("/Physics/Job");
    assert_shown("twice as fast likely gives 55.6 fps");
    screen_press("\n");
    assert_shown("16.0 ms ┤");
    screen_press("G");
    assert_shown("outside any scope  worker");
    screen_press("1");
    assert_contains(screen_selection(), "Job");
}

static void a_server_is_shown_in_its_own_words(void **state)
{
    (void)state;
    screen_tick(serve(1));
    assert_shown("4000 req/s   latency 1.17 ms   p99 9.9 ms   p99.9 9.9 ms   worst 80.0 ms");
    assert_shown("no slow request so far");
    assert_contains(screen_line_with("SCOPE"), "calls/s      avg      p99");
    assert_contains(screen_line_with("Parse"), "4000");
    assert_shown("4 slow requests  7 flame  / find  c per request");
    screen_press("c");
    assert_contains(screen_line_with("SCOPE"), "per req");
    assert_contains(screen_line_with("Parse"), "1.27x");
    for (const char *key = "\n234678"; *key; key++) {
        screen_press_key(*key);
        assert_hidden("frame");
    }
    screen_press("p");
    assert_contains(screen_line_with("NAME"), "req/s");
    assert_contains(screen_selection(), "4000");
    assert_contains(screen_selection(), "80.0 ms");
}

static void merged_servers_add_their_rates(void **state)
{
    (void)state;
    screen_receive(serve(1));
    screen_receive(serve(2));
    screen_press("m");
    assert_shown("8000 req/s in all   latency 1.17 ms   p99 9.9 ms");
    screen_press("w");
    assert_shown("4000 req/s each");
}

static void a_server_that_mostly_waits_says_how_much_is_work(void **state)
{
    (void)state;
    struct fake_program *server = screen_program("web", 1);
    fake_requests(server, 50, 100, 1);
    fake_calls(server, "main", "/Page!", 50, 1, 1);
    fake_suspended(server, "main", "/Page!", 50 * 99);
    screen_tick(server);
    assert_shown("latency 100 ms, 1.00 ms of it work");
    assert_shown("most suspended: /Page 99.0 ms a request");
    assert_contains(screen_selection(), "99.0ms");

    fake_suspended(server, "main", "/Page!", 0)->waiting =
        (struct waiting_requests){12, 5000000000};
    screen_tick(server);
    assert_contains(screen_line_with("web 1"), "slowed");
    assert_shown("slowed: 12 requests suspended in /Page for 5.00 s");
    screen_press("m");
    assert_shown("pid 1 slowed: 12 requests");
    screen_press("5");
    assert_hidden("No thread has a scope open");
}

static void a_forking_server_opens_on_a_worker(void **state)
{
    (void)state;
    struct fake_program *master = screen_program("db", 1), *worker = serve(2);
    fake_summary(worker)->parent_pid = 1;
    fake_calls(master, "main", "/Wait~", 1, 500, 500);
    screen_tick(master);
    screen_tick(worker);
    assert_shown("req/s");
    screen_press("\t");
    fake_requests(worker, 100, 1, 1);
    screen_tick(worker);
    assert_shown("no frames");
}

static void a_worker_that_is_slower_than_its_replicas_is_sick(void **state)
{
    (void)state;
    for (uint32_t pid = 1; pid <= 5; pid++) {
        struct fake_program *worker = screen_program("web", pid);
        double ms = pid > 3 ? 20 : 1;
        fake_calls(worker, "main", pid == 5 ? "/Export!" : "/GET!", 40, ms, ms);
        fake_requests(worker, 40, ms, ms);
        screen_receive(worker);
    }
    for (uint32_t pid = 6; pid <= 8; pid++) {
        struct fake_program *worker = screen_program("cache", pid);
        uint64_t misses = pid == 8 ? 22 : 18;
        fake_calls(worker, "main", "/GET!", misses, 5, 5);
        fake_calls(worker, "main", "/GET!", 40 - misses, 0.2, 0.2);
        fake_requests(worker, 40, 2.5, 2.5);
        screen_receive(worker);
    }
    screen_wait_ms(SUMMARY_PERIOD_MS);
    screen_press("p");
    assert_shown("1 slowed, 7 running");
    assert_contains(screen_selection(), " 4 slowed");
    assert_shown("slow worker: /GET works for 20.0 ms, its replicas for 1.00 ms");
}

/* One every 100 ms, each for 1 ms. */
static void children_that_each_serve_one_request_have_a_rate_together(void **state)
{
    (void)state;
    for (uint32_t i = 0; i < 10; i++) {
        struct fake_program *child = screen_program("web", 2 + i);
        fake_calls(child, "main", "/GET!", 1, 1, 1);
        fake_requests(child, 1, 1, 1);
        thread_of(child, "requests")->frames[SPAN_RUN].active_ns = 1e6;
        fake_summary(child)->parent_pid = 1;
        fake_summary(child)->time_ms += 100ULL * i;
        fake_summary(child)->last = true;
        screen_tick(child);
        assert_hidden("restarted");
    }
    assert_shown("forked by 1 for one request   latency 1.00 ms");
    screen_press("m");
    assert_shown("11.1 req/s in all");
}

static void a_child_is_a_child_and_raises_no_alarm(void **state)
{
    (void)state;
    struct fake_program *child = screen_program("db", 2), *server = serve(1);
    fake_summary(child)->parent_pid = 1;
    fake_calls(child, "main", "/Snapshot", 1, 500, 500);
    game_open_scope(child, "main", "/Snapshot", 3000);
    screen_tick(child);
    assert_shown("forked by 1 for one job");
    assert_hidden("STALLED");
    screen_tick(server);
    assert_shown("db 1 on");
    screen_press("p");
    assert_shown("1 running, 1 child  ");
    screen_press("pm");
    assert_shown("×1 merged");
    assert_hidden("Snapshot");

    screen_press("m");
    for (int i = 0; i < 120; i++)
        screen_tick(server);
    assert_hidden("in trouble");
    screen_press("p");
    assert_shown("1 running, 1 child done");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        screen_test(a_pool_shows_its_summed_rate_and_its_worst_member),
        screen_test(a_member_whose_name_all_have_goes_by_its_tid),
        screen_test(a_server_is_as_busy_as_its_threads_work),
        screen_test(no_process_looks_healthy_while_any_loop_is_sick),
        screen_test(a_loop_that_has_slowed_is_named),
        screen_test(loops_of_unnamed_threads_can_be_told_apart),
        screen_test(an_ended_loop_gives_up_the_headline),
        screen_test(a_job_is_one_flat_row_that_names_its_threads),
        screen_test(a_server_is_shown_in_its_own_words),
        screen_test(merged_servers_add_their_rates),
        screen_test(a_server_that_mostly_waits_says_how_much_is_work),
        screen_test(a_forking_server_opens_on_a_worker),
        screen_test(a_worker_that_is_slower_than_its_replicas_is_sick),
        screen_test(children_that_each_serve_one_request_have_a_rate_together),
        screen_test(a_child_is_a_child_and_raises_no_alarm),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

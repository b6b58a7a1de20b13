/* Threads that mark at one place, under one outermost scope: several loops, or a pool? */
#include "libprof/measure/slow_frame.h"
#include "tests/library/actors.h"

#define STEP_NS (10 * MS)

enum {
    WINDOW_STEPS = 50
};

static struct pair {
    const char *names[2];
    int periods[2];      /* in steps */
    const char *wait;    /* NULL for no scope */
    bool in_code;        /* the inner scopes are, or else they are handles */
    int swap_every;      /* in so many steps, the first thread also runs the second's scope */
    bool marks_last;     /* so that its first turn is in no frame */
    bool unwatched;      /* until the end */
    int late_start;      /* before this step, the second runs no inner scope */
    int hitch_at, steps; /* that is the step in which the first one's takes 8 ms */
} pair;

static const struct summary *summary;

static void tick(void *argument)
{
    int on = *(int *)argument;
    bool first = !on;
    PROF_SCOPE("/Tick");
    if (!pair.in_code)
        prof_begin(prof_lookup(first ? "Physics" : "Net"));
    else if (first)
        PROF_BEGIN("Physics");
    else
        PROF_BEGIN("Net");
    machine_work(MS);
    PROF_END();
}

static void begin_frame(int on, int step)
{
    if (on && step < pair.late_start)
        actor_scope(on, "/Tick", 2 * MS);
    else
        actor_call(on, tick, &on);
    if (!on && step && step == pair.hitch_at)
        actor_scope(on, "/Load", 7 * MS);
    if (!on && pair.swap_every && step % pair.swap_every == 0)
        actor_call(on, tick, &(int){1});
    if (pair.wait)
        actor_begin_idle(on, pair.wait);
}

static void run(struct pair wanted)
{
    pair = wanted;
    for (int on = 0; on < 2; on++) {
        actor_start(on, pair.names[on] ? pair.names[on] : "game");
        if (!pair.marks_last)
            actor_mark(on, 0);
    }
    for (int step = 0; step < pair.steps; step++) {
        uint64_t end_ns = clock_monotonic_ns() + STEP_NS;
        for (int on = 0; on < 2; on++)
            if (step % pair.periods[on] == 0)
                begin_frame(on, step);
        machine_sleep(end_ns - clock_monotonic_ns());
        for (int on = 0; on < 2; on++) {
            if ((step + 1) % pair.periods[on])
                continue;
            if (pair.wait)
                actor_end(on);
            actor_mark(on, 0);
        }
        if (pair.unwatched && step > 12)
            collector_examine();
        else if (step == 0 || step == 12 || step % WINDOW_STEPS == WINDOW_STEPS - 1)
            summary = machine_publish()->summary;
    }
}

static void assert_apart(void)
{
    assert_int_equal(summary->threads.count, 2);
    const struct figures *figures = machine_publish();
    summary = figures->summary;
    for (int on = 0; on < 2; on++) {
        const struct row *row = machine_row(figures, on ? "/Tick/Net" : "/Tick/Physics");
        uint32_t thread = summary->contexts.items[row->first_context].thread;
        struct loop_figures loop = loop_figures(summary, thread, SPAN_RUN);
        int frames = pair.steps / pair.periods[on];
        assert_int_equal(summary->threads.items[thread].members, 1);
        assert_near(loop.frames, frames - pair.marks_last, 0);
        assert_near(loop.fps, 100.0 / pair.periods[on], 1e-6);
        assert_near(row->in[SPAN_RUN].total_ms, frames, 1e-6);
        assert_near(row->in[SPAN_RUN].frame_ms, 1, 1e-6);
        assert_int_equal(loop_health(summary, thread), LOOP_HEALTHY);
    }
    assert_int_equal(summary->slow_frame_count, pair.hitch_at > 0);
    assert_int_equal(summary->slow_frames.count, pair.hitch_at > 0);
}

static void assert_one_pool(void)
{
    assert_int_equal(summary->threads.count, 1);
    assert_int_equal(summary->threads.items->members, 2);
}

MACHINE_TEST(loops_that_idle_to_keep_their_rates_are_apart_at_once)
{
    run((struct pair){.periods = {1, 50}, .wait = "/Sleep", .steps = 50});
    assert_string_equal(summary->threads.items[1].name, "game (Net)");
    assert_apart();
}

MACHINE_TEST(loops_that_sleep_in_no_scope_are_apart_after_a_few_frames)
{
    run((struct pair){.periods = {1, 10}, .steps = 50});
    assert_apart();
}

MACHINE_TEST(a_far_slower_one_takes_all_its_frames_along_and_none_is_slow)
{
    run((struct pair){.periods = {1, 100}, .steps = 600});
    assert_apart();
}

/* Its first mark looks as if it had taken the other's loop over. */
MACHINE_TEST(loops_that_mark_after_their_work_are_apart)
{
    run((struct pair){.periods = {1, 50}, .marks_last = true, .steps = 100});
    assert_apart();
}

MACHINE_TEST(a_hitch_from_before_they_were_apart_is_kept)
{
    run((struct pair){.periods = {1, 100}, .wait = "/Wait", .hitch_at = 150, .steps = 600});
    assert_apart();
    assert_int_equal(summary->slow_frames.items->work_ns, 8 * MS);
    assert_near(loop_figures(summary, summary->slow_frames.items->thread, SPAN_RUN).fps, 100, 1e-6);
}

MACHINE_TEST(false_slow_frames_are_taken_back_and_end_while_nobody_watches)
{
    run((struct pair){.periods = {1, 10}, .unwatched = true, .late_start = 500, .steps = 2000});
    assert_int_equal(LOAD(slow_frame_count), 0);
    summary = machine_publish()->summary;
    assert_int_equal(summary->threads.count, 2);
    assert_int_equal(summary->slow_frames.count, 0);
}

MACHINE_TEST(at_one_rate_different_code_is_apart)
{
    run((struct pair){.periods = {1, 1}, .wait = "/Sleep", .in_code = true, .steps = 50});
    assert_apart();
}

MACHINE_TEST(at_one_rate_threads_with_different_names_are_apart)
{
    run((struct pair){{"physics", "net"}, {1, 1}, .wait = "/Sleep", .steps = 50});
    assert_apart();
}

MACHINE_TEST(numbered_threads_that_each_idle_to_keep_a_rate_are_apart)
{
    run((struct pair){{"Thread-1", "Thread-2"}, {1, 10}, .wait = "/Sleep", .steps = 200});
    assert_apart();
}

MACHINE_TEST(rooms_that_name_their_scopes_are_a_pool)
{
    run((struct pair){.periods = {1, 1}, .wait = "/Sleep", .steps = 200});
    assert_one_pool();
}

MACHINE_TEST(threads_that_wait_on_one_queue_are_a_pool)
{
    run((struct pair){.periods = {1, 10}, .wait = "/Queue", .in_code = true, .steps = 200});
    assert_one_pool();
}

MACHINE_TEST(numbered_threads_are_a_pool)
{
    run((struct pair){{"worker-1", "worker-2"}, {1, 10}, .in_code = true, .steps = 200});
    assert_one_pool();
}

MACHINE_TEST(threads_of_which_one_often_runs_both_scopes_are_a_pool)
{
    run((struct pair){.periods = {1, 10}, .in_code = true, .swap_every = 5, .steps = 200});
    assert_one_pool();
}

MACHINE_TEST(threads_that_come_and_go_with_their_clients_are_a_pool)
{
    pair.in_code = true;
    for (int client = 0; client < 6; client++) {
        actor_start(0, "server");
        for (int frame = 0; frame < 40; frame++) {
            actor_mark(0, 0);
            actor_call(0, tick, &(int){client >= 3});
        }
        actor_quit(0);
        summary = machine_publish()->summary;
    }
    assert_int_equal(summary->threads.count, 1);
}

MACHINE_TEST(one_call_of_the_others_scope_joins_no_loops)
{
    run((struct pair){.periods = {1, 10}, .swap_every = 1000, .steps = 200});
    assert_int_equal(summary->threads.count, 2);
}

MACHINE_TEST(a_shared_wait_joins_no_loops_whose_names_differ)
{
    run((struct pair){{"physics", "net"}, {1, 10}, .wait = "/PollEvents", .steps = 200});
    assert_apart();
}

MACHINE_TEST(a_paced_loop_with_no_scope_of_its_own_is_apart)
{
    run((struct pair){.periods = {1, 10}, .wait = "/Sleep", .late_start = 200, .steps = 200});
    assert_int_equal(summary->threads.count, 2);
}

MACHINE_TEST(of_loops_that_start_together_the_older_thread_leads)
{
    actor_start(0, "older");
    actor_start(1, "younger");
    for (int frame = 0; frame < 10; frame++) {
        for (int on = 2; on--;) {
            actor_mark(on, on);
            actor_scope(on, on ? "/Mix" : "/Draw", MS);
        }
    }
    summary = machine_publish()->summary;
    assert_string_equal(summary->threads.items[headline_loop(summary)].name, "older");
}

static void run_command(void *letter)
{
    PROF_SCOPE("/Handle");
    if (*(char *)letter == 'g')
        PROF_BEGIN("Get");
    else if (*(char *)letter == 's')
        PROF_BEGIN("Set");
    else
        PROF_BEGIN("Retry");
    machine_work(*(char *)letter == 'R' ? 50 * MS : MS);
    PROF_END();
}

/* A window in which each of the first threads has frames of the command with its letter. */
static void serve_clients(const char *commands)
{
    static int started;
    for (; commands[started]; started++)
        actor_start(started, "server");
    for (int frame = 0; frame < 20; frame++) {
        for (int on = 0; commands[on]; on++)
            actor_begin_idle(on, "/NextCommand");
        for (int on = 0; commands[on]; on++) {
            actor_end(on);
            actor_call(on, run_command, &(char){commands[on]});
            actor_mark(on, 0);
            actor_begin_idle(on, "/NextCommand");
        }
        for (int on = 0; commands[on]; on++)
            actor_end(on);
    }
    summary = machine_publish()->summary;
}

static void assert_pool_of(uint32_t members, uint64_t frames)
{
    assert_int_equal(summary->threads.count, 1);
    assert_int_equal(summary->threads.items->members, members);
    assert_int_equal(summary->threads.items->frames[SPAN_RUN].work.count, frames);
}

MACHINE_TEST(two_clients_become_one_pool_when_a_third_is_like_either)
{
    serve_clients("gs");
    assert_int_equal(summary->threads.count, 2);
    serve_clients("gss");
    assert_pool_of(3, 97);
}

MACHINE_TEST(two_clients_become_one_pool_when_they_come_to_send_the_same)
{
    serve_clients("gs");
    assert_int_equal(summary->threads.count, 2);
    serve_clients("sg");
    assert_pool_of(2, 78);
}

MACHINE_TEST(a_sick_thread_with_a_scope_of_its_own_stays_in_its_pool)
{
    serve_clients("gggR");
    serve_clients("gggR");
    assert_pool_of(4, 156);
    assert_int_equal(loop_health(summary, 0), LOOP_SLOW_MEMBER);
}

/* Both idle evenly, at two rates; but it is the work that makes one slower. */
MACHINE_TEST(a_sick_thread_with_even_frames_stays_in_its_pool)
{
    for (int on = 0; on < 2; on++) {
        actor_start(on, on ? "worker-2" : "worker-1");
        for (int frame = 0; frame <= 40; frame++) {
            actor_mark(on, 0);
            actor_call(on, run_command, &(char){on ? 'R' : 'g'});
            actor_begin_idle(on, "/NextCommand");
            machine_sleep(4 * MS);
            actor_end(on);
        }
    }
    summary = machine_publish()->summary;
    assert_pool_of(2, 80);
}

/* The game and its two workers have one name. */
static void run_game_and_workers(void (*both)(int on), const char *loading)
{
    for (int on = 0; on < 3; on++)
        actor_start(on, "game");
    for (int i = 0; loading && i < 500; i++)
        actor_scope(0, loading, MS);
    for (int frame = 0; frame < 100; frame++) {
        for (int on = 0; on < 3; on++) {
            actor_mark(on, 0);
            actor_scope(on, on ? "/Decode" : "/Render", MS);
            if (both)
                both(on);
        }
        actor_begin_idle(0, "/Vsync");
        machine_sleep(10 * MS);
        actor_end(0);
        if (frame % 25 == 24)
            summary = machine_publish()->summary;
    }
    assert_int_equal(summary->threads.count, 2);
    assert_int_equal(summary->threads.items[headline_loop(summary)].members, 1);
}

static void log_briefly(int on)
{
    actor_scope(on, "/Log", US);
}

static void poll_briefly(int on)
{
    actor_begin_idle(on, "/Poll");
    actor_sleep(on, US);
    actor_end(on);
}

MACHINE_TEST(a_game_is_apart_from_workers_that_share_a_lesser_scope)
{
    run_game_and_workers(log_briefly, NULL);
}

MACHINE_TEST(a_game_is_apart_from_workers_that_share_a_lesser_wait)
{
    run_game_and_workers(poll_briefly, NULL);
}

MACHINE_TEST(a_game_is_apart_from_workers_whose_scope_it_ran_while_loading)
{
    run_game_and_workers(NULL, "/Decode");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(loops_that_idle_to_keep_their_rates_are_apart_at_once),
        cmocka_unit_test(loops_that_sleep_in_no_scope_are_apart_after_a_few_frames),
        cmocka_unit_test(a_far_slower_one_takes_all_its_frames_along_and_none_is_slow),
        cmocka_unit_test(loops_that_mark_after_their_work_are_apart),
        cmocka_unit_test(a_hitch_from_before_they_were_apart_is_kept),
        cmocka_unit_test(false_slow_frames_are_taken_back_and_end_while_nobody_watches),
        cmocka_unit_test(at_one_rate_different_code_is_apart),
        cmocka_unit_test(at_one_rate_threads_with_different_names_are_apart),
        cmocka_unit_test(numbered_threads_that_each_idle_to_keep_a_rate_are_apart),
        cmocka_unit_test(rooms_that_name_their_scopes_are_a_pool),
        cmocka_unit_test(threads_that_wait_on_one_queue_are_a_pool),
        cmocka_unit_test(numbered_threads_are_a_pool),
        cmocka_unit_test(threads_of_which_one_often_runs_both_scopes_are_a_pool),
        cmocka_unit_test(threads_that_come_and_go_with_their_clients_are_a_pool),
        cmocka_unit_test(one_call_of_the_others_scope_joins_no_loops),
        cmocka_unit_test(a_shared_wait_joins_no_loops_whose_names_differ),
        cmocka_unit_test(a_paced_loop_with_no_scope_of_its_own_is_apart),
        cmocka_unit_test(of_loops_that_start_together_the_older_thread_leads),
        cmocka_unit_test(two_clients_become_one_pool_when_a_third_is_like_either),
        cmocka_unit_test(two_clients_become_one_pool_when_they_come_to_send_the_same),
        cmocka_unit_test(a_sick_thread_with_a_scope_of_its_own_stays_in_its_pool),
        cmocka_unit_test(a_sick_thread_with_even_frames_stays_in_its_pool),
        cmocka_unit_test(a_game_is_apart_from_workers_that_share_a_lesser_scope),
        cmocka_unit_test(a_game_is_apart_from_workers_that_share_a_lesser_wait),
        cmocka_unit_test(a_game_is_apart_from_workers_whose_scope_it_ran_while_loading),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

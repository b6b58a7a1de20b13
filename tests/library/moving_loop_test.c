/* One loop that moves between the threads of a pool. */
#include "tests/library/pool.h"

/* `task_of` gives the one task of each tick. */
static void check_one_loop(struct task (*task_of)(int tick))
{
    start_pool();
    pool.in_order = 0; /* until a thread has marked twice, nothing shows that the loop moves */
    for (int tick = 0; tick < 1000; tick++)
        machine_sleep(TICK_MS * MS - run(task_of(tick)));
    machine_publish();
    figures = machine_publish();
    double frames = 0;
    ARRAY_FOR_EACH (thread, &figures->summary->threads)
        frames += (double)thread->frames[SPAN_RUN].work.count;
    assert_near(frames, 1000 - POOL, 0);
    assert_int_equal(count_loops(), 1);
}

static struct task loading_and_game(int tick)
{
    return tick % 500 < 100 ? slow : fast;
}

static struct task unrolled(int tick)
{
    if (tick % 100 >= 98) /* it falls behind now and then */
        machine_sleep(random_below(&pool.seed, 100 * MS));
    return (struct task){tick % 2, MARK_LAST, "/Physics", MS, 0};
}

static struct task every_third_at_another_place(int tick)
{
    return tick % 3 ? fast : slow;
}

static struct task at_either_place(int tick)
{
    (void)tick;
    return random_below(&pool.seed, 4) ? fast : slow;
}

MACHINE_TEST(one_loop_stays_one_through_its_loading_screens)
{
    check_one_loop(loading_and_game);
}

MACHINE_TEST(one_loop_stays_one_if_it_is_unrolled)
{
    check_one_loop(unrolled);
}

MACHINE_TEST(one_loop_stays_one_if_its_mark_is_inlined_in_two_branches)
{
    check_one_loop(every_third_at_another_place);
}

MACHINE_TEST(one_loop_stays_one_if_it_takes_either_branch_at_random)
{
    check_one_loop(at_either_place);
}

static struct task rare_branch(int tick)
{
    return (struct task){tick % 10 == 9, MARK_LAST, "/Physics", MS, 0};
}

static struct task rare_scope(int tick)
{
    return (struct task){0, MARK_LAST, tick == 500 ? "/Save" : "/Physics", MS, 0};
}

static void check_even_pace(struct task (*task_of)(int tick))
{
    check_one_loop(task_of);
    assert_near(loop_figures(figures->summary, 0, SPAN_RUN).frame_max_ms, TICK_MS, 1e-6);
    assert_int_equal(figures->summary->slow_frame_count, 0);
}

MACHINE_TEST(its_frames_run_from_the_mark_before_at_any_place)
{
    pool.seed = 7; /* the branch first comes on the thread of the frame before */
    check_even_pace(rare_branch);
}

MACHINE_TEST(its_frames_run_from_the_mark_before_whatever_that_frame_ran)
{
    check_even_pace(rare_scope);
}

/* Two frames of each kind, each pair on a thread of its own. */
static void begin_apart(struct task first, struct task second)
{
    start_pool();
    for (int tick = 0; tick < 4; tick++) {
        struct task task = tick < 2 ? first : second;
        actor_scope(tick / 2, task.scope, task.ns);
        actor_mark(tick / 2, task.place);
        machine_sleep(TICK_MS * MS - task.ns);
    }
    machine_publish();
    pool.in_order = 2;
    for (int tick = 0; tick < 200; tick++) {
        machine_sleep(TICK_MS * MS - run(at_either_place(tick)));
        if (tick % 50 == 49)
            figures = machine_publish();
    }
    assert_int_equal(count_loops(), 1);
    assert_near(loop_figures(figures->summary, 0, SPAN_RUN).frames, 204 - POOL, 0);
}

MACHINE_TEST(it_is_one_although_its_threads_began_in_different_branches)
{
    begin_apart(fast, slow);
}

MACHINE_TEST(it_is_one_although_its_threads_began_in_branches_with_one_mark)
{
    slow.place = fast.place;
    begin_apart(fast, slow);
}

/* Each of three threads has its own frames, with a mark in each of two branches. */
MACHINE_TEST(threads_side_by_side_that_alternate_are_one_loop)
{
    for (int i = 0; i < 3; i++)
        actor_start(i, "room");
    for (int tick = 0; tick < 400; tick++) {
        struct task task = tick % 2 ? slow : fast;
        actor_scope(tick % 3, task.scope, task.ns);
        actor_mark(tick % 3, task.place);
        machine_sleep(TICK_MS * MS - task.ns);
    }
    figures = machine_publish();
    assert_int_equal(count_loops(), 1);
    assert_near(loop_figures(figures->summary, 0, SPAN_RUN).frames, 397, 0);
}

/* Every 100 ms, beside a thread that stays. Each has a frame of its own before the loop. */
MACHINE_TEST(threads_that_join_a_loop_steadily_start_no_other)
{
    actor_start(0, "pool");
    for (int tick = 0; tick < 500; tick++) {
        if (tick % 10 == 0) {
            actor_start(1, "pool");
            actor_mark(1, 1);
            actor_scope(1, "/Serve", US);
            actor_mark(1, 2);
        }
        int on = tick % 10 == 5;
        actor_scope(on, "/Serve", TICK_MS * MS);
        actor_mark(on, 0);
        if (on)
            actor_quit(1);
    }
    figures = machine_publish();
    assert_int_equal(count_loops(), 1);
    assert_near(loop_figures(figures->summary, 0, SPAN_RUN).frames, 549, 0);
}

MACHINE_TEST(all_marks_of_a_single_thread_are_one_loop)
{
    pool.threads = 1;
    start_pool();
    run_ticks(500, 10);
    assert_int_equal(count_loops(), 1);
    assert_near(loop_figures(figures->summary, 0, SPAN_RUN).frames, 549, 0);
}

MACHINE_TEST(it_has_the_half_cut_and_the_single_frames_of_one_thread)
{
    double work[SINGLES_MOST];
    pool.wait = "/Queue";
    start_pool();
    run_ticks(100, 0);
    for (int tick = 0; tick < 40; tick++) {
        struct task task = fast;
        task.ns += (uint64_t)tick * 20 * US;
        machine_sleep(TICK_MS * MS - run(task));
    }
    machine_summary_use = USE_STREAM;
    const struct summary *summary = machine_publish()->summary;
    assert_int_equal(summary->threads.items->members, POOL);
    assert_false(loop_is_pool(summary, 0));
    assert_int_equal(singles_unpack(summary->threads.items->latest_work, work), 40);
    for (uint64_t tick = 0; tick < 40; tick++)
        assert_near(work[tick], MS + tick * 20 * US, 8 * US);
}

MACHINE_TEST(the_wait_for_a_turn_is_no_row)
{
    start_pool();
    run_ticks(1000, 0);
    double unscoped_ms = machine_row(figures, "/" UNSCOPED_NAME)->in[SPAN_RUN].total_ms;
    assert_near(unscoped_ms, 1000 * (TICK_MS - 1), 100); /* while no thread had the loop */
}

static void check_hitch_on_first_thread(void)
{
    pool.in_order = 0;
    fast.ns = 8 * MS;
    run_ticks(1, 0);
    fast.ns = MS;
    run_ticks(100, 0);
    const struct summary *summary = figures->summary;
    const struct summary_slow_frame *frame = summary->slow_frames.items;
    assert_int_equal(summary->slow_frame_count, 1);
    assert_int_equal(frame->work_ns, 8 * MS);
    assert_int_equal(frame->length_ns, (TICK_MS + 7) * MS);
    assert_near(frame->cpu_ns, 8 * MS, 0.1 * MS);
    assert_string_equal(summary->paths.items[frame->scopes.items->path].name, "Physics");
    assert_near(machine_row(figures, "/Physics")->in[SPAN_RUN].frame_calls, 1, 1e-6);
}

MACHINE_TEST(a_hitch_in_a_new_threads_first_task_is_a_slow_frame)
{
    pool.wait = "/Queue";
    start_pool();
    run_ticks(100, 0);
    actor_quit(0);
    actor_start(0, "pool");
    actor_begin_idle(0, pool.wait);
    check_hitch_on_first_thread();
}

/* The threads then begin to wait unseen, which must not pass for work. */
MACHINE_TEST(a_hitch_in_a_threads_first_task_after_a_pause_is_a_slow_frame)
{
    pool.wait = "/Queue";
    start_pool();
    run_ticks(100, 0);
    prof_enable(false);
    run_ticks(20, 0);
    prof_enable(true);
    pool.in_order = POOL - 1;
    run_ticks(1, 0);
    check_hitch_on_first_thread();
}

MACHINE_TEST(what_a_thread_did_long_before_it_joined_is_no_frame)
{
    pool.wait = "/Queue";
    pool.threads = POOL - 1;
    start_pool();
    actor_end(POOL - 1);
    actor_begin(POOL - 1, "/Load");
    run_ticks(100, 0);
    actor_end(POOL - 1);
    actor_begin_idle(POOL - 1, pool.wait);
    pool.in_order = POOL - 1;
    run_ticks(100, 0);
    assert_int_equal(figures->summary->slow_frame_count, 0);
    assert_near(loop_figures(figures->summary, 0, SPAN_RUN).worst_ms, 1, 1e-6);
}

enum {
    STEPS = 3,
    TICKS = 400,
    HITCH_MS = 80,
};

/* A paced frame, of which the last step is idle. */
static const struct step {
    const char *scope;
    uint64_t ms;
} steps[STEPS] = {{"/Update", 2}, {"/Render", 1}, {"/Vsync", 7}};

struct variant {
    int mark_before; /* this step; after them all if STEPS */
    int hitch_in, hitch_at;
    bool waits_in_scope, threads_end;
};

static void run_turn(const struct variant *variant, int on, bool has_hitch)
{
    if (pool.wait)
        actor_end(on);
    for (int i = 0; i <= STEPS; i++) {
        if (i == variant->mark_before)
            actor_mark(on, 0);
        if (i == STEPS)
            break;
        bool idle = i == STEPS - 1;
        (idle ? actor_begin_idle : actor_begin)(on, steps[i].scope);
        (idle ? actor_sleep : actor_work)(
            on, (steps[i].ms + (has_hitch && i == variant->hitch_in ? HITCH_MS : 0)) * MS);
        actor_end(on);
    }
}

/* Where threads end, the hitch falls in one's first turn, or in its last. */
static void play_variant(void *argument)
{
    const struct variant *variant = argument;
    pool.wait = variant->waits_in_scope ? "/Queue" : NULL;
    start_pool();
    for (int tick = 0; tick < TICKS; tick++) {
        bool near_hitch = tick == 199 || tick == 200;
        int on = near_hitch ? 0 : (int)random_below(&pool.seed, POOL);
        run_turn(variant, on, tick == variant->hitch_at);
        if (variant->threads_end && tick > 50 && tick % 10 == 9) {
            actor_quit(on);
            actor_start(on, "pool");
        }
        if (pool.wait)
            actor_begin_idle(on, pool.wait);
        if (tick % 50 == 49)
            figures = machine_publish();
    }
    const struct summary *summary = figures->summary;
    struct loop_figures loop = loop_figures(summary, 0, SPAN_RUN);
    assert_int_equal(count_loops(), 1);
    assert_false(loop_is_pool(summary, 0));
    assert_near(loop.fps, 1000.0 * TICKS / (TICKS * TICK_MS + HITCH_MS), 4);
    assert_near(loop.work_ms, 3 + (variant->hitch_in < STEPS - 1 ? 1.0 * HITCH_MS / TICKS : 0),
                0.1);
    assert_int_equal(summary->slow_frame_count, 1);
    const struct summary_slow_frame *frame = summary->slow_frames.items;
    assert_near(frame->length_ns, (TICK_MS + HITCH_MS) * MS, TICK_MS * MS);
    assert_string_equal(summary->paths.items[frame->scopes.items->path].name,
                        steps[variant->hitch_in].scope + 1);
}

static void one_hitch_is_one_slow_frame_wherever_it_and_the_mark_are(void **state)
{
    (void)state;
    for (int i = 0; i < (STEPS + 1) * STEPS * 8; i++) {
        struct variant variant = {.mark_before = i / 8 / STEPS,
                                  .hitch_in = i / 8 % STEPS,
                                  .hitch_at = 199 + (i & 1),
                                  .waits_in_scope = i & 2,
                                  .threads_end = i & 4};
        machine_run_in_child(play_variant, &variant);
    }
}

MACHINE_TEST(a_hitch_among_the_first_turns_does_not_make_it_a_pool)
{
    struct variant variant = {.mark_before = 0};
    start_pool();
    for (int tick = 0; tick < 100; tick++)
        run_turn(&variant, tick % POOL, tick == 2);
    const struct summary *summary = machine_publish()->summary;
    assert_false(loop_is_pool(summary, 0));
    assert_near(loop_figures(summary, 0, SPAN_RUN).worst_ms, 3 + HITCH_MS, 1e-6);
}

/* Its requests differ in length, as a real server's do. */
MACHINE_TEST(a_server_that_gets_busy_becomes_a_pool)
{
    pool.wait = "/Queue";
    start_pool();
    fast.ns = 10 * US;
    run_ticks(100, 0);
    assert_false(loop_is_pool(figures->summary, 0));
    for (int on = 0; on < POOL; on++) {
        actor_end(on);
        actor_begin(on, fast.scope);
    }
    for (int i = 0; i < 50; i++) {
        int on = (int)random_below(&pool.seed, POOL);
        machine_sleep(MS);
        actor_end(on);
        actor_mark(on, 0);
        actor_begin(on, fast.scope);
    }
    assert_true(loop_is_pool(machine_publish()->summary, 0));
}

MACHINE_TEST(one_sick_thread_of_three_makes_the_loop_sick)
{
    pool.wait = "/Queue";
    start_pool();
    for (int tick = 0; tick < 90; tick++) {
        pool.in_order = tick % 3;
        run((struct task){0, MARK_LAST, "/Serve", tick % 3 ? MS : 5 * MS, 0});
    }
    assert_int_equal(loop_health(machine_publish()->summary, 0), LOOP_SLOW_MEMBER);
}

MACHINE_TEST(one_costly_request_does_not_make_the_loop_sick)
{
    pool.wait = "/Queue";
    start_pool();
    for (int tick = 0; tick < 40; tick++) {
        pool.in_order = tick % POOL;
        run((struct task){0, MARK_LAST, "/Serve", tick == 38 ? 200 * MS : MS, 0});
    }
    assert_int_equal(loop_health(machine_publish()->summary, 0), LOOP_HEALTHY);
}

MACHINE_TEST(rooms_that_never_meet_are_side_by_side)
{
    static const uint64_t gaps_ms[POOL] = {1, 8, 2, 5};
    start_pool();
    for (int tick = 0; tick < 100; tick++) {
        pool.in_order = tick % POOL;
        run(fast);
        machine_sleep(gaps_ms[tick % POOL] * MS);
    }
    assert_true(loop_is_pool(machine_publish()->summary, 0));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_loop_stays_one_through_its_loading_screens),
        cmocka_unit_test(one_loop_stays_one_if_it_is_unrolled),
        cmocka_unit_test(one_loop_stays_one_if_its_mark_is_inlined_in_two_branches),
        cmocka_unit_test(one_loop_stays_one_if_it_takes_either_branch_at_random),
        cmocka_unit_test(its_frames_run_from_the_mark_before_at_any_place),
        cmocka_unit_test(its_frames_run_from_the_mark_before_whatever_that_frame_ran),
        cmocka_unit_test(it_is_one_although_its_threads_began_in_different_branches),
        cmocka_unit_test(it_is_one_although_its_threads_began_in_branches_with_one_mark),
        cmocka_unit_test(threads_side_by_side_that_alternate_are_one_loop),
        cmocka_unit_test(threads_that_join_a_loop_steadily_start_no_other),
        cmocka_unit_test(all_marks_of_a_single_thread_are_one_loop),
        cmocka_unit_test(it_has_the_half_cut_and_the_single_frames_of_one_thread),
        cmocka_unit_test(the_wait_for_a_turn_is_no_row),
        cmocka_unit_test(a_hitch_in_a_new_threads_first_task_is_a_slow_frame),
        cmocka_unit_test(a_hitch_in_a_threads_first_task_after_a_pause_is_a_slow_frame),
        cmocka_unit_test(what_a_thread_did_long_before_it_joined_is_no_frame),
        cmocka_unit_test(one_hitch_is_one_slow_frame_wherever_it_and_the_mark_are),
        cmocka_unit_test(a_hitch_among_the_first_turns_does_not_make_it_a_pool),
        cmocka_unit_test(a_server_that_gets_busy_becomes_a_pool),
        cmocka_unit_test(one_sick_thread_of_three_makes_the_loop_sick),
        cmocka_unit_test(one_costly_request_does_not_make_the_loop_sick),
        cmocka_unit_test(rooms_that_never_meet_are_side_by_side),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

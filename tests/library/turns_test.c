/* Loops that move between the threads of one pool. */
#include "tests/library/actors.h"
#include "tests/support/random.h"

enum {
    POOL = 4,
    TICK_MS = 10,
};

enum mark_at {
    MARK_LAST,
    MARK_FIRST,
    MARK_BETWEEN, /* its scope and /Shared */
};

struct task {
    int place;
    enum mark_at mark_at;
    const char *scope;
    uint64_t ns, shared_ns;
};

static struct {
    const char *wait, *wrapper; /* scopes, or NULL */
    int threads;                /* that get tasks */
    uint64_t seed;
} pool = {.threads = POOL, .seed = 1};

static const struct figures *figures;

static void start_pool(void)
{
    for (int i = 0; i < POOL; i++) {
        actor_start(i, "pool");
        if (pool.wait)
            actor_begin_idle(i, pool.wait);
    }
}

/* On any thread. Returns the time that it took. */
static uint64_t run(struct task task)
{
    int on = (int)random_below(&pool.seed, (uint64_t)pool.threads);
    if (pool.wait)
        actor_end(on);
    if (pool.wrapper)
        actor_begin(on, pool.wrapper);
    if (task.mark_at == MARK_FIRST)
        actor_mark(on, task.place);
    actor_scope(on, task.scope, task.ns);
    if (task.mark_at == MARK_BETWEEN)
        actor_mark(on, task.place);
    if (task.shared_ns)
        actor_scope(on, "/Shared", task.shared_ns);
    if (task.mark_at == MARK_LAST)
        actor_mark(on, task.place);
    if (pool.wrapper)
        actor_end(on);
    if (pool.wait)
        actor_begin_idle(on, pool.wait);
    return task.ns + task.shared_ns;
}

static struct task fast = {0, MARK_LAST, "/Physics", MS, 0};
static struct task slow = {1, MARK_LAST, "/Net", 3 * MS, 0};

/* The fast one runs in each tick, and the slow one after it in one of `every`, or never if 0. */
static void run_ticks(int count, int every)
{
    for (int tick = 0; tick < count; tick++) {
        uint64_t ns = run(fast);
        ns += every && tick % every == 0 ? run(slow) : 0;
        machine_sleep(TICK_MS * MS - ns);
        if (tick % 25 == 24)
            figures = machine_publish();
    }
}

static size_t count_loops(void)
{
    size_t count = 0;
    ARRAY_FOR_EACH (thread, &figures->summary->threads)
        count += thread->frames[SPAN_RUN].work.count > 0;
    return count;
}

static uint32_t check_loop(struct task task, double fps)
{
    const struct row *row = machine_row(figures, task.scope);
    struct loop_figures loop = loop_figures(figures->summary, row->loop, SPAN_RUN);
    double work_ms = (double)(task.ns + task.shared_ns) / MS;
    assert_near(loop.fps, fps, 1e-6);
    assert_near(loop.per_second, fps, 0.04 * fps);
    assert_near(loop.frame_max_ms, 1000 / fps, 1e-6);
    assert_near(loop.worst_ms, work_ms, 1e-6);
    assert_near(loop.work_ms, work_ms, task.mark_at == MARK_BETWEEN ? 0.1 * work_ms : 1e-6);
    assert_near(row->in[SPAN_RUN].frame_ms, (double)task.ns / MS, 1e-6);
    assert_near(row->in[SPAN_RUN].frame_calls, 1, 1e-6);
    assert_near(row->in[SPAN_RECENT].frame_ms, (double)task.ns / MS, 1e-6);
    return row->loop;
}

/* 4 ms more make a frame of either loop slow. */
static void check_hitch(struct task *task, uint32_t loop, int every)
{
    uint64_t before = figures->summary->slow_frame_count;
    task->ns += 4 * MS;
    run_ticks(1, 1);
    task->ns -= 4 * MS;
    run_ticks(100, every);
    const struct summary *summary = figures->summary;
    const struct summary_slow_frame *frame = &summary->slow_frames.items[before];
    assert_int_equal(summary->slow_frame_count, before + 1);
    assert_int_equal(frame->thread, loop);
    assert_int_equal(frame->work_ns, task->ns + task->shared_ns + 4 * MS);
    assert_near(frame->cpu_ns, frame->work_ns, 0.1 * MS);
    assert_string_equal(summary->paths.items[frame->scopes.items->path].name, task->scope + 1);
    assert_near(frame->scopes.items->usual_ns, task->ns, 0.01 * MS);
}

static void check_two_loops(int every)
{
    start_pool();
    run_ticks(1000, every);
    assert_int_equal(count_loops(), 2);
    uint32_t first = check_loop(fast, 100), second = check_loop(slow, 100.0 / every);
    assert_near(machine_row(figures, fast.scope)->in[SPAN_RUN].count, 1000, 0);
    assert_near(machine_row(figures, fast.scope)->in[SPAN_RUN].total_ms, 1000, 1e-6);
    assert_int_equal(figures->summary->slow_frame_count, 0);
    assert_int_equal(figures->summary->slow_frames.count, 0);
    assert_false(summary_stalled(figures->summary));
    check_hitch(&fast, first, every);
    check_hitch(&slow, second, every);
}

MACHINE_TEST(two_loops_on_one_pool_are_apart)
{
    check_two_loops(10);
    assert_string_equal(figures->summary->threads.items[0].name, "pool");
    assert_string_equal(figures->summary->threads.items[1].name, "pool (Net)");
}

MACHINE_TEST(also_if_they_mark_before_their_work)
{
    fast.mark_at = slow.mark_at = MARK_FIRST;
    pool.wait = "/Queue";
    check_two_loops(10);
}

MACHINE_TEST(or_only_the_fast_one_does)
{
    fast.mark_at = MARK_FIRST;
    check_two_loops(10);
}

MACHINE_TEST(or_only_the_slow_one)
{
    slow.mark_at = MARK_FIRST;
    pool.wait = "/Park";
    check_two_loops(10);
}

MACHINE_TEST(or_one_marks_in_the_middle)
{
    fast.mark_at = MARK_BETWEEN;
    fast.shared_ns = MS / 2;
    check_two_loops(10);
}

MACHINE_TEST(or_they_have_one_rate)
{
    check_two_loops(1);
}

MACHINE_TEST(a_scope_in_both_counts_for_each_what_it_did_there)
{
    fast.mark_at = slow.mark_at = MARK_FIRST;
    fast.shared_ns = MS;
    slow.shared_ns = MS / 2;
    pool.wrapper = "/Task";
    check_two_loops(10);
    const struct row *shared = machine_row(figures, "/Shared");
    assert_int_equal(shared->loop, machine_row(figures, fast.scope)->loop);
    assert_near(shared->in[SPAN_RUN].frame_ms, 1, 1e-6);
    assert_near(shared->in[SPAN_RUN].frame_calls, 1, 1e-6);
}

MACHINE_TEST(one_of_them_may_be_unrolled_and_a_third_may_come)
{
    struct task third = {3, MARK_LAST, "/Disk", 2 * MS, 0};
    start_pool();
    for (int tick = 0; tick < 1000; tick++) {
        fast.place = tick % 2 * 2;
        uint64_t ns = run(fast);
        ns += tick >= 500 && tick % 5 == 0 ? run(third) : 0;
        ns += tick % 10 == 1 ? run(slow) : 0;
        machine_sleep(TICK_MS * MS - ns);
    }
    figures = machine_publish();
    assert_int_equal(count_loops(), 3);
    check_loop(slow, 10);
    check_loop(third, 20);
    uint32_t loop = machine_row(figures, fast.scope)->loop;
    assert_near(loop_figures(figures->summary, loop, SPAN_RUN).fps, 100, 0.5);
}

MACHINE_TEST(a_loop_that_starts_late_leaves_the_first_its_slow_frames)
{
    pool.wait = "/Queue";
    start_pool();
    run_ticks(100, 0);
    fast.ns = 7 * MS;
    run_ticks(1, 0);
    fast.ns = MS;
    run_ticks(100, 0);
    run_ticks(1000, 10);
    assert_int_equal(count_loops(), 2);
    check_loop(slow, 10);
    assert_int_equal(figures->summary->slow_frame_count, 1);
    assert_int_equal(figures->summary->slow_frames.items->thread, check_loop(fast, 100));
}

MACHINE_TEST(a_stall_is_that_of_the_loop_whose_scope_is_open)
{
    start_pool();
    run_ticks(200, 10);
    actor_begin(--pool.threads, "/Net");
    actor_begin(pool.threads, "Reconnect"); /* which no frame has had */
    run_ticks(250, 0);
    const struct summary *summary = figures->summary;
    assert_int_equal(loop_health(summary, machine_row(figures, "/Net")->loop), LOOP_STALLED);
    assert_int_equal(loop_health(summary, machine_row(figures, "/Physics")->loop), LOOP_HEALTHY);
}

/* `task_of` gives the one task of each tick. */
static void check_one_loop(struct task (*task_of)(int tick))
{
    start_pool();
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

MACHINE_TEST(and_if_it_is_unrolled)
{
    check_one_loop(unrolled);
}

MACHINE_TEST(and_if_its_mark_is_inlined_in_two_branches)
{
    check_one_loop(every_third_at_another_place);
}

MACHINE_TEST(whichever_way_those_go)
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

MACHINE_TEST(and_whatever_that_frame_ran)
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

MACHINE_TEST(also_if_those_end_at_one_mark)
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

static void check_rate_as_threads_are_replaced(int every)
{
    start_pool();
    run_ticks(200, every);
    for (int i = 0; i < 100; i++) {
        actor_quit(i % POOL);
        actor_start(i % POOL, "pool");
        run_ticks(10, every);
    }
    figures = machine_publish();
    uint32_t loop = machine_row(figures, fast.scope)->loop;
    assert_near(loop_figures(figures->summary, loop, SPAN_RUN).per_second, 100, 1e-6);
}

/* A thread's first mark ends no frame. */
MACHINE_TEST(new_threads_do_not_lower_the_rate)
{
    check_rate_as_threads_are_replaced(0);
}

MACHINE_TEST(nor_that_of_one_of_two_loops)
{
    check_rate_as_threads_are_replaced(10);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(two_loops_on_one_pool_are_apart),
        cmocka_unit_test(also_if_they_mark_before_their_work),
        cmocka_unit_test(or_only_the_fast_one_does),
        cmocka_unit_test(or_only_the_slow_one),
        cmocka_unit_test(or_one_marks_in_the_middle),
        cmocka_unit_test(or_they_have_one_rate),
        cmocka_unit_test(a_scope_in_both_counts_for_each_what_it_did_there),
        cmocka_unit_test(one_of_them_may_be_unrolled_and_a_third_may_come),
        cmocka_unit_test(a_loop_that_starts_late_leaves_the_first_its_slow_frames),
        cmocka_unit_test(a_stall_is_that_of_the_loop_whose_scope_is_open),
        cmocka_unit_test(one_loop_stays_one_through_its_loading_screens),
        cmocka_unit_test(and_if_it_is_unrolled),
        cmocka_unit_test(and_if_its_mark_is_inlined_in_two_branches),
        cmocka_unit_test(whichever_way_those_go),
        cmocka_unit_test(its_frames_run_from_the_mark_before_at_any_place),
        cmocka_unit_test(and_whatever_that_frame_ran),
        cmocka_unit_test(it_is_one_although_its_threads_began_in_different_branches),
        cmocka_unit_test(also_if_those_end_at_one_mark),
        cmocka_unit_test(threads_side_by_side_that_alternate_are_one_loop),
        cmocka_unit_test(threads_that_join_a_loop_steadily_start_no_other),
        cmocka_unit_test(all_marks_of_a_single_thread_are_one_loop),
        cmocka_unit_test(new_threads_do_not_lower_the_rate),
        cmocka_unit_test(nor_that_of_one_of_two_loops),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

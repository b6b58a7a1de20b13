/* Fibers that mark frames, but may each live for only one: their addresses say little. */
#include "libprof/measure/marking_fiber.h"
#include "tests/library/fiber_rig.h"

static char fibers[1000];

/* Each request has a fiber, which marks as it starts, and awaits something for two others' turns.
 */
static void serve_with_fibers(void *addresses)
{
    int count = *(int *)addresses;
    start_threads(3);
    for (int request = 0; request < 1000; request++) {
        wait_until(now_ns + random_below(&seed, 20 * MS));
        resume(&fibers[request % count]);
        actor_mark(on, 0);
        compute("Parse", MS);
        actor_begin_idle(on, "Recv");
        actor_enter(on, NULL);
        if (request < 2)
            continue;
        resume(&fibers[(request - 2) % count]);
        actor_end(on);
        compute("Reply", MS);
        actor_enter(on, NULL);
    }
    publish();
    struct loop_figures loop = loop_figures(summary, 0, SPAN_RUN);
    assert_int_equal(count_loops(), 1);
    assert_near(loop.frames, 995, 4);
    assert_near(loop.work_ms, 2, 0.02);
    assert_in_range(marking_fiber_count, 3, 8);
    assert_nothing_slow_or_lost();
}

static void the_time_between_two_requests_of_one_address_is_no_work(void **state)
{
    (void)state;
    machine_run_in_child(serve_with_fibers, &(int){5});
    machine_run_in_child(serve_with_fibers, &(int){1000});
}

static void await_query(void *count)
{
    start_threads(*(int *)count);
    for (int request = 0; request < 300; request++) {
        resume(&fibers[request % 4]);
        actor_mark(on, 0);
        compute("Parse", MS);
        actor_begin(on, "Query");
        actor_enter(on, NULL);
        if (request < 2)
            continue;
        resume(&fibers[(request - 2) % 4]);
        actor_end(on);
        actor_enter(on, NULL);
    }
    publish();
    assert_near(loop_figures(summary, 0, SPAN_RUN).work_ms, 3, 0.02);
}

static void a_wait_in_a_scope_is_work_on_one_thread_as_on_several(void **state)
{
    (void)state;
    machine_run_in_child(await_query, &(int){1});
    machine_run_in_child(await_query, &(int){3});
}

/* Each frame of two loops is a job, and so is much else. All take the fiber that was freed last. */
static void run_frames_as_jobs(void *places)
{
    static const char *const scopes[] = {"Logic", "Render"};
    static char pool[4];
    char *of_loop[2] = {pool, pool + 1}, *spare = pool + 2;
    start_threads(3);
    for (int frame = 0; frame < 400; frame++) {
        int loop = frame % 2;
        char *ended = of_loop[loop];
        if (frame >= 2) {
            resume(ended);
            actor_end(on);
            actor_enter(on, NULL);
        }
        bool has_job = random_below(&seed, 2);
        if (has_job) {
            resume(ended);
            actor_begin(on, "Job");
            actor_enter(on, NULL);
        }
        resume(of_loop[loop] = spare);
        actor_mark(on, loop % *(int *)places);
        compute(scopes[loop], (uint64_t)(3 + 3 * loop) * MS);
        actor_begin_idle(on, "Vsync");
        actor_enter(on, NULL);
        if (has_job) {
            resume(ended);
            actor_end(on);
            actor_enter(on, NULL);
        }
        spare = ended;
        wait_until(now_ns + 5 * MS);
    }
    publish();
    assert_int_equal(count_loops(), 2);
    assert_near(assert_loop(0, 1, 1000.0 / 19, 3).frames, 199, 0);
    assert_near(assert_loop(1, 1, 1000.0 / 19, 6).frames, 199, 0);
    assert_nothing_slow_or_lost();
}

static void a_fiber_from_a_pool_may_run_a_frame_of_any_loop_or_a_job(void **state)
{
    (void)state;
    machine_run_in_child(run_frames_as_jobs, &(int){2});
    machine_run_in_child(run_frames_as_jobs, &(int){1});
}

static void assert_threads_count(uint32_t members, double frames)
{
    publish();
    assert_int_equal(count_loops(), 1);
    assert_false(summary->threads.items->fibers);
    assert_int_equal(summary->threads.items->members, members);
    assert_near(loop_figures(summary, 0, SPAN_RUN).frames, frames, 0);
    assert_nothing_slow_or_lost();
}

/* The next frame's coroutine is made before the last is freed, so two addresses alternate. */
MACHINE_TEST(fibers_that_only_follow_one_another_leave_the_loop_to_their_thread)
{
    start_threads(1);
    for (int frame = 0; frame < 200; frame++) {
        resume(&fibers[frame % 2]);
        actor_begin(on, "Frame");
        actor_mark(on, 0);
        compute("Tick", 5 * MS);
        actor_begin_idle(on, "Present");
        actor_sleep(on, MS);
        actor_end(on);
        actor_end(on);
        actor_enter(on, NULL);
        machine_sleep(10 * MS);
    }
    assert_threads_count(1, 199);
}

static void keep_to_one_fiber(void *threads_idle)
{
    start_threads(2);
    for (int turn = 0; turn < 400; turn++) {
        on = turn % 2;
        if (turn >= 2 && *(bool *)threads_idle)
            actor_end(on);
        actor_enter(on, &fibers[on]);
        if (turn >= 2)
            actor_end(on);
        actor_mark(on, 0);
        compute("Tick", 5 * MS);
        actor_begin_idle(on, "Sleep");
        actor_enter(on, NULL);
        if (*(bool *)threads_idle)
            actor_begin_idle(on, "Timer");
    }
    if (*(bool *)threads_idle)
        assert_threads_count(2, 398);
    publish();
    assert_near(loop_figures(summary, headline_loop(summary), SPAN_RUN).work_ms, 5, 0.05);
}

static void threads_that_each_keep_to_one_fiber_keep_their_loops_if_they_idle(void **state)
{
    (void)state;
    machine_run_in_child(keep_to_one_fiber, &(bool){true});
    machine_run_in_child(keep_to_one_fiber, &(bool){false});
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_time_between_two_requests_of_one_address_is_no_work),
        cmocka_unit_test(a_wait_in_a_scope_is_work_on_one_thread_as_on_several),
        cmocka_unit_test(a_fiber_from_a_pool_may_run_a_frame_of_any_loop_or_a_job),
        cmocka_unit_test(fibers_that_only_follow_one_another_leave_the_loop_to_their_thread),
        cmocka_unit_test(threads_that_each_keep_to_one_fiber_keep_their_loops_if_they_idle),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

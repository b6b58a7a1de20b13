/* Work on other threads that a slow frame did not wait for, and must not blame. */
#include "tests/library/causes.h"

/* One runs all the while, and one waits for the frame, which their names do not say. */
MACHINE_TEST(threads_that_the_frame_did_not_wait_for_are_not_its_cause)
{
    start_game();
    actor_begin(OTHER, "/Stream");
    for (int i = 0; i < 60; i++) {
        actor_begin(WORKER, "/NextJob");
        actor_begin(MAIN, "/Load");
        actor_sleep(MAIN, i == 50 ? 60 * MS : MS);
        actor_end(MAIN);
        actor_work(MAIN, 20 * US);
        actor_end(WORKER);
        actor_scope(WORKER, "/Job", MS);
        actor_mark(MAIN, 0);
    }
    const struct summary_slow_frame *frame = only_slow_frame();
    assert_blame(frame->scopes.items, "Load", ROLE_OWN, "main");
    assert_int_equal(frame->scopes.count, 3);
    assert_int_equal(frame->scopes.items[1].role, ROLE_MEANWHILE);
    assert_int_equal(frame->scopes.items[2].role, ROLE_MEANWHILE);
    assert_int_equal(machine_call(frame, 2, "Stream")->length_ns, frame->length_ns);
}

MACHINE_TEST(a_steady_stream_of_short_calls_elsewhere_is_not_the_cause)
{
    start_game();
    for (int i = 0; i < 60; i++) {
        actor_begin(MAIN, "/Load");
        actor_sleep(MAIN, 0);
        actor_call(OTHER, short_calls, &(int){i == 50 ? 3000 : 200});
        actor_end(MAIN);
        actor_mark(MAIN, 0);
    }
    const struct summary_slow_frame *frame = only_slow_frame();
    assert_blame(frame->scopes.items, "Load", ROLE_OWN, "main");

    /* It went on as ever, so its figures must not read as fifteen times the usual. */
    const struct summary_blame *other = &frame->scopes.items[1];
    assert_blame(other, "Raycast", ROLE_MEANWHILE, "other");
    assert_near(other->usual_ns, 30 * MS, MS);
    assert_near(other->usual_count, 300000, 10000);
}

static void load(bool in_short_calls, uint64_t ns)
{
    if (in_short_calls)
        actor_call(OTHER, short_calls, &(int){(int)(ns / (10 * US))});
    else
        actor_sleep(OTHER, ns);
}

static void wait_beside_a_new_load(void *in_short_calls)
{
    start_game();
    for (int i = 0; i < 50; i++) {
        actor_scope(MAIN, "/WaitForGpu", 5 * MS);
        actor_mark(MAIN, 0);
    }
    actor_begin(OTHER, "/LoadAsset");
    actor_begin(MAIN, "/WaitForGpu");
    load(*(bool *)in_short_calls, 80 * MS);
    actor_end(MAIN);
    machine_publisher_is_late = true;
    actor_mark(MAIN, 0);
    load(*(bool *)in_short_calls, 2 * MS);
    const struct summary_slow_frame *frame = only_slow_frame();
    assert_blame(frame->scopes.items, "WaitForGpu", ROLE_OWN, "main");
    assert_int_equal(frame->scopes.items[1].role, ROLE_MEANWHILE);
}

static void a_load_that_goes_on_after_a_named_wait_was_not_awaited(void **state)
{
    (void)state;
    machine_run_in_child(wait_beside_a_new_load, &(bool){false});
    machine_run_in_child(wait_beside_a_new_load, &(bool){true});
}

MACHINE_TEST(the_next_frames_jobs_are_no_load_that_goes_on)
{
    start_game();
    for (int i = 0; i <= 51; i++) {
        actor_begin(MAIN, "/WaitForJobs");
        actor_call(WORKER, short_calls, &(int){i == 50 ? 3000 : 400});
        if (i == 51)
            break;
        actor_end(MAIN);
        if (i < 50)
            actor_scope(MAIN, "/Render", 6 * MS);
        machine_publisher_is_late = true;
        actor_mark(MAIN, 0);
    }
    assert_blame(only_slow_frame()->scopes.items, "Raycast", ROLE_AWAITED, "worker-1");
}

MACHINE_TEST(a_burst_that_stopped_long_before_an_unnamed_wait_did_is_not_its_cause)
{
    usual_frames_with("/Script");
    actor_call(OTHER, short_calls, &(int){3000});
    actor_sleep(MAIN, 20 * MS);
    actor_end(MAIN);
    actor_mark(MAIN, 0);
    assert_blame(only_slow_frame()->scopes.items, "Script", ROLE_OWN, "main");
}

MACHINE_TEST(a_burst_beside_the_job_that_ended_the_wait_was_not_awaited_too)
{
    usual_frames_with("/WaitForJobs");
    actor_begin(WORKER, "/Pathfind");
    actor_call(OTHER, short_calls, &(int){4000});
    actor_sleep(MAIN, 6 * MS);
    actor_end(WORKER);
    actor_end(MAIN);
    actor_mark(MAIN, 0);
    const struct summary_slow_frame *frame = only_slow_frame();
    assert_blame(&frame->scopes.items[0], "Pathfind", ROLE_AWAITED, "worker-1");
    assert_blame(&frame->scopes.items[2], "Raycast", ROLE_MEANWHILE, "other");
}

MACHINE_TEST(a_thread_that_goes_on_as_ever_is_not_awaited_by_a_named_wait)
{
    start_game();
    for (int i = 0; i < 60; i++) {
        actor_begin(MAIN, "/WaitForGpu");
        for (int turn = 0; turn < (i == 50 ? 30 : 2); turn++) {
            machine_sleep(2 * MS);
            actor_scope(OTHER, "/Mix", 3 * MS);
        }
        actor_end(MAIN);
        actor_mark(MAIN, 0);
    }
    const struct summary_slow_frame *frame = only_slow_frame();
    assert_blame(frame->scopes.items, "WaitForGpu", ROLE_OWN, "main");
    assert_blame(frame->scopes.items + 1, "Mix", ROLE_MEANWHILE, "other");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(threads_that_the_frame_did_not_wait_for_are_not_its_cause),
        cmocka_unit_test(a_steady_stream_of_short_calls_elsewhere_is_not_the_cause),
        cmocka_unit_test(a_load_that_goes_on_after_a_named_wait_was_not_awaited),
        cmocka_unit_test(the_next_frames_jobs_are_no_load_that_goes_on),
        cmocka_unit_test(a_burst_that_stopped_long_before_an_unnamed_wait_did_is_not_its_cause),
        cmocka_unit_test(a_burst_beside_the_job_that_ended_the_wait_was_not_awaited_too),
        cmocka_unit_test(a_thread_that_goes_on_as_ever_is_not_awaited_by_a_named_wait),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

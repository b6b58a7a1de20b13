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

/* Quick frames go on through some flushes of 40 ms, in one call or in many. */
static void frames_beside_flushes(const char *wait, bool in_short_calls)
{
    start_game();
    for (int i = 0; i < 200; i++) {
        bool flushes = i % 50 < 20;
        if (i % 50 == 0 && !in_short_calls)
            actor_begin(OTHER, "/Raycast");
        actor_begin(MAIN, wait);
        load(in_short_calls && flushes, 2 * MS);
        actor_end(MAIN);
        actor_mark(MAIN, 0);
        if (i % 50 == 19 && !in_short_calls)
            actor_end(OTHER);
    }
    actor_begin(MAIN, wait);
    actor_sleep(MAIN, 0);
}

static void flush(bool in_short_calls)
{
    if (in_short_calls)
        load(true, 40 * MS);
    else
        actor_scope(OTHER, "/Raycast", 40 * MS);
}

static const struct summary_blame *blames_after_wait(void)
{
    actor_end(MAIN);
    actor_mark(MAIN, 0);
    return only_slow_frame()->scopes.items;
}

static void stop_a_little_early(void *in_short_calls)
{
    frames_beside_flushes("/WaitForGpu", *(bool *)in_short_calls);
    flush(*(bool *)in_short_calls);
    actor_sleep(MAIN, 6 * MS);
    const struct summary_blame *blames = blames_after_wait();
    assert_blame(&blames[0], "WaitForGpu", ROLE_OWN, "main");
    assert_blame(&blames[1], "Raycast", ROLE_MEANWHILE, "other");
}

static void a_load_that_has_often_held_up_nothing_must_stop_just_with_the_wait(void **state)
{
    (void)state;
    machine_run_in_child(stop_a_little_early, &(bool){false});
    machine_run_in_child(stop_a_little_early, &(bool){true});
}

MACHINE_TEST(such_a_load_may_yet_be_waited_for)
{
    frames_beside_flushes("/WaitForChunk", false);
    flush(false);
    actor_scope(OTHER, "/Upload", 8 * MS);
    assert_blame(blames_after_wait(), "Raycast", ROLE_AWAITED, "other");
}

MACHINE_TEST(a_producer_that_its_consumer_always_waits_for_held_up_no_job)
{
    start_game();
    for (int i = 0; i <= 100; i++) {
        if (i % 25 == 0) {
            actor_begin(WORKER, "/WaitForData");
            actor_begin(OTHER, "/Download");
        }
        actor_begin(MAIN, "/Script");
        actor_sleep(MAIN, i < 100 ? 2 * MS : 40 * MS);
        if (i % 25 == 19 || i == 100) {
            actor_end(OTHER);
            actor_end(WORKER);
        }
        if (i == 100)
            break;
        actor_end(MAIN);
        actor_mark(MAIN, 0);
    }
    actor_scope(WORKER, "/Decode", 4 * MS);
    assert_blame(blames_after_wait(), "Script", ROLE_OWN, "main");
}

MACHINE_TEST(a_job_that_made_earlier_frames_slow_is_no_such_load)
{
    usual_frames_with("/WaitForJobs");
    machine_publisher_is_late = true;
    for (int i = 0; i < 60; i++) {
        actor_scope(WORKER, "/Pathfind", i % 12 ? 5 * MS : 80 * MS);
        actor_scope(WORKER, "/Steer", 3 * MS);
        actor_end(MAIN);
        actor_scope(MAIN, "/Render", 12 * MS);
        actor_mark(MAIN, 0);
        actor_begin(MAIN, "/WaitForJobs");
    }
    summary = machine_publish()->summary;
    assert_int_equal(summary->slow_frames.count, 5);
    ARRAY_FOR_EACH (slow, &summary->slow_frames)
        assert_blame(slow->scopes.items, "Pathfind", ROLE_AWAITED, "worker-1");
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
        cmocka_unit_test(a_load_that_has_often_held_up_nothing_must_stop_just_with_the_wait),
        cmocka_unit_test(such_a_load_may_yet_be_waited_for),
        cmocka_unit_test(a_producer_that_its_consumer_always_waits_for_held_up_no_job),
        cmocka_unit_test(a_job_that_made_earlier_frames_slow_is_no_such_load),
        cmocka_unit_test(a_thread_that_goes_on_as_ever_is_not_awaited_by_a_named_wait),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* What a slow frame says of other threads: which of them it waited for. */
#include "tests/library/causes.h"

/* The scope that waits has a name that gives nothing away. */
static void job_frame(uint64_t pathfind_ns, int raycasts)
{
    actor_scope(MAIN, "/Input", MS);
    actor_begin(MAIN, "/Gather");
    actor_sleep(MAIN, 10 * US);
    actor_note(WORKER, pathfind_ns > MS ? "a far goal" : "a near goal");
    actor_scope(WORKER, "/Pathfind", pathfind_ns);
    actor_call(WORKER, short_calls, &raycasts);
    actor_scope(WORKER, "/Animate", 4 * MS);
    actor_sleep(MAIN, 10 * US);
    actor_end(MAIN);
    actor_mark(MAIN, 0);
}

static void job_frames(int count)
{
    while (count--)
        job_frame(500 * US, 20);
}

MACHINE_TEST(a_job_too_brief_for_the_log_has_its_usual_calls)
{
    start_game();
    for (int frame = 0; frame < 100; frame++) {
        actor_scope(MAIN, "/Input", 5 * MS);
        actor_begin(MAIN, "/WaitForJobs");
        actor_call(WORKER, short_calls, &(int){frame == 99 ? 5000 : 4});
        actor_end(MAIN);
        actor_mark(MAIN, 0);
    }
    const struct summary_blame *cause = only_slow_frame()->scopes.items;
    assert_blame(cause, "Raycast", ROLE_AWAITED, "worker-1");
    assert_near(cause->usual_ns, 40 * US, 2 * US);
    assert_near(blame_counts(cause).usual_calls, 4, 0.2);
}

static void lose_the_core(void *ns)
{
    machine_preempt(*(uint64_t *)ns);
}

/* The kernel charges the main thread with as long a wait as the job took. Vsync never sleeps. */
static void wait_on_a_crowded_machine(void *sleeps)
{
    start_game();
    for (int frame = 0; frame < 100; frame++) {
        actor_scope(MAIN, "/Input", 5 * MS);
        actor_begin(MAIN, "/WaitForJobs");
        if (*(bool *)sleeps)
            actor_sleep(MAIN, 10 * US);
        actor_begin(WORKER, "/Pathfind");
        actor_call(MAIN, lose_the_core, &(uint64_t){frame == 99 ? 60 * MS : 10 * US});
        actor_end(WORKER);
        actor_end(MAIN);
        actor_begin_idle(MAIN, "/Vsync");
        actor_end(MAIN);
        actor_mark(MAIN, 0);
        collector_examine();
    }
    const struct summary_slow_frame *frame = only_slow_frame();
    assert_int_equal(frame->scopes.items->role, *(bool *)sleeps ? ROLE_AWAITED : ROLE_OWN);
    assert_int_equal(frame->reason, *(bool *)sleeps ? REASON_UNKNOWN : REASON_NO_CORE);
}

static void a_crowded_machine_hides_no_job_that_a_frame_slept_for(void **state)
{
    (void)state;
    machine_run_in_child(wait_on_a_crowded_machine, &(bool){true});
    machine_run_in_child(wait_on_a_crowded_machine, &(bool){false});
}

MACHINE_TEST(the_job_is_named_and_then_the_wait_for_it)
{
    start_game();
    job_frames(50);
    job_frame(60 * MS, 20);
    job_frames(3000); /* with nobody watching */

    const struct summary_slow_frame *frame = only_slow_frame();
    const struct summary_blame *cause = frame->scopes.items;
    assert_blame(cause, "Pathfind", ROLE_AWAITED, "worker-1");
    assert_int_equal(cause->self_ns, 60 * MS);
    assert_near(cause->usual_ns, 500 * US, 10 * US);
    assert_int_equal(cause->count, 1);
    assert_int_equal(cause->usual_count, 100);
    assert_blame(cause + 1, "Gather", ROLE_WAITED, "main");
    assert_int_equal(frame->reason, REASON_BLOCKED);
    assert_int_equal(frame->detail.notes.count, 1);
    assert_string_equal(frame->detail.notes.items[0], "a far goal");

    assert_int_equal(frame->detail.lanes.count, 2);
    assert_int_equal(machine_call(frame, 0, "Gather")->start_ns, MS);
    assert_string_equal(frame->detail.lanes.items[1].name, "worker-1");
    assert_int_equal(machine_call(frame, 1, "Pathfind")->start_ns, 1010 * US);
    assert_int_equal(machine_call(frame, 1, "Pathfind")->length_ns, 60 * MS);
    assert_int_equal(machine_call(frame, 1, "Animate")->length_ns, 4 * MS);
}

MACHINE_TEST(a_job_of_many_short_calls_is_named_however_long_it_takes)
{
    start_game();
    for (int calls = 1000; calls <= 100000; calls *= 10) {
        job_frames(50);
        job_frame(500 * US, calls);
        summary = machine_publish()->summary;
        const struct summary_slow_frame *frame =
            &summary->slow_frames.items[summary->slow_frames.count - 1];
        assert_blame(frame->scopes.items, "Raycast", ROLE_AWAITED, "worker-1");
        assert_near(frame->scopes.items->count, calls, calls * 0.02);
        assert_near(frame->scopes.items->self_ns, calls * 1e4, calls * 200.0);
        assert_in_range(frame->scopes.items->usual_count, 0, 2000);
        assert_near(machine_call(frame, 1, "Raycast")->count, calls, calls * 0.02);
    }
}

MACHINE_TEST(each_slow_frame_in_a_row_names_the_job_against_the_frames_before_them_all)
{
    start_game();
    job_frames(100);
    for (int i = 0; i < 6; i++)
        job_frame(500 * US, 1500);
    job_frames(2);
    summary = machine_publish()->summary;
    assert_int_equal(summary->slow_frames.count, 6);
    ARRAY_FOR_EACH (frame, &summary->slow_frames) {
        assert_blame(frame->scopes.items, "Raycast", ROLE_AWAITED, "worker-1");
        assert_near(frame->scopes.items->usual_ns, 200 * US, 40 * US);
    }
}

MACHINE_TEST(a_job_on_a_thread_that_has_ended_is_named)
{
    start_game();
    for (int i = 0; i < 60; i++) {
        actor_begin(MAIN, "/Gather");
        actor_start(3, "job");
        actor_scope(3, "/Bake", i == 50 ? 40 * MS : 2 * MS);
        actor_quit(3);
        actor_sleep(MAIN, 10 * US);
        actor_end(MAIN);
        actor_mark(MAIN, 0);
    }
    const struct summary_blame *cause = only_slow_frame()->scopes.items;
    assert_blame(cause, "Bake", ROLE_AWAITED, "job");
    assert_near(cause->usual_ns, 2 * MS, 100 * US);
}

/* The render thread is a frame behind, so its hitch begins in a frame that is not slow. */
static void render_behind(void *is_idle)
{
    void (*begin)(int, const char *) = *(bool *)is_idle ? actor_begin_idle : actor_begin;
    start_game();
    actor_begin_idle(OTHER, "/Sleep");
    for (int i = 0; i <= 50; i++) {
        begin(WORKER, "/Present");
        actor_sleep(WORKER, MS);
        if (i < 50)
            actor_end(WORKER);
        actor_scope(MAIN, "/Logic", 10 * MS);
        actor_mark(MAIN, 0);
    }
    actor_begin(MAIN, "/WaitForRender");
    actor_sleep(MAIN, 50 * MS);
    actor_end(WORKER);
    actor_end(MAIN);
    actor_mark(MAIN, 0);
    const struct summary_slow_frame *frame = only_slow_frame();
    assert_int_equal(frame->scopes.count, 2);
    assert_blame(frame->scopes.items, "Present", ROLE_AWAITED, "worker-1");
    assert_near(frame->scopes.items->usual_ns, MS, 200 * US);
}

static void a_render_threads_hitch_is_named_also_in_an_idle_scope(void **state)
{
    (void)state;
    machine_run_in_child(render_behind, &(bool){false});
    machine_run_in_child(render_behind, &(bool){true});
}

MACHINE_TEST(what_runs_meanwhile_in_several_slow_frames_keeps_its_usual)
{
    usual_frames_with("/Pathfind");
    for (int i = 0; i < 5; i++) {
        actor_scope(WORKER, "/Pathfind", 100 * MS);
        actor_end(MAIN);
        actor_mark(MAIN, 0);
        actor_begin(MAIN, "/Pathfind");
        actor_sleep(MAIN, 0);
    }
    summary = machine_publish()->summary;
    assert_int_equal(summary->slow_frames.count, 5);
    ARRAY_FOR_EACH (frame, &summary->slow_frames)
        assert_near(frame->scopes.items[1].usual_ns, 25 * MS, 4 * MS);
}

MACHINE_TEST(the_last_in_a_long_queue_for_a_lock_names_the_holder_too)
{
    for (int i = 0; i < 2; i++)
        actor_start(i, "pool");
    for (int round = 0; round < 100; round++) {
        actor_begin_request(1, "/Query");
        actor_begin(1, "LockWait");
        if (round % 30 == 29) {
            actor_scope(0, "/Vacuum", 80 * MS);
            actor_sleep(1, 25 * MS);
        }
        actor_end(1);
        actor_scope(1, "Run", 300 * US);
        actor_end(1);
    }
    summary = machine_publish()->summary;
    assert_int_equal(summary->slow_frames.count, 3);
    assert_blame(summary->slow_frames.items[2].scopes.items, "Vacuum", ROLE_AWAITED, "pool");
}

MACHINE_TEST(a_wait_for_a_lock_names_its_holder_and_not_the_other_victims)
{
    for (int i = 0; i < 3; i++)
        actor_start(i, "pool");
    for (int i = 0; i < 60; i++) {
        actor_begin_request(i % 3, "/Query");
        actor_scope(i % 3, "Acquire", 10 * US);
        actor_scope(i % 3, "Run", 300 * US);
        actor_end(i % 3);
    }
    for (int i = 0; i < 3; i++) {
        actor_begin_request(i, "/Query");
        actor_begin(i, i ? "Acquire" : "Vacuum");
        actor_sleep(i, 100 * US);
    }
    actor_sleep(0, 80 * MS);
    for (int i = 0; i < 3; i++) {
        actor_end(i);
        actor_scope(i, "Run", 300 * US);
        actor_end(i);
    }
    summary = machine_publish()->summary;
    const struct summary_slow_frame *slow = summary->slow_frames.items;
    assert_int_equal(summary->slow_frames.count, 3);
    assert_blame(slow[0].scopes.items, "Vacuum", ROLE_OWN, "pool");
    for (int i = 1; i < 3; i++) {
        assert_blame(slow[i].scopes.items, "Vacuum", ROLE_AWAITED, "pool");
        assert_blame(slow[i].scopes.items + 1, "Acquire", ROLE_WAITED, "pool");
    }
}

MACHINE_TEST(the_holder_of_a_lock_that_a_job_waited_for_is_named)
{
    usual_frames_with("/Physics");
    actor_begin(WORKER, "/LockWorld");
    actor_scope(OTHER, "/Compact", 40 * MS);
    actor_end(WORKER);
    actor_scope(WORKER, "/Pathfind", 12 * MS);
    actor_end(MAIN);
    actor_scope(MAIN, "/Render", 15 * MS);
    actor_mark(MAIN, 0);
    assert_blame(only_slow_frame()->scopes.items, "Compact", ROLE_AWAITED, "other");
}

MACHINE_TEST(a_job_whose_name_only_sounds_like_a_wait_is_the_cause)
{
    const char *jobs[] = {"/SolveJoints", "/SyncTransforms", "/HashJoin", "/Lockstep", "/WaiterAI"};
    start_game();
    for (size_t job = 0; job < COUNT_OF(jobs); job++) {
        for (int i = 0; i < 30; i++) {
            actor_begin(MAIN, "/WaitForJobs");
            actor_sleep(MAIN, 10 * US);
            actor_scope(WORKER, jobs[job], i == 20 ? 60 * MS : MS);
            actor_sleep(MAIN, 10 * US);
            actor_end(MAIN);
            actor_mark(MAIN, 0);
        }
        summary = machine_publish()->summary;
        assert_int_equal(summary->slow_frames.count, job + 1);
        assert_blame(summary->slow_frames.items[job].scopes.items, jobs[job] + 1, ROLE_AWAITED,
                     "worker-1");
    }
}

static void try_to_steal(void *count)
{
    for (int i = 0; i < *(int *)count; i++) {
        PROF_SCOPE("/TrySteal");
        machine_work(i == 1000 ? 300 * US : 3 * US); /* one is interrupted */
    }
}

MACHINE_TEST(a_wait_that_spins_through_short_calls_names_the_job)
{
    start_game();
    for (int i = 0; i < 60; i++) {
        actor_begin(WORKER, "/Pathfind");
        actor_call(MAIN, try_to_steal, &(int){i == 50 ? 20000 : 300});
        actor_end(WORKER);
        actor_call(MAIN, try_to_steal, &(int){1});
        actor_mark(MAIN, 0);
    }
    const struct summary_blame *cause = only_slow_frame()->scopes.items;
    assert_blame(cause, "Pathfind", ROLE_AWAITED, "worker-1");
    assert_blame(cause + 1, "TrySteal", ROLE_WAITED, "main");
}

MACHINE_TEST(a_short_burst_after_each_sleep_has_a_usual)
{
    start_game();
    for (int i = 0; i < 60; i++) {
        actor_scope(MAIN, "/Input", 10 * MS);
        actor_begin(MAIN, "/Gather");
        actor_sleep(MAIN, 10 * US);
        actor_call(WORKER, short_calls, &(int){i == 50 ? 6000 : 50});
        actor_end(MAIN);
        actor_mark(MAIN, 0);
        collector_examine();
    }
    const struct summary_blame *cause = only_slow_frame()->scopes.items;
    assert_blame(cause, "Raycast", ROLE_AWAITED, "worker-1");
    assert_near(cause->usual_ns, 500 * US, 150 * US);
}

MACHINE_TEST(a_job_in_the_first_frame_has_the_usual_of_the_frames_after)
{
    start_game();
    job_frame(30 * MS, 20);
    job_frames(20);
    const struct summary_slow_frame *frame = only_slow_frame();
    assert_blame(frame->scopes.items, "Pathfind", ROLE_AWAITED, "worker-1");
    assert_near(frame->scopes.items->usual_ns, 500 * US, 50 * US);
}

MACHINE_TEST(brief_calls_beside_a_long_one_are_not_left_out)
{
    start_game();
    for (int frame = 0; frame < 100; frame++) {
        actor_scope(MAIN, "/Input", 5 * MS);
        actor_begin(MAIN, "/WaitForJobs");
        for (int call = 0; call < 12; call++)
            actor_scope(WORKER, "/Job", frame == 99 && call == 6 ? 80 * MS : 5 * US);
        actor_end(MAIN);
        actor_mark(MAIN, 0);
    }
    const struct summary_blame *cause = only_slow_frame()->scopes.items;
    assert_blame(cause, "Job", ROLE_AWAITED, "worker-1");
    assert_int_equal(cause->count, 12);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_job_too_brief_for_the_log_has_its_usual_calls),
        cmocka_unit_test(a_crowded_machine_hides_no_job_that_a_frame_slept_for),
        cmocka_unit_test(the_job_is_named_and_then_the_wait_for_it),
        cmocka_unit_test(a_job_of_many_short_calls_is_named_however_long_it_takes),
        cmocka_unit_test(each_slow_frame_in_a_row_names_the_job_against_the_frames_before_them_all),
        cmocka_unit_test(a_job_on_a_thread_that_has_ended_is_named),
        cmocka_unit_test(a_render_threads_hitch_is_named_also_in_an_idle_scope),
        cmocka_unit_test(what_runs_meanwhile_in_several_slow_frames_keeps_its_usual),
        cmocka_unit_test(the_last_in_a_long_queue_for_a_lock_names_the_holder_too),
        cmocka_unit_test(a_wait_for_a_lock_names_its_holder_and_not_the_other_victims),
        cmocka_unit_test(the_holder_of_a_lock_that_a_job_waited_for_is_named),
        cmocka_unit_test(a_job_whose_name_only_sounds_like_a_wait_is_the_cause),
        cmocka_unit_test(a_wait_that_spins_through_short_calls_names_the_job),
        cmocka_unit_test(a_short_burst_after_each_sleep_has_a_usual),
        cmocka_unit_test(a_job_in_the_first_frame_has_the_usual_of_the_frames_after),
        cmocka_unit_test(brief_calls_beside_a_long_one_are_not_left_out),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* Frames that wait for a job whose fiber is suspended, while no thread works for it. */
#include "tests/library/causes.h"

static char job, parent, ticker;

static void suspend_in(int actor, void *fiber, const char *name)
{
    actor_enter(actor, fiber);
    actor_begin(actor, name);
    actor_enter(actor, NULL);
}

static void resume_and_end(int actor, void *fiber)
{
    actor_enter(actor, fiber);
    actor_work(actor, 10 * US);
    actor_end(actor);
    actor_enter(actor, NULL);
}

/* The job begins on a worker, and goes on there and on the main thread in turn. */
static void frame_with_reads(const char *wait, int reads, uint64_t ns)
{
    actor_begin(MAIN, wait);
    suspend_in(WORKER, &parent, "/Await clips");
    suspend_in(WORKER, &job, "/Animate");
    for (int i = 0; i < reads; i++) {
        suspend_in(WORKER, &job, "Read");
        actor_sleep(MAIN, ns);
        resume_and_end(i % 2 ? MAIN : WORKER, &job);
    }
    resume_and_end(WORKER, &job);
    resume_and_end(WORKER, &parent);
    actor_end(MAIN);
    actor_scope(MAIN, "/Render", 10 * MS);
    actor_mark(MAIN, 0);
}

static void usual_frames(const char *wait, int reads)
{
    for (int i = 0; i < 50; i++)
        frame_with_reads(wait, reads, 2 * MS);
}

static void name_the_read(void *wait)
{
    start_game();
    usual_frames(wait, 1);
    frame_with_reads(wait, 1, 60 * MS);
    const struct summary_slow_frame *slow = only_slow_frame();
    assert_blame(&slow->scopes.items[0], "Read", ROLE_SUSPENDED, "worker-1");
    assert_blame(&slow->scopes.items[1], (char *)wait + 1, ROLE_WAITED, "main");
    assert_int_equal(slow->scopes.items->self_ns, 60 * MS);
    assert_near(slow->scopes.items->usual_ns, 2 * MS, 10 * US);
    assert_int_equal(slow->scopes.items->usual_count, USUAL_COUNT_FRAMES);
    assert_string_equal(slow->detail.lanes.items[1].name, "(suspended)");
    assert_int_equal(machine_call(slow, 1, "Read")->length_ns, 60 * MS);
}

static void the_scope_in_which_the_job_was_suspended_is_named(void **state)
{
    (void)state;
    machine_run_in_child(name_the_read, (char[]){"/Wait for jobs"});
    machine_run_in_child(name_the_read, (char[]){"/Update"});
}

MACHINE_TEST(many_usual_suspensions_name_the_job_around_them)
{
    start_game();
    usual_frames("/Wait for jobs", 1);
    frame_with_reads("/Wait for jobs", 31, 2 * MS);
    const struct summary_blame *cause = only_slow_frame()->scopes.items;
    assert_blame(cause, "Animate", ROLE_SUSPENDED, "worker-1");
    assert_int_equal(cause->self_ns, 62 * MS);
}

MACHINE_TEST(a_scope_that_only_hitches_have_never_becomes_usual)
{
    start_game();
    for (int hitch = 0; hitch < 12; hitch++) {
        if (hitch % 2 == 0)
            usual_frames("/Wait for jobs", 0);
        frame_with_reads("/Wait for jobs", 1, 60 * MS);
    }
    summary = machine_publish()->summary;
    assert_int_equal(summary->slow_frames.count, 12);
    ARRAY_FOR_EACH (slow, &summary->slow_frames) {
        assert_blame(slow->scopes.items, "Read", ROLE_SUSPENDED, "worker-1");
        assert_true(slow->scopes.items->usual_ns < 3 * MS);
    }
}

static void start_hitch_with_job(const char *scope)
{
    start_game();
    usual_frames(scope, 1);
    actor_begin(MAIN, scope);
    suspend_in(WORKER, &job, "/Decode");
}

static const struct summary_blame *cause_after_mark(void)
{
    actor_scope(MAIN, "/Render", 10 * MS);
    actor_mark(MAIN, 0);
    return only_slow_frame()->scopes.items;
}

MACHINE_TEST(work_that_the_job_was_suspended_for_comes_first)
{
    start_hitch_with_job("/Wait for jobs");
    actor_scope(OTHER, "/Inflate", 60 * MS);
    resume_and_end(WORKER, &job);
    actor_end(MAIN);
    assert_blame(cause_after_mark(), "Inflate", ROLE_AWAITED, "other");
}

MACHINE_TEST(a_fiber_that_resumes_after_the_wait_was_its_victim)
{
    start_hitch_with_job("/Lock");
    actor_sleep(MAIN, 60 * MS);
    actor_end(MAIN);
    actor_work(MAIN, US);
    resume_and_end(MAIN, &job);
    assert_blame(cause_after_mark(), "Lock", ROLE_OWN, "main");
}

MACHINE_TEST(a_frame_that_computed_did_not_wait_for_a_fiber)
{
    start_hitch_with_job("/Physics");
    actor_work(MAIN, 60 * MS);
    resume_and_end(WORKER, &job);
    actor_end(MAIN);
    assert_blame(cause_after_mark(), "Physics", ROLE_OWN, "main");
}

MACHINE_TEST(a_fiber_that_always_sleeps_that_long_is_no_cause)
{
    start_game();
    for (int frame = 0; frame < 50; frame++) {
        if (frame % 5 == 0)
            suspend_in(WORKER, &ticker, "/Timer");
        frame_with_reads("/Wait for jobs", 1, 2 * MS);
        if (frame % 5 == 4)
            resume_and_end(WORKER, &ticker);
    }
    actor_begin(MAIN, "/Wait for jobs");
    suspend_in(WORKER, &ticker, "/Timer");
    actor_sleep(MAIN, 60 * MS);
    resume_and_end(WORKER, &ticker);
    actor_end(MAIN);
    assert_blame(cause_after_mark(), "Wait for jobs", ROLE_OWN, "main");
}

MACHINE_TEST(a_long_suspension_from_before_the_frame_is_no_cause)
{
    start_game();
    suspend_in(WORKER, &ticker, "/Download");
    usual_frames("/Wait for jobs", 1);
    actor_begin(MAIN, "/Wait for jobs");
    actor_sleep(MAIN, 60 * MS);
    resume_and_end(WORKER, &ticker);
    actor_end(MAIN);
    assert_blame(cause_after_mark(), "Wait for jobs", ROLE_OWN, "main");
}

MACHINE_TEST(a_script_that_yields_once_a_frame_only_suffers_a_hitch)
{
    start_game();
    for (int frame = 0; frame <= 50; frame++) {
        actor_begin(MAIN, "/Update");
        actor_sleep(MAIN, frame == 50 ? 150 * MS : MS);
        if (frame)
            resume_and_end(MAIN, &job);
        suspend_in(MAIN, &job, "NextFrame");
        actor_end(MAIN);
        actor_scope(MAIN, "/Render", 10 * MS);
        actor_mark(MAIN, 0);
    }
    assert_blame(only_slow_frame()->scopes.items, "Update", ROLE_OWN, "main");
}

MACHINE_TEST(a_fiber_that_resumed_well_before_an_unnamed_wait_ended_is_no_cause)
{
    start_hitch_with_job("/Autosave");
    actor_sleep(MAIN, 55 * MS);
    resume_and_end(WORKER, &job);
    actor_sleep(MAIN, 5 * MS);
    actor_end(MAIN);
    assert_blame(cause_after_mark(), "Autosave", ROLE_OWN, "main");
}

MACHINE_TEST(a_call_that_is_still_open_does_not_end_with_one_inside_it)
{
    start_game();
    suspend_in(WORKER, &job, "/Walk");
    for (int i = 0; i < 10; i++) {
        actor_sleep(MAIN, 30 * MS);
        actor_enter(WORKER, &job);
        actor_work(WORKER, US);
        suspend_in(WORKER, &job, "/Walk");
        actor_sleep(MAIN, MS);
        resume_and_end(WORKER, &job);
    }
    assert_near(machine_row(machine_publish(), "/Walk")->in->suspended_ms, 1, 1e-6);
}

MACHINE_TEST(a_request_that_joins_its_children_names_the_slow_one)
{
    actor_start(MAIN, "main");
    for (int round = 0; round < 40; round++) {
        actor_enter(MAIN, &parent);
        actor_begin_request(MAIN, "/Get");
        suspend_in(MAIN, &parent, "Join");
        suspend_in(MAIN, &job, "/Query");
        actor_sleep(MAIN, round == 39 ? 60 * MS : 2 * MS);
        resume_and_end(MAIN, &job);
        resume_and_end(MAIN, &parent);
        resume_and_end(MAIN, &parent);
    }
    assert_blame(only_slow_frame()->scopes.items, "Query", ROLE_SUSPENDED, "main");
}

MACHINE_TEST(a_jobs_rows_have_the_time_that_its_ended_calls_were_suspended)
{
    start_game();
    usual_frames("/Wait for jobs", 3);
    suspend_in(WORKER, &job, "/Animate");
    actor_sleep(MAIN, 500 * MS);
    suspend_in(WORKER, &job, "Read");
    const struct figures *figures = machine_publish();
    assert_near(machine_row(figures, "/Animate")->in->suspended_ms, 6, 1e-6);
    assert_near(machine_row(figures, "/Animate/Read")->in->suspended_ms, 2, 1e-6);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_scope_in_which_the_job_was_suspended_is_named),
        cmocka_unit_test(many_usual_suspensions_name_the_job_around_them),
        cmocka_unit_test(a_scope_that_only_hitches_have_never_becomes_usual),
        cmocka_unit_test(work_that_the_job_was_suspended_for_comes_first),
        cmocka_unit_test(a_fiber_that_resumes_after_the_wait_was_its_victim),
        cmocka_unit_test(a_frame_that_computed_did_not_wait_for_a_fiber),
        cmocka_unit_test(a_fiber_that_always_sleeps_that_long_is_no_cause),
        cmocka_unit_test(a_long_suspension_from_before_the_frame_is_no_cause),
        cmocka_unit_test(a_script_that_yields_once_a_frame_only_suffers_a_hitch),
        cmocka_unit_test(a_fiber_that_resumed_well_before_an_unnamed_wait_ended_is_no_cause),
        cmocka_unit_test(a_call_that_is_still_open_does_not_end_with_one_inside_it),
        cmocka_unit_test(a_request_that_joins_its_children_names_the_slow_one),
        cmocka_unit_test(a_jobs_rows_have_the_time_that_its_ended_calls_were_suspended),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

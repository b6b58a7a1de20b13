/* Suspended fibers and their requests: what the oracle does not check of them. */
#include "tests/library/requests.h"

static char fibers[10000];

MACHINE_TEST(a_request_keeps_its_tag_note_and_parts_when_its_fiber_moves)
{
    actor_start(0, "io-1");
    actor_start(1, "io-2");
    for (int round = 0; round < 40; round++) {
        for (int i = 0; i < 2; i++) {
            actor_enter(0, &fibers[i]);
            actor_begin_request(0, i ? "/Ping" : "/Get");
            actor_tag(0, "tenant", i ? "bob" : "acme");
            actor_note(0, i ? "ping" : "get");
            actor_scope(0, "Parse", round == 30 && !i ? 20 * MS : 10 * US);
            actor_begin_idle(0, "Database");
        }
        actor_enter(0, NULL);
        for (int i = 2; i--;) {
            actor_enter(1, &fibers[i]);
            actor_end(1);
            actor_scope(1, "Parse", 10 * US);
            actor_end(1);
        }
        actor_enter(1, NULL);
    }
    const struct summary_slow_frame *slow = only_slow_request();
    assert_string_equal(summary->tags.items[slow->tags.items[0]].value, "acme");
    assert_string_equal(slow->detail.notes.items[0], "get");
    assert_int_equal(slow->scopes.items->self_ns, 20010 * US);
    assert_int_equal(slow->scopes.items->count, 2);
    assert_int_equal(slow->length_ns, 20030 * US);
}

/* Twenty requests await a database, while another renders. */
static void serve_round(uint64_t render_ns)
{
    for (int i = 1; i <= 20; i++) {
        prof_fiber_enter(&fibers[i]);
        prof_begin_request(prof_lookup("/Get"));
        PROF_BEGIN("Query");
    }
    prof_fiber_leave();
    machine_sleep(5 * MS);
    {
        PROF_REQUEST("/Page");
        PROF_SCOPE("Render");
        machine_work(render_ns);
    }
    for (int i = 1; i <= 20; i++) {
        prof_fiber_enter(&fibers[i]);
        machine_work(10 * US);
        prof_unwind(0);
    }
    prof_fiber_leave();
}

MACHINE_TEST(the_requests_that_one_held_up_do_not_crowd_it_out)
{
    for (uint64_t round = 1; round <= 1000; round++)
        serve_round(round % 100 ? 100 * US : (200 + round / 100 % 3) * MS);
    summary = machine_publish()->summary;
    int culprits = 0;
    ARRAY_FOR_EACH (frame, &summary->slow_frames)
        culprits += strcmp(name_of(frame->request), "Page") == 0;
    assert_int_equal(summary->slow_frames.count, 32);
    assert_int_equal(culprits, 10);
}

static void hand_over(void *sleeps)
{
    actor_start(0, "loop");
    actor_start(1, "pool");
    for (int round = 0; round < 40; round++) {
        actor_enter(0, fibers);
        actor_begin_request(0, "/Get");
        actor_enter(0, NULL);
        actor_enter(1, fibers);
        (*(bool *)sleeps ? actor_sleep : actor_work)(1, round == 39 ? 100 * MS : MS);
        actor_enter(1, NULL);
        actor_scope(0, "/Timers", round == 39 && *(bool *)sleeps ? 25 * MS : 0);
        actor_enter(0, fibers);
        actor_end(0);
        actor_enter(0, NULL);
    }
    const struct summary_slow_frame *slow = only_slow_request();
    assert_near(slow->cpu_ns, *(bool *)sleeps ? 0 : 100 * MS, US);
    assert_int_equal(slow->reason, *(bool *)sleeps ? REASON_BLOCKED : REASON_UNKNOWN);
}

static void a_request_has_the_cpu_time_of_its_own_turns_on_any_thread(void **state)
{
    (void)state;
    machine_run_in_child(hand_over, &(bool){false});
    machine_run_in_child(hand_over, &(bool){true});
}

static void assert_no_losses(void)
{
    for (size_t kind = 0; kind < LOSS_COUNT; kind++)
        assert_int_equal(summary->losses[kind], 0);
}

MACHINE_TEST(ten_thousand_fibers_each_get_their_own_scopes_back)
{
    for (unsigned i = 0; i < COUNT_OF(fibers); i++) {
        prof_fiber_enter(&fibers[i]);
        for (unsigned depth = 0; depth < (i == 7 ? 300 : i % 5); depth++)
            PROF_BEGIN("/Deep");
    }
    for (unsigned i = 0; i < COUNT_OF(fibers); i++) {
        prof_fiber_enter(&fibers[i]);
        assert_int_equal(prof_depth(), i == 7 ? 300 : i % 5);
        prof_unwind(0);
    }
    const struct figures *figures = machine_publish();
    summary = figures->summary;
    assert_near(machine_row(figures, "/Deep")->in[SPAN_RUN].count, 20298, 0);
    assert_no_losses();
}

MACHINE_TEST(a_fiber_cannot_end_its_threads_scopes_but_they_end_it)
{
    {
        PROF_SCOPE("/Script");
        PROF_BEGIN("Call");
        prof_fiber_enter(fibers);
        PROF_END();
        prof_unwind(0);
        prof_fiber_leave();
        assert_int_equal(prof_depth(), 2);
        PROF_END();
        prof_fiber_enter(fibers);
    }
    PROF_BEGIN("Later");
    prof_fiber_leave();
    PROF_END();
    const struct figures *figures = machine_publish();
    assert_near(machine_row(figures, "/Later")->in[SPAN_RUN].count, 1, 0);
    assert_int_equal(figures->summary->losses[LOSS_UNBALANCED], 1);
}

MACHINE_TEST(destroying_a_suspended_coroutine_forgets_its_scopes)
{
    {
        prof_fiber_enter(fibers);
        PROF_REQUEST("/Get");
        PROF_SCOPE("Fetch");
        prof_fiber_leave();
    }
    prof_fiber_enter(fibers);
    assert_int_equal(prof_depth(), 0);
    summary = machine_publish()->summary;
    assert_int_equal(summary->losses[LOSS_UNBALANCED], 0);
    assert_int_equal(summary->losses[LOSS_CALLS], 2);
}

MACHINE_TEST(fibers_stay_paired_through_a_pause_from_the_start)
{
    setenv("PROF_ENABLE", "0", true);
    PROF_BEGIN("/Own");
    prof_fiber_enter(&fibers[0]);
    PROF_BEGIN("/Unseen");
    prof_fiber_enter(&fibers[1]);
    prof_enable(true);
    PROF_BEGIN("/Seen");
    prof_enable(false);
    prof_fiber_enter(&fibers[0]);
    PROF_END();
    prof_fiber_enter(&fibers[1]);
    prof_enable(true);
    machine_work(MS);
    PROF_END();
    prof_fiber_leave();
    PROF_END();
    const struct figures *figures = machine_publish();
    summary = figures->summary;
    assert_near(machine_row(figures, "/Seen")->in[SPAN_RUN].avg_ms, 1, 1e-9);
    assert_no_losses();
}

static void end_the_parents_and_serve(void *unused)
{
    (void)unused;
    prof_fiber_enter(fibers);
    PROF_END();
    prof_fiber_leave();
    for (int i = 0; i < 3; i++) {
        PROF_REQUEST("/Get");
        machine_work(MS);
    }
    summary = machine_publish()->summary;
    assert_int_equal(summary->threads.items->frames[SPAN_RUN].work.count, 3);
}

MACHINE_TEST(a_request_that_a_fork_child_resumes_does_not_hide_its_own)
{
    prof_fiber_enter(fibers);
    prof_begin_request(prof_lookup("/Get"));
    prof_fiber_leave();
    machine_run_in_child(end_the_parents_and_serve, NULL);
}

static void check_idle_request(bool suspended)
{
    for (int i = 0; i < 60; i++) {
        prof_fiber_enter(fibers);
        PROF_REQUEST("/Get");
        machine_work(100 * US);
        PROF_IDLE("Upstream");
        prof_fiber_enter(suspended ? NULL : fibers);
        machine_sleep(i == 30 ? 50 * MS : i == 40 ? 200 * MS : MS);
        prof_fiber_enter(fibers);
    }
    const struct summary_slow_frame *worst = only_slow_request();
    assert_int_equal(summary->slow_frame_count, 0);
    assert_int_equal(slow_frame_ns(worst), 200100 * US);
    assert_near(slow_frame_usual_ns(worst), 1100 * US, 100 * US);
    assert_string_equal(name_of(worst->scopes.items->path), "Upstream");
}

MACHINE_TEST(the_longest_request_is_kept_though_it_only_idled)
{
    check_idle_request(false);
}

MACHINE_TEST(the_longest_request_is_kept_though_it_was_suspended_in_an_idle_scope)
{
    check_idle_request(true);
}

enum {
    BATCH = 200
};

static char batch[BATCH];

static void end_batch(void *unused)
{
    (void)unused;
    for (int i = 0; i < BATCH; i++) {
        prof_fiber_enter(&batch[i]);
        machine_work(i == BATCH / 2 ? 100 * MS : US);
        prof_end();
        prof_fiber_leave();
        machine_sleep(MS);
    }
}

/* Each has waited longer than the one before, and so is the worst so far. */
MACHINE_TEST(a_batch_that_ends_on_another_thread_keeps_its_slow_request_and_its_rate)
{
    for (int i = 0; i < BATCH; i++) {
        prof_fiber_enter(&batch[i]);
        prof_begin_request(prof_lookup("/Get"));
        prof_fiber_leave();
    }
    machine_sleep(700 * MS);
    actor_start(0, "worker");
    actor_call(0, end_batch, NULL);
    const struct summary *all = machine_publish()->summary;
    assert_near(loop_figures(all, requests_loop(all), SPAN_RUN).per_second, BATCH, 1);
    bool kept = false;
    ARRAY_FOR_EACH (frame, &all->slow_frames)
        kept |= frame->work_ns == 100 * MS;
    assert_true(kept);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_request_keeps_its_tag_note_and_parts_when_its_fiber_moves),
        cmocka_unit_test(the_requests_that_one_held_up_do_not_crowd_it_out),
        cmocka_unit_test(a_request_has_the_cpu_time_of_its_own_turns_on_any_thread),
        cmocka_unit_test(ten_thousand_fibers_each_get_their_own_scopes_back),
        cmocka_unit_test(a_fiber_cannot_end_its_threads_scopes_but_they_end_it),
        cmocka_unit_test(destroying_a_suspended_coroutine_forgets_its_scopes),
        cmocka_unit_test(fibers_stay_paired_through_a_pause_from_the_start),
        cmocka_unit_test(a_request_that_a_fork_child_resumes_does_not_hide_its_own),
        cmocka_unit_test(the_longest_request_is_kept_though_it_only_idled),
        cmocka_unit_test(the_longest_request_is_kept_though_it_was_suspended_in_an_idle_scope),
        cmocka_unit_test(a_batch_that_ends_on_another_thread_keeps_its_slow_request_and_its_rate),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* Requests and fibers: what the oracle does not check of them. */
#include "protocol/report/findings.h"
#include "tests/library/actors.h"

static const struct summary *summary;

static const struct summary_slow_frame *only_slow_request(void)
{
    summary = machine_publish()->summary;
    assert_int_equal(summary->slow_frames.count, 1);
    assert_true(summary->threads.items[summary->slow_frames.items->thread].requests);
    return summary->slow_frames.items;
}

static const char *name_of(uint32_t path)
{
    return summary->paths.items[path].name;
}

static void serve(int actor, const char *name, uint64_t ns)
{
    actor_begin_request(actor, name);
    actor_scope(actor, "Parse", 100 * US);
    actor_scope(actor, "Query", ns);
    actor_end(actor);
}

MACHINE_TEST(a_request_is_judged_against_its_own_path_on_all_threads)
{
    for (int i = 0; i < 200; i++) {
        actor_start(0, "serve");
        serve(0, i % 8 ? "/Get" : "/Export", i % 8 == 0 ? 30 * MS : i == 151 ? 9 * MS : 400 * US);
        actor_quit(0);
    }
    summary = machine_publish()->summary;
    assert_int_equal(summary->slow_frame_count, 2); /* the first export had only others beside it */
    const struct summary_slow_frame *slow =
        &summary->slow_frames.items[summary->slow_frames.count - 1];
    assert_string_equal(name_of(slow->request), "Get");
    assert_int_equal(slow->usual_work_ns, 500 * US);
    assert_string_equal(name_of(slow->scopes.items->path), "Query");
    assert_near(slow->scopes.items->usual_ns, 400 * US, 10);
    assert_int_equal(slow->scopes.items->usual_count, 100);
}

static void start_turn(const char *wait)
{
    actor_mark(0, 0);
    actor_begin_idle(0, wait);
    actor_sleep(0, 10 * MS);
    actor_end(0);
}

static void assert_counted_and_listed(size_t count)
{
    summary = machine_publish()->summary;
    assert_int_equal(summary->slow_frame_count, count);
    struct text report = {0};
    findings_write_slow_frames(summary, &(struct text_report){0}, &report);
    for (const char *at = text_string(&report); (at = strstr(at, " of work")); at++)
        count--;
    assert_int_equal(count, 0);
    text_free(&report);
}

MACHINE_TEST(slow_requests_and_the_turn_around_them_are_told_once)
{
    actor_start(0, "server");
    for (int turn = 0; turn < 300; turn++) {
        start_turn("/epoll");
        serve(0, "/Get", turn == 100 || turn == 200 ? 80 * MS : 400 * US);
        serve(0, "/Get", turn == 100 ? 80 * MS : 400 * US);
        actor_scope(0, "/Save", turn == 101 || turn == 200 ? 90 * MS : 0);
    }
    assert_counted_and_listed(5);
    assert_int_equal(summary->slow_frames.count, 6);
}

MACHINE_TEST(a_games_frame_is_slow_in_its_own_right)
{
    actor_start(0, "game");
    for (int frame = 0; frame < 300; frame++) {
        start_turn("/Vsync");
        actor_scope(0, "/Draw", 2 * MS);
        if (frame % 10 == 0)
            serve(0, "/Asset", frame == 200 ? 80 * MS : 400 * US);
    }
    assert_counted_and_listed(2);
}

MACHINE_TEST(a_turn_counts_if_its_request_has_nothing_to_be_compared_with)
{
    actor_start(0, "server");
    for (int turn = 0; turn < 100; turn++) {
        start_turn("/epoll");
        if (turn == 50)
            serve(0, "/Only", 200 * MS);
    }
    assert_int_equal(machine_publish()->summary->slow_frame_count, 1);
}

MACHINE_TEST(a_rare_command_is_judged_against_all_others)
{
    actor_start(0, "serve");
    actor_mark(0, 0); /* and no frame ends until they have been examined */
    for (int i = 0; i < 100; i++)
        serve(0, i == 70 ? "/Flush" : "/Get", i == 50 ? 200 * MS : i == 70 ? 100 * MS : 100 * US);
    machine_publish();
    actor_mark(0, 0);
    summary = machine_publish()->summary;
    assert_int_equal(summary->slow_frames.count, 2);
    assert_string_equal(name_of(summary->slow_frames.items[1].request), "Flush");
    assert_int_equal(summary->threads.count, 2);
}

MACHINE_TEST(a_worker_that_is_always_slow_stays_so)
{
    actor_start(0, "worker-0");
    actor_start(1, "worker-1");
    for (int i = 1; i <= 1000; i++)
        serve(i % 50 == 0, "/Get", i % 50 ? MS : 300 * MS);
    summary = machine_publish()->summary;
    assert_int_equal(summary->slow_frame_count, 20);
    assert_string_equal(summary->threads.items[requests_loop(summary)].worst_member.name,
                        "worker-1");
}

/* Each of the threads begins one, and they end together. */
static void serve_side_by_side(int threads, uint64_t ns)
{
    for (int i = 0; i < threads; i++)
        actor_begin_request(i, "/Get");
    machine_sleep(ns);
    for (int i = 0; i < threads; i++)
        actor_end(i);
}

MACHINE_TEST(a_new_load_becomes_the_usual_though_a_few_requests_stay_quick)
{
    for (int i = 0; i < 10; i++)
        actor_start(i, "serve");
    for (int round = 0; round < 50; round++)
        serve_side_by_side(10, 2 * MS);
    for (int round = 0; round < 100; round++) {
        serve_side_by_side(10, 100 * MS);
        serve_side_by_side(2, 2 * MS);
    }
    assert_in_range(machine_publish()->summary->slow_frame_count, 290, 320);
}

MACHINE_TEST(a_brief_incident_hides_no_slow_request_after_it)
{
    actor_start(0, "serve");
    for (int i = 0; i < 200; i++)
        serve(0, "/Get", i >= 100 && i < 112 ? 20 * MS : i == 150 ? 16 * MS : MS);
    assert_int_equal(machine_publish()->summary->slow_frame_count, 13);
}

MACHINE_TEST(the_quick_requests_that_end_first_are_not_the_usual)
{
    for (int i = 0; i < 10; i++)
        actor_start(i, "serve");
    for (int round = 0; round < 40; round++) {
        serve_side_by_side(2, 2 * MS);
        serve_side_by_side(10, 100 * MS);
    }
    assert_in_range(machine_publish()->summary->slow_frame_count, 0, 3);
}

MACHINE_TEST(slow_requests_that_are_too_many_to_keep_are_no_part_of_the_usual)
{
    actor_start(0, "serve");
    for (int i = 0; i < 500; i++)
        serve(0, "/Get", 400 * US);
    machine_publisher_is_late = true;
    for (int i = 0; i < 100; i++) {
        serve(0, "/Get", 200 * MS);
        for (int quick = 0; quick < 20; quick++)
            serve(0, "/Get", 400 * US);
    }
    summary = machine_publish()->summary;
    assert_int_equal(summary->slow_frame_count, 100);
    ARRAY_FOR_EACH (slow, &summary->slow_frames)
        assert_near(slow->scopes.items->usual_ns, 400 * US, 60 * US);
}

MACHINE_TEST(requests_that_idle_for_long_count_in_the_usual_of_their_scope)
{
    actor_start(0, "serve");
    for (int i = 0; i <= 100; i++) {
        actor_begin_request(0, "/Get");
        actor_work(0, i < 100 ? 2 * MS : 40 * MS);
        actor_begin_idle(0, "Read");
        actor_sleep(0, i % 5 < 2 && i < 100 ? 15 * MS : 0);
        actor_end(0);
        actor_end(0);
    }
    summary = machine_publish()->summary;
    const struct summary_slow_frame *slow =
        &summary->slow_frames.items[summary->slow_frames.count - 1];
    assert_near(slow->scopes.items->usual_ns, 2 * MS, 50 * US);
}

MACHINE_TEST(a_tag_holds_for_its_request_whatever_others_set)
{
    static const char *const tenants[] = {"acme", "bob", "carol"};
    for (int i = 0; i < 3; i++)
        actor_start(i, "pool");
    for (int round = 0; round < 40; round++) {
        actor_tag(0, "tenant", tenants[0]); /* just before its request */
        actor_tag(1, "tenant", tenants[1]);
        actor_begin_request(0, "/Get");
        actor_begin(0, "Query");
        serve(1, "/Get", 100 * US);
        actor_begin_request(2, "/Get");
        actor_tag(2, "tenant", tenants[2]);
        actor_tag(2, "tenant", NULL);
        actor_end(2);
        actor_note(0, round == 30 ? "SELECT *" : "SELECT 1");
        actor_work(0, round == 30 ? 50 * MS : 100 * US);
        actor_end(0);
        actor_end(0);
    }
    const struct summary_slow_frame *slow = only_slow_request();
    assert_string_equal(summary->tags.items[slow->tags.items[0]].value, "acme");
    assert_int_equal(slow->detail.notes.count, 1);
    assert_string_equal(slow->detail.notes.items[0], "SELECT *");
    assert_int_equal(summary->situations.count, 3);
    ARRAY_FOR_EACH (situation, &summary->situations)
        assert_int_equal(situation->frames, 40);
    assert_string_equal(name_of(summary->situations.items->scopes.items->path), "Query");
}

MACHINE_TEST(a_tag_holds_for_its_frame_too)
{
    for (int i = 0; i < 2; i++) {
        actor_start(i, "pool");
        actor_mark(i, 0);
    }
    for (int round = 0; round < 10; round++) {
        actor_tag(0, "tenant", "acme");
        actor_tag(1, "tenant", "bob");
        machine_work(US);
        actor_mark(0, 0);
        actor_mark(1, 0);
    }
    summary = machine_publish()->summary;
    assert_int_equal(summary->situations.count, 2);
    assert_int_equal(summary->situations.items->frames, 10);
}

MACHINE_TEST(a_long_note_is_cut_between_characters)
{
    for (int i = 0; i < 20; i++) {
        PROF_REQUEST("/Get");
        prof_note("%251s\xc3\xa9\xc3\xa9\xc3\xa9 and more", "");
        prof_note("bad \xff");
        machine_work(i == 15 ? 9 * MS : US);
    }
    const struct summary_detail *detail = &only_slow_request()->detail;
    assert_string_equal(detail->notes.items[0] + 251, "\xe2\x80\xa6");
    assert_string_equal(detail->notes.items[1], "bad \xef\xbf\xbd");
}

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

MACHINE_TEST(a_request_that_is_suspended_far_too_long_is_slow_and_stalls_nothing)
{
    for (int round = 0; round < 40; round++) {
        prof_fiber_enter(fibers);
        PROF_REQUEST("/Get");
        PROF_SCOPE("Fetch");
        prof_fiber_leave();
        machine_sleep(round == 30 ? 5000 * MS : MS);
        assert_false(summary_stalled(machine_publish()->summary));
        prof_fiber_enter(fibers);
        machine_work(10 * US);
    }
    const struct summary_slow_frame *slow = only_slow_request();
    assert_int_equal(slow->work_ns, 10 * US);
    assert_int_equal(slow_frame_ns(slow), 5000010 * US);
    assert_string_equal(name_of(slow->scopes.items->path), "Fetch");
    assert_int_equal(slow->scopes.items->usual_ns, MS);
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

/* Each turn of an event loop has a request that sets the tag, and one that does not. */
static void tag_every_other_request(uint64_t gap_ns)
{
    prof_frame();
    for (int turn = 0; turn < 200; turn++) {
        for (int tagged = 2; tagged--;) {
            PROF_REQUEST("/Get");
            if (tagged)
                prof_tag("tenant", turn % 2 ? "bob" : "acme");
            machine_work(US);
        }
        PROF_BEGIN_IDLE("/Poll");
        machine_sleep(gap_ns);
        PROF_END();
        prof_frame();
    }
    summary = machine_publish()->summary;
}

MACHINE_TEST(a_tag_that_requests_keep_changing_is_theirs_alone)
{
    tag_every_other_request(MS);
    assert_int_equal(summary->situations.count, 2);
    ARRAY_FOR_EACH (situation, &summary->situations) {
        assert_int_equal(situation->thread, requests_loop(summary));
        assert_near(situation->frames, 100, 2);
    }

    prof_tag("tenant", "nobody");
    for (int i = 0; i < 10; i++)
        prof_frame();
    summary = machine_publish()->summary;
    bool has_all = false;
    ARRAY_FOR_EACH (situation, &summary->situations)
        has_all |= situation->frames == 10;
    assert_true(has_all);
}

MACHINE_TEST(a_tag_that_requests_seldom_change_holds_for_all)
{
    tag_every_other_request(1000 * MS);
    assert_int_equal(summary->situations.count, 4);
    ARRAY_FOR_EACH (situation, &summary->situations)
        assert_int_equal(situation->frames,
                         situation->thread == requests_loop(summary) ? 200 : 100);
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
        cmocka_unit_test(a_request_is_judged_against_its_own_path_on_all_threads),
        cmocka_unit_test(slow_requests_and_the_turn_around_them_are_told_once),
        cmocka_unit_test(a_games_frame_is_slow_in_its_own_right),
        cmocka_unit_test(a_turn_counts_if_its_request_has_nothing_to_be_compared_with),
        cmocka_unit_test(a_rare_command_is_judged_against_all_others),
        cmocka_unit_test(a_worker_that_is_always_slow_stays_so),
        cmocka_unit_test(a_new_load_becomes_the_usual_though_a_few_requests_stay_quick),
        cmocka_unit_test(a_brief_incident_hides_no_slow_request_after_it),
        cmocka_unit_test(the_quick_requests_that_end_first_are_not_the_usual),
        cmocka_unit_test(slow_requests_that_are_too_many_to_keep_are_no_part_of_the_usual),
        cmocka_unit_test(requests_that_idle_for_long_count_in_the_usual_of_their_scope),
        cmocka_unit_test(a_tag_holds_for_its_request_whatever_others_set),
        cmocka_unit_test(a_tag_holds_for_its_frame_too),
        cmocka_unit_test(a_long_note_is_cut_between_characters),
        cmocka_unit_test(a_request_keeps_its_tag_note_and_parts_when_its_fiber_moves),
        cmocka_unit_test(a_request_that_is_suspended_far_too_long_is_slow_and_stalls_nothing),
        cmocka_unit_test(ten_thousand_fibers_each_get_their_own_scopes_back),
        cmocka_unit_test(a_fiber_cannot_end_its_threads_scopes_but_they_end_it),
        cmocka_unit_test(destroying_a_suspended_coroutine_forgets_its_scopes),
        cmocka_unit_test(fibers_stay_paired_through_a_pause_from_the_start),
        cmocka_unit_test(a_request_that_a_fork_child_resumes_does_not_hide_its_own),
        cmocka_unit_test(a_tag_that_requests_keep_changing_is_theirs_alone),
        cmocka_unit_test(a_tag_that_requests_seldom_change_holds_for_all),
        cmocka_unit_test(the_longest_request_is_kept_though_it_only_idled),
        cmocka_unit_test(the_longest_request_is_kept_though_it_was_suspended_in_an_idle_scope),
        cmocka_unit_test(a_batch_that_ends_on_another_thread_keeps_its_slow_request_and_its_rate),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

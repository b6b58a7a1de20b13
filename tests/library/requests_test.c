/* Requests: what the oracle does not check of them. */
#include "protocol/report/findings.h"
#include "tests/library/requests.h"

static void serve_in_child(void *parse_ns)
{
    {
        PROF_REQUEST("/GET");
        prof_note("cold");
        PROF_BEGIN("Parse");
        machine_work(*(uint64_t *)parse_ns);
        PROF_END();
        PROF_SCOPE("Query");
        machine_sleep(20 * MS);
    }
    if (*(uint64_t *)parse_ns != 100 * MS) {
        assert_int_equal(machine_publish()->summary->slow_frames.count, 0);
        return;
    }
    const struct summary_slow_frame *slow = only_slow_request();
    assert_near(slow->usual_work_ns, 21 * MS, 10 * US);
    assert_string_equal(slow->detail.notes.items[0], "cold");
    assert_string_equal(name_of(slow->scopes.items->path), "Parse");
    assert_near(slow->scopes.items->usual_ns, MS, US);
    assert_near(blame_counts(slow->scopes.items).usual_calls, 1, 0);
    assert_true(isnan(loop_figures(summary, requests_loop(summary), SPAN_RUN).per_second));
}

MACHINE_TEST(a_child_that_has_one_request_judges_it_by_its_siblings)
{
    PROF_SCOPE("/Accept");
    for (int i = 0; i <= 10; i++)
        machine_run_in_child(serve_in_child, &(uint64_t){!i ? 900 * MS : i < 10 ? MS : 100 * MS});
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

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_child_that_has_one_request_judges_it_by_its_siblings),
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
        cmocka_unit_test(a_tag_that_requests_keep_changing_is_theirs_alone),
        cmocka_unit_test(a_tag_that_requests_seldom_change_holds_for_all),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* Where requests are suspended: in rows, in a server's health, and as a slow one's cause. */
#include "protocol/kinds.h"
#include "tests/library/requests.h"

static char fibers[64];

static void await(const char *name, uint64_t ns)
{
    prof_begin(prof_lookup(name));
    prof_fiber_leave();
    machine_sleep(ns);
    prof_fiber_enter(fibers);
    prof_end();
}

static void get(int count, uint64_t cache_ns, uint64_t query_ns)
{
    while (count--) {
        prof_fiber_enter(fibers);
        prof_begin_request(prof_lookup("/Get"));
        await("Cache", cache_ns);
        await("Query", query_ns);
        machine_work(100 * US);
        prof_end();
        prof_fiber_leave();
    }
}

MACHINE_TEST(rows_say_where_requests_are_suspended)
{
    get(100, MS, 20 * MS);
    const struct figures *figures = machine_publish();
    assert_near(machine_row(figures, "/Get/Cache")->in->suspended_ms, 1, 1e-6);
    assert_near(machine_row(figures, "/Get/Query")->in->suspended_ms, 20, 1e-6);
    assert_near(machine_row(figures, "/Get")->in->suspended_ms, 21, 1e-6);
    assert_near(machine_row(figures, "/Get")->in->avg_ms, 0.1, 1e-6);

    get(1, 25 * MS, 26 * MS);
    const struct summary_blame *cause = only_slow_request()->scopes.items;
    assert_string_equal(name_of(cause->path), "Cache");
    assert_near(cause->usual_ns, MS, 10 * US);
}

static struct slowdown slowdown_now(void)
{
    summary = machine_publish()->summary;
    struct slowdown slowdown = loop_slowdown(summary, requests_loop(summary));
    assert_int_equal(loop_health(summary, requests_loop(summary)),
                     slowdown.kind ? LOOP_SLOWED : LOOP_HEALTHY);
    return slowdown;
}

MACHINE_TEST(a_slower_backend_slows_the_requests_that_await_it)
{
    get(500, MS, 5 * MS);
    assert_int_equal(slowdown_now().kind, NOT_SLOWED);
    get(20, MS, 5 * MS);
    get(1, MS, 1000 * MS);
    assert_int_equal(slowdown_now().kind, NOT_SLOWED);
    prof_fiber_enter(&fibers[1]);
    prof_begin_request(prof_lookup("/Poll"));
    PROF_BEGIN_IDLE("Event");
    get(5, MS, 100 * MS);
    machine_sleep(100 * MS);
    prof_fiber_enter(&fibers[1]);
    prof_unwind(0);
    prof_fiber_leave();
    struct slowdown slowdown = slowdown_now();
    assert_int_equal(slowdown.kind, SLOWED_SUSPENDED);
    assert_string_equal(name_of(slowdown.path), "Query");
    assert_near(slowdown.ns, 100 * MS, US);
}

static uint64_t count_waiting(void)
{
    uint64_t count = 0;
    ARRAY_FOR_EACH (context, &summary->contexts)
        count += context->waiting.count;
    return count;
}

static uint64_t request_token;

static void suspend_in_query(void *fiber)
{
    prof_fiber_enter(fiber);
    request_token = prof_block_request(prof_lookup("/Get"));
    PROF_BEGIN("Query");
    prof_fiber_leave();
}

MACHINE_TEST(a_stream_that_is_still_open_adds_nothing_to_those_that_have_ended)
{
    for (int chunks = 10; chunks <= 100; chunks += 90) {
        prof_fiber_enter(fibers);
        prof_unwind(0);
        prof_begin_request(prof_lookup("/Download"));
        PROF_BEGIN("Body");
        for (int i = 0; i < chunks; i++)
            await("Next", 4 * MS);
    }
    prof_fiber_leave();
    const struct figures *figures = machine_publish();
    assert_near(machine_row(figures, "/Download")->in->suspended_ms, 40, 1e-6);
    assert_near(machine_row(figures, "/Download/Body/Next")->in->suspended_ms, 4, 1e-6);
    assert_near(machine_row(figures, "/Download/Body")->in->suspended_ms, 40, 1e-6);

    struct request_kinds kinds = {0};
    request_kinds_find(&kinds, figures->summary);
    uint32_t most = request_kinds_most_suspended(&kinds, SPAN_RUN);
    assert_near(request_kinds_suspended_ns(&kinds, most, SPAN_RUN), 40 * MS, US);
    request_kinds_free(&kinds);
}

MACHINE_TEST(requests_that_never_come_back_are_stuck_and_no_stall)
{
    get(100, MS, 5 * MS);
    actor_start(0, "io");
    for (int i = 1; i <= 50; i++)
        actor_call(0, suspend_in_query, &fibers[i]);
    actor_quit(0);
    machine_sleep(1000 * MS);
    assert_int_equal(slowdown_now().kind, NOT_SLOWED);
    assert_int_equal(count_waiting(), 50);

    machine_sleep(9000 * MS);
    struct slowdown slowdown = slowdown_now();
    assert_int_equal(slowdown.kind, SLOWED_STUCK);
    assert_int_equal(slowdown.count, 50);
    assert_near(slowdown.ns, 10000 * MS, MS);
    assert_string_equal(name_of(slowdown.path), "Query");
    assert_false(summary_stalled(summary));

    /* One is destroyed from outside, and the others end on another thread. */
    prof_block_end(request_token);
    for (int i = 2; i < 50; i++) {
        prof_fiber_enter(&fibers[i]);
        prof_unwind(0);
    }
    prof_fiber_leave();
    assert_int_not_equal(slowdown_now().kind, SLOWED_STUCK);
    assert_int_equal(count_waiting(), 1);
}

MACHINE_TEST(streams_that_resume_now_and_then_are_not_stuck)
{
    get(100, MS, 5 * MS);
    for (int i = 1; i <= 12; i++) {
        suspend_in_query(&fibers[i]);
        machine_sleep(500 * MS);
    }
    for (int i = 1; i <= 12; i++) {
        prof_fiber_enter(&fibers[i]);
        prof_fiber_leave();
        machine_sleep(500 * MS);
        assert_int_not_equal(slowdown_now().kind, SLOWED_STUCK);
    }
}

MACHINE_TEST(a_recursion_has_none_of_the_time_suspended_at_its_end)
{
    prof_fiber_enter(fibers);
    prof_begin_request(prof_lookup("/Query"));
    for (int depth = 0; depth < 4; depth++)
        prof_begin(prof_lookup("/Resolve"));
    await("Fetch", 4 * MS);
    prof_unwind(0);
    prof_fiber_leave();
    struct request_kinds kinds = {0};
    summary = machine_publish()->summary;
    request_kinds_find(&kinds, summary);
    uint32_t most = request_kinds_most_suspended(&kinds, SPAN_RUN);
    assert_string_equal(name_of(summary->contexts.items[most].path), "Fetch");
    assert_near(request_kinds_suspended_ns(&kinds, most, SPAN_RUN), 4 * MS, US);
    request_kinds_free(&kinds);
}

MACHINE_TEST(a_request_that_resumes_under_another_path_no_longer_waits)
{
    for (int i = 0; i < 10; i++) {
        prof_fiber_enter(fibers);
        prof_begin_request(prof_lookup("Get"));
        prof_fiber_leave();
        machine_sleep(MS);
        PROF_SCOPE("Timers");
        prof_fiber_enter(fibers);
        prof_end();
        prof_fiber_leave();
    }
    machine_sleep(10000 * MS);
    assert_int_equal(slowdown_now().kind, NOT_SLOWED);
    assert_int_equal(count_waiting(), 0);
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

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rows_say_where_requests_are_suspended),
        cmocka_unit_test(a_slower_backend_slows_the_requests_that_await_it),
        cmocka_unit_test(a_stream_that_is_still_open_adds_nothing_to_those_that_have_ended),
        cmocka_unit_test(requests_that_never_come_back_are_stuck_and_no_stall),
        cmocka_unit_test(streams_that_resume_now_and_then_are_not_stuck),
        cmocka_unit_test(a_recursion_has_none_of_the_time_suspended_at_its_end),
        cmocka_unit_test(a_request_that_resumes_under_another_path_no_longer_waits),
        cmocka_unit_test(a_request_that_is_suspended_far_too_long_is_slow_and_stalls_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* The gate on requests that are suspended: a slower backend fails it, and a longer queue does not.
 */
#include "tests/unit/comparison_rig.h"

/* Of a window of 500 ms, and then of each request. */
static struct async_side {
    uint64_t pages, turns, reports;
    double work_ms, query_ms;
    const char *other; /* a chain in which it is also suspended, for 50 ms */
    double lost_ms;    /* by one preempted request in each window */
} async[2];

static const struct async_side usual = {100, 100, .work_ms = 1, .query_ms = 5};

static void serve(struct fake_program *server, const struct async_side *side, const char *kind,
                  const char *query, uint64_t count, double query_ms)
{
    double other_ms = side->other ? 50 : 0, suspended_ms = query_ms + other_ms;
    leaf(server, "main", kind, count, side->work_ms);
    leaf(server, "main", query, count, 0.001);
    fake_suspended(server, "main", query, (double)count * query_ms);
    if (side->other) {
        leaf(server, "main", side->other, count, 0.001);
        fake_suspended(server, "main", side->other, (double)count * other_ms);
    }
    fake_requests(server, count, side->work_ms + suspended_ms, side->work_ms);
}

static void play_async(struct fake_program *server, bool after, int window)
{
    (void)window;
    const struct async_side *side = &async[after];
    serve(server, side, "/Page!", "/Page!>/Query", side->pages, side->query_ms);
    if (side->reports)
        serve(server, side, "/Report!", "/Report!>/Query", side->reports, 20 * side->query_ms);
    leaf(server, "main", "/Read", side->turns, 0.001);
    struct summary *summary = fake_summary(server);
    if (side->lost_ms > 0)
        *or_die(array_push(&summary->slow_frames)) =
            (struct summary_slow_frame){.id = ++summary->slow_frame_count,
                                        .thread = fake_thread(server, "requests"),
                                        .work_ns = (uint64_t)(1e6 * side->lost_ms),
                                        .reason = REASON_NO_CORE};
}

static bool async_fails(struct async_side before, struct async_side after)
{
    async[0] = before;
    async[1] = after;
    compare(play_async);
    return fails();
}

static bool row_fails(const char *path)
{
    return compared_scope_check(programs.items, find(path), 10) == CHECK_FAILS;
}

static void a_slower_backend_fails(void **state)
{
    (void)state;
    assert_false(async_fails(usual, usual));
    for (uint64_t pages = 50; pages <= 100; pages += 50) {
        assert_true(
            async_fails(usual, (struct async_side){pages, pages, .work_ms = 1, .query_ms = 50}));
        assert_true(row_fails("(latency)") && row_fails("(latency) in /Query"));
        assert_near(find("(latency)")->change.after_ms, 51, 1e-6);
        assert_near(find("(latency) in /Query")->change.after_ms, 50, 1e-6);
    }
}

static void so_does_a_new_one_unless_it_is_idle(void **state)
{
    (void)state;
    struct async_side after = usual;
    after.other = "/Page!>/Page/Fetch";
    assert_true(async_fails(usual, after));
    assert_string_equal(verdict("(latency) in /Page/Fetch"), "new");
    after.other = "/Page!>/Page/Client~";
    assert_false(async_fails(usual, after));
    assert_string_equal(verdict("(latency)"), "slower");
}

static void a_heavier_load_may_queue(void **state)
{
    (void)state;
    assert_false(async_fails(usual, (struct async_side){120, 120, .work_ms = 1, .query_ms = 50}));
    assert_string_equal(verdict("(latency) in /Query"), "slower");
    assert_non_null(compared_scope_excuse(programs.items, find("(latency) in /Query"), 10));
    assert_false(async_fails(usual, (struct async_side){100, 10, .work_ms = 1, .query_ms = 50}));
    assert_false(async_fails((struct async_side){100, 100, .work_ms = 4.5, .query_ms = 5},
                             (struct async_side){100, 100, .work_ms = 4.5, .query_ms = 50}));
    async_fails(usual, (struct async_side){100, 100, .work_ms = 2, .query_ms = 50});
    assert_false(row_fails("(latency) in /Query"));
}

static void another_mix_of_requests_passes(void **state)
{
    (void)state;
    assert_false(async_fails((struct async_side){90, 100, 10, .work_ms = 1, .query_ms = 5},
                             (struct async_side){50, 100, 50, .work_ms = 1, .query_ms = 5}));
    assert_string_equal(verdict("(latency) in /Query"), "load");
}

static void a_busy_machine_resumes_requests_late(void **state)
{
    (void)state;
    struct async_side after = {100, 100, .work_ms = 1, .query_ms = 8};
    assert_true(async_fails(usual, after));
    after.lost_ms = 10;
    assert_false(async_fails(usual, after));
    after.query_ms = 50;
    assert_true(async_fails(usual, after));
}

static void brief_suspensions_are_not_judged(void **state)
{
    (void)state;
    assert_false(async_fails((struct async_side){100, 100, .work_ms = 1, .query_ms = 0.02},
                             (struct async_side){100, 100, .work_ms = 1, .query_ms = 0.08}));
    assert_string_equal(verdict("(latency)"), "absent");
}

int main(void)
{
#define TEST(name) cmocka_unit_test_teardown(name, tear_down)
    const struct CMUnitTest tests[] = {
        TEST(a_slower_backend_fails),
        TEST(so_does_a_new_one_unless_it_is_idle),
        TEST(a_heavier_load_may_queue),
        TEST(another_mix_of_requests_passes),
        TEST(a_busy_machine_resumes_requests_late),
        TEST(brief_suspensions_are_not_judged),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

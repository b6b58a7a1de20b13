/* The gate on servers: what the machine or the client does must pass, and slower code must not. */
#include "tests/unit/comparison_rig.h"

static enum off_cpu_reason request_reason;

/* On the second side, one request in each window takes as long as all the others. */
static void play_slow_requests(struct fake_program *server, bool after, int window)
{
    (void)window;
    leaf(server, "main", "/GET!", 1000, 0.01);
    fake_requests(server, 1000, 0.01, 0.01);
    if (!after)
        return;
    leaf(server, "main", "/GET!", 1, 10);
    fake_requests(server, 1, 10, 10);
    struct summary *summary = fake_summary(server);
    *or_die(array_push(&summary->slow_frames)) =
        (struct summary_slow_frame){.id = ++summary->slow_frame_count,
                                    .thread = fake_thread(server, "requests"),
                                    .work_ns = 10000000,
                                    .usual_work_ns = 10000,
                                    .reason = request_reason};
}

static void preempted_requests_fail_no_gate(void **state)
{
    (void)state;
    request_reason = REASON_NO_CORE;
    compare(play_slow_requests);
    assert_false(fails());
    request_reason = REASON_BLOCKED;
    compare(play_slow_requests);
    assert_true(fails());
}

/* A pool of threads with no frames, in the proportions of memcached. */
static struct pool_side {
    double get_ns, stats_ns, write_ns;
    uint64_t depth; /* of the client's pipeline */
} pool[2];

static const struct pool_side usual = {140, 60000, 4000, 32};

static void serve(struct fake_program *server, const char *chain, uint64_t count, double ns)
{
    leaf(server, "worker-*", chain, count, ns / 1e6);
    fake_requests(server, count, ns / 1e6, ns / 1e6);
}

/* Now and then a request is preempted, for less than makes it slow. */
static void play_pool(struct fake_program *server, bool after, int window)
{
    const struct pool_side *side = &pool[after];
    serve(server, "/get!", 6400, side->get_ns);
    if (window % 4 == 1)
        serve(server, "/get!", 1, 2e6);
    if (window == 0)
        serve(server, "/stats!", 1, side->stats_ns);
    leaf(server, "worker-*", "/write", 6400 / side->depth, side->write_ns / 1e6);
}

static bool pool_fails(struct pool_side after)
{
    pool[0] = usual;
    pool[1] = after;
    compare(play_pool);
    return fails();
}

static void colder_caches_pass_and_more_work_fails(void **state)
{
    (void)state;
    assert_false(pool_fails((struct pool_side){230, 60000, 5100, 32}));
    assert_string_equal(verdict("/get"), "noise");
    assert_true(pool_fails((struct pool_side){300, 60000, 4000, 32}));
    assert_string_equal(verdict("/get"), "slower");
    assert_true(pool_fails((struct pool_side){140, 60000, 6000, 32}));
}

static void one_call_fails_only_if_it_is_far_slower(void **state)
{
    (void)state;
    assert_false(pool_fails((struct pool_side){140, 150000, 4000, 32}));
    assert_string_equal(verdict("/stats"), "noise");
    assert_false(pool_fails((struct pool_side){140, 3e6, 4000, 32}));
    assert_true(pool_fails((struct pool_side){140, 3e7, 4000, 32}));
}

static void a_client_that_stops_pipelining_passes(void **state)
{
    (void)state;
    assert_false(pool_fails((struct pool_side){210, 60000, 4000, 1}));
    assert_string_equal(verdict("/write"), "load");
    assert_true(pool_fails((struct pool_side){210, 60000, 8000, 1}));
    assert_false(pool_fails((struct pool_side){300, 60000, 4000, 1}));
    assert_true(pool_fails((struct pool_side){500, 60000, 4000, 1}));
}

static void a_client_that_starts_pipelining_hides_no_slower_code(void **state)
{
    (void)state;
    pool[0] = (struct pool_side){230, 60000, 4000, 1};
    pool[1] = (struct pool_side){330, 60000, 4000, 32};
    compare(play_pool);
    assert_true(fails());
}

/* Without its pipeline, each request wakes a thread whose caches others have emptied. */
static void play_cold_requests(struct fake_program *server, bool after, int window)
{
    (void)window;
    serve(server, "/get!", 400, after ? 220 : 160);
    serve(server, "/get!", 6000, after ? 3000 : 400);
    leaf(server, "worker-*", "/write", after ? 6400 : 200, 0.004);
}

static void waking_for_each_request_is_load(void **state)
{
    (void)state;
    compare(play_cold_requests);
    assert_string_equal(verdict("/get"), "load");
    assert_false(fails());
}

static uint64_t requests_after;

/* The mean is as noisy as a lock makes it. */
static void play_quieter_client(struct fake_program *server, bool after, int window)
{
    uint64_t count = after ? requests_after : 1000;
    serve(server, "/get!", count, after ? 24000 : 13000);
    serve(server, "/get!", 1, window % 4 == 1 ? 1e5 * (double)count : 30000);
}

static void the_fastest_call_of_far_fewer_proves_nothing(void **state)
{
    (void)state;
    requests_after = 1000;
    compare(play_quieter_client);
    assert_true(fails());
    requests_after = 200;
    compare(play_quieter_client);
    assert_false(fails());
}

static struct growth {
    double ms, fastest; /* of a call before; and the factor of its fastest after */
    double usual[3];    /* the factor of each kind's other calls */
} growth;

static void play_growth(struct fake_program *server, bool after, int window)
{
    (void)window;
    static const char *const kinds[] = {"/get!", "/set!", "/del!"};
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        serve(server, kinds[i], 1, 1e6 * growth.ms * (after ? growth.fastest : 1));
        serve(server, kinds[i], 99, 1e6 * growth.ms * (after ? growth.usual[i] : 1));
    }
}

static bool growth_fails(struct growth wanted)
{
    growth = wanted;
    compare(play_growth);
    return fails();
}

static void a_machine_that_slows_everything_passes(void **state)
{
    (void)state;
    assert_false(growth_fails((struct growth){0.01, 1, {1.9, 1.8, 1.7}}));
    assert_true(growth_fails((struct growth){0.01, 1, {1.9, 1, 1}}));
    assert_true(growth_fails((struct growth){1, 1.3, {1.3, 1.3, 1.3}}));
}

static struct crowd {
    uint64_t requests;      /* in a window */
    double read_ms, lag_ms; /* of one of them; the second is its threads' wait for a core */
} crowd[2];

/* The first call of a window finds a core at once. */
static void play_crowd(struct fake_program *server, bool after, int window)
{
    (void)window;
    const struct crowd *side = &crowd[after];
    serve(server, "/read!", 1, 1e6 * side->read_ms);
    serve(server, "/read!", side->requests - 1, 1e6 * (side->read_ms + side->lag_ms));
    fake_summary(server)->core_wait_ns += (uint64_t)(1e6 * side->lag_ms * (double)side->requests);
}

static bool crowd_fails(struct crowd after)
{
    crowd[0] = (struct crowd){150, 1, 0.2};
    crowd[1] = after;
    compare(play_crowd);
    return fails();
}

static void a_saturated_machine_passes_and_hides_no_slower_code(void **state)
{
    (void)state;
    assert_false(crowd_fails((struct crowd){750, 1, 0.9}));
    assert_string_equal(verdict("/read"), "slower");
    assert_true(crowd_fails((struct crowd){750, 1.5, 0.9}));
}

int main(void)
{
#define TEST(name) cmocka_unit_test_teardown(name, tear_down)
    const struct CMUnitTest tests[] = {
        TEST(preempted_requests_fail_no_gate),
        TEST(colder_caches_pass_and_more_work_fails),
        TEST(a_machine_that_slows_everything_passes),
        TEST(one_call_fails_only_if_it_is_far_slower),
        TEST(a_client_that_stops_pipelining_passes),
        TEST(a_client_that_starts_pipelining_hides_no_slower_code),
        TEST(the_fastest_call_of_far_fewer_proves_nothing),
        TEST(waking_for_each_request_is_load),
        TEST(a_saturated_machine_passes_and_hides_no_slower_code),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

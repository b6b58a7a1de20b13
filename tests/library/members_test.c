/* When one thread of a pool is slow, and when it has only had bad luck. */
#include "tests/library/actors.h"
#include "tests/support/random.h"

enum {
    POOL = 8,
    WINDOW_REQUESTS = 16, /* so few that one thread's may all be costly */
};

static uint64_t seed = 1;
static const struct summary *summary;

static void start_pool(void)
{
    for (int i = 0; i < POOL; i++) {
        char name[24];
        snprintf(name, sizeof name, "worker-%d", i);
        actor_start(i, name);
    }
}

static void serve(int on, uint64_t ns)
{
    actor_begin_request(on, "/Get");
    actor_work(on, ns);
    actor_end(on);
}

static enum loop_health publish(void)
{
    summary = machine_publish()->summary;
    return loop_health(summary, requests_loop(summary));
}

/* Requests take 1 ms, but some 50. All take `times` as long on the first `sick` threads. */
static enum loop_health run_window(unsigned costly_percent, int sick, uint64_t times)
{
    for (int i = 0; i < WINDOW_REQUESTS; i++) {
        uint64_t ns = random_below(&seed, 100) < costly_percent ? 50 * MS : MS;
        serve(i % POOL, i % POOL < sick ? times * ns : ns);
    }
    return publish();
}

static void run_healthy(int windows, unsigned costly_percent)
{
    while (windows--)
        assert_int_equal(run_window(costly_percent, 0, 1), LOOP_HEALTHY);
}

MACHINE_TEST(costly_requests_that_fall_at_random_make_no_thread_slow)
{
    start_pool();
    run_healthy(300, 5);
}

MACHINE_TEST(two_hitches_in_a_row_make_no_thread_slow)
{
    start_pool();
    run_healthy(100, 0);
    serve(3, 200 * MS);
    serve(3, 200 * MS);
    run_healthy(10, 0);
}

MACHINE_TEST(a_thread_that_falls_sick_among_costly_requests_is_found_until_it_recovers)
{
    start_pool();
    run_healthy(50, 5);
    for (int window = 0; window < 30; window++) {
        enum loop_health health = run_window(5, 1, 50);
        if (window < 16) /* some 3 s, as the others have such requests too */
            continue;
        assert_int_equal(health, LOOP_SLOW_MEMBER);
        assert_string_equal(summary->threads.items[requests_loop(summary)].worst_member.name,
                            "worker-0");
    }
    for (int window = 0; window < 10; window++)
        run_window(5, 0, 1);
    run_healthy(10, 5);
}

MACHINE_TEST(two_sick_threads_do_not_hide_each_other)
{
    start_pool();
    for (int window = 0; window < 10; window++)
        run_window(0, 2, 100);
    assert_int_equal(run_window(0, 2, 100), LOOP_SLOW_MEMBER);
}

static void assert_others_take_1_ms(uint32_t loop)
{
    assert_near(summary->threads.items[loop].worst_member.others_ns, MS, 0.2 * MS);
}

static void sick_from_the_start(void *sick)
{
    start_pool();
    for (int window = 0; window < 100; window++) {
        enum loop_health health = run_window(0, *(int *)sick, 8);
        if (window < 80) /* over 3 s, as the others have such requests too */
            continue;
        assert_int_equal(health, LOOP_SLOW_MEMBER);
        assert_others_take_1_ms(requests_loop(summary));
    }
    for (int window = 0; window < 10; window++)
        run_window(0, 0, 1);
    run_healthy(10, 0);
}

static void sick_threads_are_found_while_half_are_healthy(void **state)
{
    (void)state;
    for (int sick = 1; sick <= POOL / 2; sick++)
        machine_run_in_child(sick_from_the_start, &sick);
}

/* In each frame, a thread waits and makes some calls of 1 ms; the first `heavy` make them of 8. */
static enum loop_health run_frames(int heavy, const char *wait, int light_calls, uint64_t pace_ns)
{
    for (int i = 0; i < 4; i++) {
        actor_start(i, "worker");
        actor_mark(i, 0);
    }
    for (int frame = 1; frame <= 600; frame++) {
        for (int i = 0; i < 4; i++)
            actor_begin_idle(i, wait);
        actor_sleep(0, pace_ns);
        for (int i = 0; i < 4; i++) {
            actor_end(i);
            actor_begin(i, "/Turn");
            for (int call = 0; call < (i < heavy ? 1 : light_calls); call++)
                actor_begin(i, "Handle");
        }
        actor_sleep(0, light_calls ? MS : US);
        for (int i = 4; i--;) {
            actor_sleep(0, i == heavy - 1 ? 7 * MS : 0);
            if (i < heavy || light_calls)
                actor_end(i);
            actor_end(i);
            if (i >= heavy)
                actor_begin_idle(i, wait);
        }
        for (int i = heavy; i < 4; i++)
            actor_end(i);
        for (int i = 0; i < 4; i++)
            actor_mark(i, 0);
        if (frame % 30 == 0)
            summary = machine_publish()->summary;
    }
    assert_int_equal(summary->threads.items->members, 4);
    return loop_health(summary, 0);
}

MACHINE_TEST(two_sick_threads_of_four_that_mark_frames_are_found)
{
    assert_int_equal(run_frames(2, "/queue", 1, 4 * MS), LOOP_SLOW_MEMBER);
    assert_others_take_1_ms(0);
}

MACHINE_TEST(one_lightly_loaded_thread_makes_no_other_slow)
{
    assert_int_equal(run_frames(3, "/epoll", 1, 4 * MS), LOOP_HEALTHY);
}

MACHINE_TEST(a_client_whose_requests_hit_a_cache_makes_no_thread_slow)
{
    start_pool();
    for (int window = 0; window < 100; window++) {
        for (int i = 0; i < 10 * POOL; i++)
            serve(i % POOL, i % POOL ? 2500 * US : 100 * US);
        assert_int_equal(publish(), LOOP_HEALTHY);
    }
}

MACHINE_TEST(threads_that_have_nothing_to_do_make_no_other_slow)
{
    assert_int_equal(run_frames(2, "/epoll", 0, 4 * MS), LOOP_HEALTHY);
}

MACHINE_TEST(light_rooms_make_no_other_slow_while_all_keep_their_pace)
{
    assert_int_equal(run_frames(2, "/Sleep", 1, 8 * MS), LOOP_HEALTHY);
}

MACHINE_TEST(threads_that_serve_only_a_cheap_kind_of_request_make_no_other_slow)
{
    start_pool();
    for (int window = 0; window < 40; window++) {
        for (int i = 0; i < 200 * POOL; i++) {
            bool cheap = i % POOL < POOL / 2, costly = random_below(&seed, 100) < 2;
            actor_begin_request(i % POOL, cheap ? "/Ping" : "/Query");
            actor_work(i % POOL, cheap ? 50 * US : costly ? 400 * MS : MS);
            actor_end(i % POOL);
        }
        assert_int_not_equal(publish(), LOOP_SLOW_MEMBER);
    }
}

MACHINE_TEST(when_all_get_slower_no_thread_is_blamed)
{
    start_pool();
    run_healthy(200, 0);
    for (int window = 0; window < 10; window++)
        assert_int_equal(run_window(0, POOL, 10), LOOP_SLOWED);
}

MACHINE_TEST(a_client_whose_requests_are_of_a_costly_kind_makes_no_thread_slow)
{
    start_pool();
    for (int window = 0; window < 30; window++) {
        for (int i = 0; i < 5; i++) {
            actor_begin_request(0, "/Report");
            actor_work(0, 20 * MS);
            actor_end(0);
            for (int other = 0; other < 50; other++)
                serve(1 + other % (POOL - 1), MS);
        }
        assert_int_equal(publish(), LOOP_HEALTHY);
    }
}

static enum loop_health serve_tenants(uint64_t big_ns)
{
    for (int i = 0; i < 10 * POOL; i++) {
        actor_begin_request(i % POOL, "/GET");
        actor_tag(i % POOL, "tenant", i % POOL ? "small" : "big");
        actor_work(i % POOL, i % POOL ? MS : big_ns);
        actor_end(i % POOL);
    }
    return publish();
}

MACHINE_TEST(a_heavy_tenant_on_one_thread_makes_it_slow_only_by_getting_slower)
{
    start_pool();
    for (int window = 0; window < 30; window++)
        assert_int_equal(serve_tenants(30 * MS), LOOP_HEALTHY);
    for (int window = 0; window < 4; window++)
        serve_tenants(300 * MS);
    assert_int_equal(serve_tenants(300 * MS), LOOP_SLOW_MEMBER);
}

MACHINE_TEST(bursts_such_as_the_others_have_had_make_no_thread_slow)
{
    start_pool();
    for (int burst = 0; burst < 2 * POOL; burst++) {
        for (int i = 0; i < 20; i++)
            serve(burst % POOL, 30 * MS);
        for (int window = 0; window < 5; window++) {
            for (int i = 0; i < 400; i++)
                serve(i % POOL, MS);
            enum loop_health health = publish();
            assert_true(burst == 0 || health == LOOP_HEALTHY);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(costly_requests_that_fall_at_random_make_no_thread_slow),
        cmocka_unit_test(two_hitches_in_a_row_make_no_thread_slow),
        cmocka_unit_test(a_thread_that_falls_sick_among_costly_requests_is_found_until_it_recovers),
        cmocka_unit_test(two_sick_threads_do_not_hide_each_other),
        cmocka_unit_test(sick_threads_are_found_while_half_are_healthy),
        cmocka_unit_test(two_sick_threads_of_four_that_mark_frames_are_found),
        cmocka_unit_test(one_lightly_loaded_thread_makes_no_other_slow),
        cmocka_unit_test(a_client_whose_requests_hit_a_cache_makes_no_thread_slow),
        cmocka_unit_test(threads_that_have_nothing_to_do_make_no_other_slow),
        cmocka_unit_test(light_rooms_make_no_other_slow_while_all_keep_their_pace),
        cmocka_unit_test(threads_that_serve_only_a_cheap_kind_of_request_make_no_other_slow),
        cmocka_unit_test(when_all_get_slower_no_thread_is_blamed),
        cmocka_unit_test(a_client_whose_requests_are_of_a_costly_kind_makes_no_thread_slow),
        cmocka_unit_test(a_heavy_tenant_on_one_thread_makes_it_slow_only_by_getting_slower),
        cmocka_unit_test(bursts_such_as_the_others_have_had_make_no_thread_slow),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* When one thread of a pool is slow, and when it has only had bad luck. */
#include "tests/library/actors.h"
#include "tests/support/random.h"

enum {
    POOL = 8,
    WINDOW_REQUESTS = 16, /* so few that one thread's may all be dear */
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
static enum loop_health run_window(unsigned dear_percent, int sick, uint64_t times)
{
    for (int i = 0; i < WINDOW_REQUESTS; i++) {
        uint64_t ns = random_below(&seed, 100) < dear_percent ? 50 * MS : MS;
        serve(i % POOL, i % POOL < sick ? times * ns : ns);
    }
    return publish();
}

static void run_healthy(int windows, unsigned dear_percent)
{
    while (windows--)
        assert_int_equal(run_window(dear_percent, 0, 1), LOOP_HEALTHY);
}

MACHINE_TEST(dear_requests_that_fall_at_random_make_no_thread_slow)
{
    start_pool();
    run_healthy(300, 5);
}

MACHINE_TEST(nor_do_two_hitches_in_a_row)
{
    start_pool();
    run_healthy(100, 0);
    serve(3, 200 * MS);
    serve(3, 200 * MS);
    run_healthy(10, 0);
}

MACHINE_TEST(a_thread_that_falls_sick_among_them_is_found_until_it_recovers)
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

MACHINE_TEST(when_all_get_slower_no_thread_is_blamed)
{
    start_pool();
    run_healthy(200, 0);
    for (int window = 0; window < 10; window++)
        assert_int_equal(run_window(0, POOL, 10), LOOP_SLOWED);
}

MACHINE_TEST(a_client_whose_requests_are_of_a_dear_kind_makes_no_thread_slow)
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

MACHINE_TEST(nor_do_bursts_such_as_the_others_have_had)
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
        cmocka_unit_test(dear_requests_that_fall_at_random_make_no_thread_slow),
        cmocka_unit_test(nor_do_two_hitches_in_a_row),
        cmocka_unit_test(a_thread_that_falls_sick_among_them_is_found_until_it_recovers),
        cmocka_unit_test(two_sick_threads_do_not_hide_each_other),
        cmocka_unit_test(when_all_get_slower_no_thread_is_blamed),
        cmocka_unit_test(a_client_whose_requests_are_of_a_dear_kind_makes_no_thread_slow),
        cmocka_unit_test(nor_do_bursts_such_as_the_others_have_had),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* Threads that come and go: their memory is reused, and given back when it is no longer needed. */
#include "libprof/base/loss.h"
#include "libprof/base/memory.h"
#include "libprof/measure/thread.h"
#include "tests/library/fake_machine.h"

#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    BURST = 200,
    SCOPES = 100,
};

static pthread_barrier_t together;
static int threads_that_mapped;

static void *serve(void *unused)
{
    PROF_REQUEST("/GET");
    const struct context_tree *tree = &thread_self->tree, before = *tree;
    for (int i = 0; i < SCOPES; i++) {
        char name[32];
        snprintf(name, sizeof name, "Step %d", i);
        PROF_SCOPE_OF(prof_lookup(name));
    }
    ATOMIC_ADD(threads_that_mapped, tree->arena.chunk != before.arena.chunk ||
                                        tree->context_arena.chunk != before.context_arena.chunk);
    pthread_barrier_wait(&together);
    return unused;
}

/* Returns how many of its threads had to map memory. */
static int run_burst(unsigned count)
{
    pthread_t threads[BURST];
    threads_that_mapped = 0;
    pthread_barrier_init(&together, NULL, count);
    for (unsigned i = 0; i < count; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, serve, NULL), 0);
    for (unsigned i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
    pthread_barrier_destroy(&together);
    machine_publish();
    return threads_that_mapped;
}

MACHINE_TEST(a_burst_of_threads_soon_maps_no_memory)
{
    assert_int_equal(run_burst(BURST), BURST);
    for (int i = 0; i < 3; i++)
        run_burst(BURST);
    for (int second = 0; second < 30; second += 5) {
        machine_sleep(5000 * MS);
        assert_int_equal(run_burst(BURST), 0);
    }
}

/* Mappings of their own would each lie below the one before. */
MACHINE_TEST(many_new_arenas_share_few_mappings)
{
    static struct arena arenas[BURST];
    int after_the_last = 0;
    char *last = NULL;
    for (size_t i = 0; i < BURST; i++) {
        char *block = arena_take(&arenas[i], BUDGET_COUNTERS, 8000);
        for (size_t at = 0; at < 8000; at++)
            assert_int_equal(block[at]++, 0);
        after_the_last += (uintptr_t)block > (uintptr_t)last;
        last = block;
    }
    assert_in_range(after_the_last, BURST * 9 / 10, BURST);
    for (size_t i = 0; i < BURST; i++)
        arena_free(&arenas[i], BUDGET_COUNTERS);
}

MACHINE_TEST(a_brief_thread_touches_little_of_its_call_log)
{
    {
        PROF_REQUEST("/GET");
        machine_work(100 * MS);
    }
    uintptr_t page = (uintptr_t)getpagesize(), start = (uintptr_t)thread_self->calls / page * page;
    unsigned char resident[sizeof(struct call_log) / 4096 + 1] = {0};
    assert_int_equal(mincore((void *)start, sizeof(struct call_log), resident), 0);
    int count = 0;
    for (size_t i = 0; i < sizeof resident; i++)
        count += resident[i] & 1;
    assert_in_range(count, 1, 2);
}

MACHINE_TEST(what_a_burst_took_goes_back_unless_it_is_still_needed)
{
    for (int i = 0; i < 4; i++)
        run_burst(BURST);
    unsigned after_bursts = budget_percent_taken(BUDGET_COUNTERS);
    for (int second = 0; second < 45; second++) {
        machine_sleep(1000 * MS);
        assert_int_equal(run_burst(2), 0);
    }
    assert_in_range(budget_percent_taken(BUDGET_COUNTERS), 0, after_bursts / 4);
}

MACHINE_TEST(requests_count_though_much_of_the_memory_is_taken)
{
    while (budget_percent_taken(BUDGET_COUNTERS) < 70)
        assert_true(budget_take(BUDGET_COUNTERS, 1000000));
    for (int i = 0; i < 4; i++)
        run_burst(10);
    assert_int_equal(run_burst(10), 0);
    const struct summary *summary = machine_publish()->summary;
    assert_int_equal(summary->losses[LOSS_CALLS], 0);
    assert_near(loop_figures(summary, headline_loop(summary), SPAN_RUN).frames, 50, 0);
}

/* ThreadSanitizer's own destructor comes first, and no instrumented code may run after that. */
#ifndef __SANITIZE_THREAD__
static pthread_key_t key;

/* It runs in each round of destructors, as a scope in the program's free() does after them. */
static void clean_up(void *value)
{
    PROF_SCOPE("/Free");
    pthread_setspecific(key, value);
}

static void *serve_and_clean_up(void *unused)
{
    PROF_REQUEST("/GET");
    pthread_setspecific(key, &key);
    return unused;
}

MACHINE_TEST(threads_that_outlive_their_destructors_do_not_pile_up)
{
    run_burst(1);
    assert_int_equal(pthread_key_create(&key, clean_up), 0);
    for (int i = 0; i < 1000; i++) {
        pthread_t thread;
        assert_int_equal(pthread_create(&thread, NULL, serve_and_clean_up, NULL), 0);
        pthread_join(thread, NULL);
    }
    assert_in_range(thread_first()->number, 1, 200);
}
#endif

static void suspend_fibers_until_one_is_refused(void)
{
    for (uintptr_t fiber = 1; !LOAD(losses[LOSS_CALLS]); fiber++) {
        prof_fiber_enter((const void *)fiber);
        for (int depth = 0; depth < 40; depth++)
            PROF_BEGIN("Deep");
    }
    prof_fiber_leave();
}

static void serve_in_child(void *unused)
{
    (void)unused;
    run_burst(1);
    assert_int_equal(machine_publish()->summary->losses[LOSS_CALLS], 0);
}

MACHINE_TEST(a_fork_child_has_requests_though_its_parents_fibers_took_all_they_may)
{
    suspend_fibers_until_one_is_refused();
    machine_run_in_child(serve_in_child, NULL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_burst_of_threads_soon_maps_no_memory),
        cmocka_unit_test(many_new_arenas_share_few_mappings),
        cmocka_unit_test(a_brief_thread_touches_little_of_its_call_log),
        cmocka_unit_test(what_a_burst_took_goes_back_unless_it_is_still_needed),
        cmocka_unit_test(requests_count_though_much_of_the_memory_is_taken),
#ifndef __SANITIZE_THREAD__
        cmocka_unit_test(threads_that_outlive_their_destructors_do_not_pile_up),
#endif
        cmocka_unit_test(a_fork_child_has_requests_though_its_parents_fibers_took_all_they_may),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

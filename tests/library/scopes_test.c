/* Scopes on a fake clock: names, recursion, misuse, pauses and limits. */
#include "libprof/base/memory.h"
#include "libprof/measure/cost.h"
#include "libprof/measure/thread.h"
#include "tests/library/fake_machine.h"
#include "tests/support/random.h"

#include <pthread.h>

#define RUN(figures, path) machine_row(figures, path)->in[SPAN_RUN]
#define RECENT(figures, path) machine_row(figures, path)->in[SPAN_RECENT]

static void call(const char *name, uint64_t ns)
{
    prof_begin(prof_lookup(name));
    machine_work(ns);
    prof_end();
}

static void call_numbered(const char *format, int width, int number, uint64_t ns)
{
    char name[SUMMARY_MAX_NAME + 1];
    snprintf(name, sizeof name, "%s%0*d", format, width, number);
    call(name, ns);
}

MACHINE_TEST(odd_names_become_plain_paths)
{
    call("//a//b/", MS);
    call("", MS);
    call(NULL, MS);
    call("/GET \\/api\\/users/db", MS);
    call("/C:\\dir", MS);
    const struct figures *figures = machine_publish();
    assert_near(RUN(figures, "/a/b").count, 1, 0);
    assert_near(RUN(figures, "/(unnamed)").count, 2, 0);
    assert_near(RUN(figures, "/GET ∕api∕users/db").count, 1, 0);
    assert_near(RUN(figures, "/C:\\dir").count, 1, 0);
}

static void name_with_ending(char *name, size_t characters, const char *ending)
{
    while (characters--)
        name = stpcpy(name, "한");
    stpcpy(name, ending);
}

MACHINE_TEST(names_that_must_be_changed_stay_apart)
{
    static const size_t lengths[] = {1, 85, 90, 500};
    char name[2000];
    for (size_t i = 0; i < COUNT_OF(lengths) * 2; i++) {
        name_with_ending(name, lengths[i / 2],
                         i / 2   ? (i % 2 ? "a" : "b")
                         : i % 2 ? "\xe8"
                                 : "\xe9");
        call(name, MS);
        call(name, MS);
        prof_gauge(prof_lookup(name), (double)i);
        prof_tag("map", name);
    }
    const struct figures *figures = machine_publish();
    assert_int_equal(figures->rows.count, COUNT_OF(lengths) * 2);
    assert_int_equal(figures->summary->gauges.count, COUNT_OF(lengths) * 2);
    assert_int_equal(figures->summary->tags.count, COUNT_OF(lengths) * 2);
    ARRAY_FOR_EACH (row, &figures->rows) {
        assert_near(row->in[SPAN_RUN].count, 2, 0);
        assert_true(strlen(row->name) <= SUMMARY_MAX_NAME);
        assert_true(strstr(row->name, "한…#") || strstr(row->name, "한\xef\xbf\xbd#") == row->name);
    }
}

MACHINE_TEST(a_handle_serves_for_a_block_and_for_a_gauge)
{
    prof_scope *script = prof_lookup("Script");
    for (int i = 0; i < 3; i++) {
        PROF_SCOPE_OF(script);
        PROF_BEGIN("Leak");
        machine_work(MS);
    }
    PROF_GAUGE("/Script", 1);
    prof_gauge(script, 2.5);
    const struct figures *figures = machine_publish();
    assert_near(RUN(figures, "/Script").count, 3, 0);
    assert_near(RUN(figures, "/Script/Leak").total_ms, 3, 1e-9);
    assert_int_equal(figures->summary->gauges.count, 1);
    assert_string_equal(figures->summary->gauges.items[0].name, "/Script");
    assert_near(figures->summary->gauges.items[0].value, 2.5, 0);
}

/* One scope is called more often than the others, so that tallies are emptied in both ways. */
MACHINE_TEST(every_call_is_in_the_histogram_of_its_window)
{
    static const char *const names[] = {"/Often", "/Seldom", "/Rarely"};
    uint64_t seed = 5;
    for (unsigned calls = 1; calls < 400; calls += 7) {
        struct histogram expected[COUNT_OF(names)] = {0};
        for (unsigned i = 0; i < calls + COUNT_OF(names); i++) {
            size_t scope = i < COUNT_OF(names) ? i : random_below(&seed, 10) / 4 % (1 + i % 3);
            uint64_t ns = 100ULL << random_below(&seed, 8);
            histogram_add(&expected[scope], histogram_bucket(ns), 1);
            call(names[scope], ns);
        }
        const struct figures *figures = machine_publish();
        for (size_t scope = 0; scope < COUNT_OF(names); scope++) {
            struct histogram found = {0};
            figures_histogram(figures, machine_row(figures, names[scope]), SPAN_RECENT, &found);
            assert_memory_equal(found.counts, expected[scope].counts, sizeof found.counts);
        }
    }
}

/* Here a call's whole cost is its reading of the counter, and that is what must come out. */
MACHINE_TEST(the_cost_is_what_the_calls_took)
{
    prof_scope *scope = prof_lookup("/Short");
    call("/Short", 100);
    for (uint64_t reading_ns = 10; reading_ns <= 1000; reading_ns *= 100) {
        machine_publish();
        machine_reading_ns = reading_ns;
        for (int i = 0; i < 500000; i++) {
            PROF_SCOPE_OF(scope);
        }
        machine_reading_ns = 0;
        assert_near((double)machine_publish()->summary->cost_ns[SPAN_RECENT] / 1e6 /
                        (double)reading_ns,
                    1, 0.2);
    }
}

static void *serve_one(void *unused)
{
    PROF_REQUEST("/GET");
    return unused;
}

/* All the time that passes here is the library's. */
static double counted_part_of_cost(int threads)
{
    machine_publish();
    uint64_t start_ns = clock_monotonic_ns();
    machine_reading_ns = 100;
    for (int i = 0; i < threads; i++) {
        pthread_t thread;
        assert_int_equal(pthread_create(&thread, NULL, serve_one, NULL), 0);
        pthread_join(thread, NULL);
    }
    machine_reading_ns = 0;
    double took_ns = (double)(clock_monotonic_ns() - start_ns);
    return (double)machine_publish()->summary->cost_ns[SPAN_RECENT] / took_ns;
}

/* The later ones share their counters. Half of their few readings are those that time them. */
MACHINE_TEST(the_cost_includes_that_of_threads_which_come_and_go)
{
    call("/Short", 100);
    assert_near(counted_part_of_cost(8), 0.8, 0.2);
    assert_near(counted_part_of_cost(100), 0.5, 0.1);
}

static unsigned readings_left;

static void interrupt_once(void)
{
    if (readings_left--)
        return;
    machine_after_reading = NULL;
    machine_preempt(15 * US);
}

/* It would stand for thousands of calls, and be added or taken off as often. */
MACHINE_TEST(an_interrupt_in_a_timed_call_does_not_change_the_cost)
{
    prof_scope *scope = prof_lookup("/Short");
    call("/Short", 100);
    for (unsigned readings = 0; readings < 32; readings++) {
        machine_publish();
        machine_reading_ns = 100;
        for (int i = 0; i < 50000; i++) {
            if (i == 25000) {
                cost_countdown = 0;
                readings_left = readings;
                machine_after_reading = interrupt_once;
            }
            PROF_SCOPE_OF(scope);
        }
        machine_reading_ns = 0;
        assert_null(machine_after_reading);
        assert_near((double)machine_publish()->summary->cost_ns[SPAN_RECENT] / 1e7, 1, 0.5);
    }
}

MACHINE_TEST(a_row_knows_its_source_line)
{
    unsigned line = __LINE__ + 1;
    PROF_FUNCTION();
    const struct figures *figures = machine_publish();
    const struct summary_path *path = &figures->summary->paths.items[figures->rows.items[0].path];
    assert_string_equal(path->name, __func__);
    assert_string_equal(path->file, __FILE__);
    assert_int_equal(path->line, line);
}

MACHINE_TEST(a_call_is_timed_the_same_on_the_fast_path_and_off_it)
{
    call("/Other", MS);
    machine_reading_ns = 10;
    for (int i = 0; i < 100; i++)
        call("/Short", 100);
    machine_reading_ns = 0;
    const struct figures *figures = machine_publish();
    assert_near(RUN(figures, "/Short").min_ms, 110e-6, 1e-12);
    assert_near(RUN(figures, "/Short").max_ms, 110e-6, 1e-12);
}

static void descend(int depth)
{
    PROF_SCOPE("descend");
    machine_work(100 * US);
    if (depth > 1)
        descend(depth - 1);
}

MACHINE_TEST(deep_recursion_counts_once_and_every_call)
{
    descend(10000);
    const struct figures *figures = machine_publish();
    assert_near(RUN(figures, "/descend").count, 10000, 0);
    assert_near(RUN(figures, "/descend").total_ms, 1000, 1e-9);
    assert_near(RUN(figures, "/descend").avg_ms, 500.05, 1e-9);
    assert_false(summary_overflowed(figures->summary));
}

MACHINE_TEST(heavy_mutual_recursion_stays_within_the_limits)
{
    uint64_t seed = 3, inside_ns = 0, calls = 0;
    int stack[14], depth = 0, open[9] = {0};
    for (int step = 0; step < 300000 || depth; step++) {
        if (step < 300000 && depth < 14 && (!depth || random_below(&seed, 2))) {
            int site = stack[depth++] = (int)random_below(&seed, COUNT_OF(open));
            prof_begin(prof_lookup((char[]){'/', (char)('a' + site), '\0'}));
            open[site]++;
            calls += site == 0;
        } else {
            open[stack[--depth]]--;
            prof_end();
        }
        machine_work(US);
        inside_ns += open[0] ? US : 0;
    }
    const struct figures *figures = machine_publish();
    assert_false(summary_overflowed(figures->summary));
    assert_near(RUN(figures, "/a").count, calls, 0);
    assert_near(RUN(figures, "/a").total_ms, (double)inside_ns / 1e6, 1e-9);
    assert_true(figures->summary->losses[LOSS_CALL_ORDER] > 0);
}

MACHINE_TEST(the_call_tree_keeps_the_order_of_the_same_scopes)
{
    for (int order = 0; order < 2; order++) {
        prof_begin(prof_lookup(order ? "/A" : "/B"));
        prof_begin(prof_lookup(order ? "/B" : "/A"));
        call("/C", order ? MS : 2 * MS);
        prof_unwind(0);
    }
    const struct summary *summary = machine_publish()->summary;
    struct figures calls = {0};
    assert_true(figures_compute(&calls, summary,
                                (struct figures_request){TREE_CALLS, NO_INDEX, HALF_CUT, false}));
    assert_near(RUN(&calls, "/A/B/C").total_ms, 1, 1e-9);
    assert_near(RUN(&calls, "/B/A/C").total_ms, 2, 1e-9);
    assert_int_equal(summary->losses[LOSS_CALL_ORDER] + summary->losses[LOSS_UNBALANCED], 0);
}

MACHINE_TEST(leaks_and_stray_ends_do_not_spoil_what_follows)
{
    PROF_END();
    PROF_SCOPE("/Main");
    {
        PROF_SCOPE("Outer");
        PROF_END();
        PROF_BEGIN("Leak");
        machine_work(MS);
    }
    call("After", 2 * MS);
    const struct figures *figures = machine_publish();
    assert_near(RUN(figures, "/Main/Outer/Leak").total_ms, 1, 1e-9);
    assert_near(RUN(figures, "/Main/After").total_ms, 2, 1e-9);
    assert_int_equal(figures->summary->losses[LOSS_UNBALANCED], 2);
}

MACHINE_TEST(a_pause_between_begin_and_end_keeps_them_paired)
{
    prof_frame();
    PROF_BEGIN("/Before");
    machine_work(MS);
    prof_enable(false);
    PROF_BEGIN("Unseen");
    prof_frame();
    machine_work(9000 * MS);
    assert_false(summary_stalled(machine_publish()->summary));
    prof_enable(true);
    assert_int_equal(prof_depth(), 2);
    call("Inner", 2 * MS);
    PROF_END();
    machine_work(MS);
    PROF_END();
    prof_frame();
    machine_work(5 * MS);
    prof_frame();

    const struct figures *figures = machine_publish();
    assert_near(RUN(figures, "/Before").max_ms, 4, 1e-9);
    assert_near(RUN(figures, "/Before/Inner").total_ms, 2, 1e-9);
    assert_int_equal(figures->rows.count, 3);
    assert_int_equal(figures->summary->losses[LOSS_UNBALANCED], 0);
    assert_near(loop_figures(figures->summary, 0, SPAN_RUN).fps, 200, 1e-9);
}

MACHINE_TEST(no_counter_wraps_in_a_year)
{
    const double day_ms = 86400e3;
    PROF_BEGIN("/Main");
    for (int day = 0; day < 400; day++) {
        prof_frame();
        call("Day", 86400000 * MS);
    }
    PROF_END();
    const struct figures *figures = machine_publish();
    assert_near(RUN(figures, "/Main").max_ms / day_ms, 400, 1e-9);
    assert_near(RUN(figures, "/Main/Day").frame_ms / day_ms, 1, 1e-9);
    assert_near(RUN(figures, "/Main/Day").p99_ms / day_ms, 1, 1e-9);
}

MACHINE_TEST(paths_past_the_limit_go_to_overflow_inside_their_caller)
{
    PROF_SCOPE("/Main");
    for (int i = 0; i < 100000; i++)
        call_numbered("/n", 1, i, US);
    const struct figures *figures = machine_publish();
    assert_true(summary_overflowed(figures->summary));
    assert_near(RUN(figures, "/(overflow)").count, 100000 - 16383, 0);
    assert_near(RUN(figures, "/Main").total_ms, 100, 1e-9);
    assert_near(RUN(figures, "/Main").self_ms, 0, 0);
}

MACHINE_TEST(nesting_past_the_limit_goes_to_overflow)
{
    for (int i = 0; i < 1100; i++) {
        char name[16];
        snprintf(name, sizeof name, "/n%d", i);
        prof_begin(prof_lookup(name));
        machine_work(MS);
    }
    prof_unwind(0);
    const struct figures *figures = machine_publish();
    assert_near(RUN(figures, "/n0").total_ms, 1100, 1e-9);
    assert_near(RUN(figures, "/(overflow)").total_ms, 1100 - 1024, 1e-9);
    assert_near(RUN(figures, "/(overflow)").count, 1100 - 1024, 0);
}

MACHINE_TEST(contexts_past_the_limit_lose_no_time_and_no_call)
{
    for (int outer = 0; outer < 300; outer++) {
        char name[32];
        snprintf(name, sizeof name, "/Outer/%d", outer);
        prof_begin(prof_lookup(name));
        for (int inner = 0; inner < 300; inner++)
            call_numbered("/Inner/", 1, inner, US);
        prof_end();
    }
    const struct figures *figures = machine_publish();
    double calls = 0;
    ARRAY_FOR_EACH (row, &figures->rows)
        calls += isnan(row->in[SPAN_RUN].count) ? 0 : row->in[SPAN_RUN].count;
    assert_true(summary_overflowed(figures->summary));
    assert_near(calls, 300 * 301, 0);
    assert_near(figures->root_ms[SPAN_RUN], 90, 1e-9);
}

static void *run_10000_scopes(void *barrier)
{
    static pthread_mutex_t one_at_a_time = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&one_at_a_time);
    for (int i = 0; i < 10000; i++)
        call_numbered("/s", 1, i, 20);
    pthread_mutex_unlock(&one_at_a_time);
    pthread_barrier_wait(barrier);
    pthread_barrier_wait(barrier);
    return NULL;
}

MACHINE_TEST(eight_threads_of_10000_scopes_fit_the_memory)
{
    pthread_t threads[8];
    pthread_barrier_t barrier;
    pthread_barrier_init(&barrier, NULL, COUNT_OF(threads) + 1);
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        pthread_create(&threads[i], NULL, run_10000_scopes, &barrier);
    pthread_barrier_wait(&barrier);
    const struct summary *summary = machine_publish()->summary;
    assert_int_equal(summary->contexts.count, 10000);
    assert_int_equal(summary->losses[LOSS_HISTOGRAMS] + summary->losses[LOSS_CALLS], 0);
    pthread_barrier_wait(&barrier);
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        pthread_join(threads[i], NULL);
}

MACHINE_TEST(a_full_summary_drops_the_coldest_histograms_first)
{
    for (int i = 0; i < 10000; i++)
        for (unsigned j = 0; j < 60; j++)
            call_numbered("/s", 1, i, (uint64_t)((i + 1000) * pow(1.2, j)));
    const struct figures *figures = machine_publish();
    assert_false(summary_overflowed(figures->summary));
    assert_true(figures->summary->losses[LOSS_HISTOGRAMS] > 0);
    assert_true(isnan(RUN(figures, "/s0").p50_ms));
    assert_near(RUN(figures, "/s0").count, 60, 0);
    assert_false(isnan(RUN(figures, "/s9999").p50_ms));
}

MACHINE_TEST(a_summary_that_is_still_too_large_folds_the_newest_paths_for_good)
{
    PROF_SCOPE("/Main");
    for (int i = 0; i < 16000; i++)
        call_numbered("", 250, i, US);
    const struct figures *figures = machine_publish();
    size_t rows = figures->rows.count;
    assert_in_range(rows, 9000, 15000);
    assert_near(RUN(figures, "/(overflow)").count, 16000 + 2 - rows, 0);
    assert_near(RUN(figures, "/Main").total_ms, 16, 1e-9);

    call_numbered("", 250, 15999, MS);
    figures = machine_publish();
    assert_int_equal(figures->rows.count, rows);
    assert_near(RECENT(figures, "/(overflow)").total_ms, 1, 1e-9);
}

/* They drift over more doublings than a tally has, and most are alike for longer than it can count.
 */
MACHINE_TEST(every_call_is_in_the_histogram_wherever_the_tally_has_been)
{
    struct histogram made = {0}, seen = {0};
    for (uint64_t i = 0; i < 300000; i++) {
        uint64_t ns = i % 50 ? 100ULL << i / 100000 * 7 : 40ULL << i / 50 % 16;
        PROF_SCOPE("/Drift");
        machine_work(ns);
        histogram_add(&made, histogram_bucket(ns), 1);
    }
    const struct figures *figures = machine_publish();
    assert_true(figures_histogram(figures, machine_row(figures, "/Drift"), SPAN_RUN, &seen));
    assert_memory_equal(seen.counts, made.counts, sizeof seen.counts);
}

MACHINE_TEST(a_scope_that_is_called_often_takes_no_memory_for_a_late_outlier)
{
    for (int i = 0; i < 2 * TALLY_CALLS; i++)
        call("/Often", 20);
    const struct buckets *before = thread_self->tree.all[1]->buckets;
    call("/Often", 10 * MS);
    assert_ptr_equal(thread_self->tree.all[1]->buckets, before);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(odd_names_become_plain_paths),
        cmocka_unit_test(names_that_must_be_changed_stay_apart),
        cmocka_unit_test(a_handle_serves_for_a_block_and_for_a_gauge),
        cmocka_unit_test(every_call_is_in_the_histogram_of_its_window),
        cmocka_unit_test(the_cost_is_what_the_calls_took),
        cmocka_unit_test(the_cost_includes_that_of_threads_which_come_and_go),
        cmocka_unit_test(an_interrupt_in_a_timed_call_does_not_change_the_cost),
        cmocka_unit_test(a_row_knows_its_source_line),
        cmocka_unit_test(a_call_is_timed_the_same_on_the_fast_path_and_off_it),
        cmocka_unit_test(deep_recursion_counts_once_and_every_call),
        cmocka_unit_test(heavy_mutual_recursion_stays_within_the_limits),
        cmocka_unit_test(the_call_tree_keeps_the_order_of_the_same_scopes),
        cmocka_unit_test(leaks_and_stray_ends_do_not_spoil_what_follows),
        cmocka_unit_test(a_pause_between_begin_and_end_keeps_them_paired),
        cmocka_unit_test(no_counter_wraps_in_a_year),
        cmocka_unit_test(paths_past_the_limit_go_to_overflow_inside_their_caller),
        cmocka_unit_test(nesting_past_the_limit_goes_to_overflow),
        cmocka_unit_test(contexts_past_the_limit_lose_no_time_and_no_call),
        cmocka_unit_test(eight_threads_of_10000_scopes_fit_the_memory),
        cmocka_unit_test(a_full_summary_drops_the_coldest_histograms_first),
        cmocka_unit_test(a_summary_that_is_still_too_large_folds_the_newest_paths_for_good),
        cmocka_unit_test(every_call_is_in_the_histogram_wherever_the_tally_has_been),
        cmocka_unit_test(a_scope_that_is_called_often_takes_no_memory_for_a_late_outlier),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

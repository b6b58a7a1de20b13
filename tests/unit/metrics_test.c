/* A fleet as Prometheus metrics: exact buckets, the bound on series, and stale processes. */
#include "tests/support/fake_program.h"
#include "tests/support/unit.h"
#include "viewer/base/or_die.h"
#include "viewer/export/metrics.h"

#include <stdio.h>

#define SECOND 1000000000ULL

static struct fleet fleet;
static struct series_budget budget;
static struct text page;

static int set_up(void **state)
{
    budget = (struct series_budget){.limit = 1000};
    *state = fake_start("game", 1);
    return 0;
}

static int tear_down(void **state)
{
    fake_free(*state);
    fleet_free(&fleet);
    series_budget_free(&budget);
    text_free(&page);
    return 0;
}

static struct process *hear(struct fake_program *program, uint64_t now_ns)
{
    const char *json = fake_publish(program);
    struct text error = {0};
    struct summary *summary = summary_decode(json, strlen(json), &error);
    assert_string_equal(text_string(&error), "");
    return fleet_add(&fleet, &(struct arrival){.summary = summary, .received_ns = now_ns});
}

/* Checks what holds of every page, and returns the number of series. */
static size_t scrape(uint64_t now_ns)
{
    text_truncate(&page, 0);
    metrics_write(&fleet, &budget, now_ns, &page);
    struct map seen = {0};
    for (const char *line = text_string(&page), *end; (end = strchr(line, '\n')); line = end + 1) {
        if (*line == '#')
            continue;
        const char *space = memrchr(line, ' ', (size_t)(end - line));
        uint64_t series = hash_bytes(0, line, (size_t)(space - line));
        assert_null(map_find(&seen, series));
        map_put(&seen, series, 0);
    }
    size_t count = seen.count;
    map_free(&seen);
    assert_true(count <= budget.limit);
    return count;
}

/* Of the first series that has this name and these words among its labels; NaN if none has. */
static double value(const char *name, const char *labels)
{
    for (const char *line = text_string(&page), *end; (end = strchr(line, '\n')); line = end + 1) {
        size_t length = (size_t)(end - line);
        if (!strncmp(line, name, strlen(name)) && memmem(line, length, labels, strlen(labels)))
            return strtod(memrchr(line, ' ', length), NULL);
    }
    return NAN;
}

/* Scope number i takes i times `step_ms`. */
static void call_scopes(struct fake_program *program, int first, int last, double step_ms)
{
    for (int i = first; i <= last; i++) {
        char path[16];
        snprintf(path, sizeof path, "/s%d", i);
        fake_calls(program, "main", path, 1, i * step_ms, i * step_ms);
    }
}

static void a_bound_holds_exactly_the_calls_up_to_it(void **state)
{
    fake_calls(*state, "main", "/A", 3, 1.048575, 1.048575);
    fake_calls(*state, "main", "/A", 5, 1.048576, 1.048576);
    fake_calls(*state, "main", "/A", 1, 9000, 9000);
    hear(*state, 0);
    scrape(0);
    const char *bucket = "libprof_scope_duration_seconds_bucket";
    assert_near(value(bucket, "le=\"0.000524287\""), 0, 0);
    assert_near(value(bucket, "le=\"0.001048575\""), 3, 0);
    assert_near(value(bucket, "le=\"0.002097151\""), 8, 0);
    assert_near(value(bucket, "le=\"4.294967295\""), 8, 0);
    assert_near(value(bucket, "le=\"+Inf\""), 9, 0);
    assert_near(value("libprof_scope_duration_seconds_count", ""), 9, 0);
    assert_near(value("libprof_scope_duration_seconds_sum", ""), 9.008388605, 1e-12);
}

static void under_the_limit_every_series_is_counted(void **state)
{
    fake_frames(*state, "main", 1, 20, 10);
    call_scopes(*state, 1, 3, 1);
    hear(*state, 0);
    size_t series = scrape(0);
    assert_int_equal(series, budget.used);
    assert_near(value("profview_series_omitted", ""), 0, 0);
}

static void past_the_limit_the_heaviest_get_in_and_stay(void **state)
{
    fake_frames(*state, "main", 1, 500, 500);
    call_scopes(*state, 1, 400, 0.001);
    hear(*state, 0);
    size_t series = scrape(0);
    assert_near(value("libprof_scope_calls_total", "/s400\""), 1, 0);
    assert_true(isnan(value("libprof_scope_calls_total", "/s1\"")));
    assert_true(value("profview_series_omitted", "") > 10000);

    call_scopes(*state, 1, 1, 400);
    hear(*state, SECOND);
    assert_int_equal(scrape(SECOND), series);
    assert_true(isnan(value("libprof_scope_calls_total", "/s1\"")));
}

static void a_late_process_gets_its_frames_at_once_and_its_scopes_in_turn(void **state)
{
    call_scopes(*state, 1, 400, 0.001);
    hear(*state, 0);
    scrape(0);

    struct fake_program *late = fake_start("late", 2);
    fake_frames(late, "main", 4, 20, 10);
    call_scopes(late, 1, 1, 1);
    hear(late, SECOND);
    scrape(SECOND);
    assert_near(value("libprof_frame_work_seconds_count", "late"), 4, 0);
    assert_true(isnan(value("libprof_scope_calls_total", "late")));

    scrape(METRICS_LINGER_SECONDS * SECOND);
    assert_near(value("libprof_scope_calls_total", "late"), 1, 0);
    assert_near(value("profview_series_omitted", ""), 0, 0);
    fake_free(late);
}

static void hear_ended_children(uint32_t first_pid, uint64_t now_ns)
{
    for (uint32_t pid = first_pid; pid < first_pid + 3000; pid++) {
        struct fake_program *child = fake_start("child", pid);
        fake_frames(child, "main", 1, 20, 10);
        call_scopes(child, 1, 2, 1);
        fake_summary(child)->last = true;
        hear(child, now_ns);
        fake_free(child);
    }
}

static void ended_processes_give_way_to_live_ones(void **state)
{
    hear_ended_children(100, 0);
    assert_true(scrape(0) > 0.95 * (double)budget.limit);

    fake_frames(*state, "main", 4, 20, 10);
    call_scopes(*state, 1, 3, 1);
    hear(*state, SECOND);
    scrape(SECOND);
    assert_near(value("libprof_frame_work_seconds_count", "game"), 4, 0);
    assert_near(value("libprof_scope_calls_total", "game"), 1, 0);
    assert_near(value("libprof_scope_duration_seconds_count", "game"), 1, 0);

    call_scopes(*state, 4, 4, 1);
    hear(*state, 2 * SECOND);
    hear_ended_children(4000, 2 * SECOND);
    scrape(2 * SECOND);
    assert_near(value("libprof_scope_duration_seconds_count", "/s4"), 1, 0);
}

static void a_stale_process_loses_its_gauges_and_then_the_rest(void **state)
{
    *or_die(array_push(&fake_summary(*state)->gauges)) =
        (struct summary_gauge){"/Heap", 42, NAN, NAN};
    call_scopes(*state, 1, 1, 1);
    struct process *process = hear(*state, 0);
    scrape(SECOND);
    assert_near(value("libprof_value", "/Heap"), 42, 0);
    assert_near(value("libprof_process_state", "running"), 1, 0);

    scrape(5 * SECOND);
    assert_true(isnan(value("libprof_value", "/Heap")));
    assert_near(value("libprof_process_state", "running"), 0, 0);
    assert_near(value("libprof_process_state", "silent"), 1, 0);
    assert_near(value("libprof_scope_calls_total", "/s1"), 1, 0);

    scrape(METRICS_LINGER_SECONDS * SECOND);
    assert_null(strstr(text_string(&page), "libprof_"));
    process->recorded = true;
    scrape(METRICS_LINGER_SECONDS * SECOND);
    assert_near(value("libprof_scope_calls_total", "/s1"), 1, 0);
}

static void runs_with_one_name_host_and_pid_stay_apart(void **state)
{
    struct fake_program *again = fake_start("game", 1);
    fake_summary(again)->run = "again";
    fake_frames(*state, "main", 1, 20, 10);
    fake_frames(again, "main", 2, 20, 10);
    hear(*state, 0);
    hear(again, 0);
    scrape(0);
    assert_near(value("libprof_frame_work_seconds_count", ""), 1, 0);
    assert_near(value("libprof_frame_work_seconds_count", "again"), 2, 0);
    fake_free(again);
}

static void names_that_read_alike_give_one_series_and_a_count(void **state)
{
    *or_die(array_push(&fake_summary(*state)->gauges)) =
        (struct summary_gauge){"/\x1b\"\n", 1, NAN, NAN};
    *or_die(array_push(&fake_summary(*state)->gauges)) =
        (struct summary_gauge){"/\\x1b\"\n", 2, NAN, NAN};
    hear(*state, 0);
    scrape(0);
    assert_near(value("libprof_value", "path=\"/\\\\x1b\\\"\\n\""), 1, 0);
    assert_near(value("profview_series_omitted", ""), 1, 0);
}

/* Prometheus takes the smallest fall of a counter for a restart. */
static void the_counter_of_a_scope_that_rests_does_not_move(void **state)
{
    fake_frames(*state, "main", 3, 1e9, 1e9);
    fake_calls(*state, "main", "/Load", 1, 987654321.123457, 987654321.123457);
    for (int window = 0; window < 100; window++) {
        fake_frames(*state, "main", 7, 20, 10);
        hear(*state, 0);
        scrape(0);
        assert_near(value("libprof_scope_frame_work_seconds_total", "/Load"), 987654.321123457, 0);
    }
}

static void requests_have_their_own_families_and_a_pool_its_threads(void **state)
{
    fake_requests(*state, 3, 10, 2);
    fake_frames_with_lengths(*state, "worker-*", 4, 20, 1);
    struct summary_thread *pool = &fake_summary(*state)->threads.items[1];
    pool->alive = 16;
    pool->worst_member = (struct summary_member){"worker-3", 7, 300000000, 0};
    *or_die(array_push(&fake_summary(*state)->gauges)) = (struct summary_gauge){"/Heap", 4, -1, 9};
    hear(*state, 0);
    size_t series = scrape(0);
    assert_int_equal(series, budget.used);
    assert_near(value("libprof_request_duration_seconds_bucket", "0.008388607"), 0, 0);
    assert_near(value("libprof_request_duration_seconds_bucket", "0.012582911"), 3, 0);
    assert_near(value("libprof_request_work_seconds_total", ""), 0.006, 1e-12);
    assert_true(isnan(value("libprof_frame_", "loop=\"requests\"")));
    assert_near(value("libprof_frame_length_seconds_sum", "worker-*"), 0.08, 1e-12);
    assert_near(value("libprof_loop_threads", "worker-*"), 16, 0);
    assert_near(value("libprof_loop_worst_thread_work_seconds", ""), 0.3, 1e-12);
    assert_near(value("libprof_value_min", "/Heap"), -1, 0);
    assert_near(value("libprof_value_max", "/Heap"), 9, 0);
}

static void a_child_is_only_counted_until_it_serves(void **state)
{
    hear(*state, 0);
    size_t series = scrape(0);
    struct fake_program *child = fake_start("game", 2);
    fake_summary(child)->parent_pid = 1;
    call_scopes(child, 1, 1, 1);
    struct process *process = hear(child, 0);
    assert_int_equal(scrape(0), series);
    assert_near(value("libprof_children", "pid=\"1\""), 1, 0);

    process->vanished = true;
    assert_int_equal(scrape(0), series);
    assert_near(value("libprof_children", "pid=\"1\""), 0, 0);

    fake_requests(child, 2, 1, 1);
    hear(child, 0);
    scrape(0);
    assert_near(value("libprof_request_duration_seconds_count", "pid=\"2\""), 2, 0);
    fake_free(child);
}

int main(void)
{
#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)
    const struct CMUnitTest tests[] = {
        TEST(a_bound_holds_exactly_the_calls_up_to_it),
        TEST(under_the_limit_every_series_is_counted),
        TEST(past_the_limit_the_heaviest_get_in_and_stay),
        TEST(a_late_process_gets_its_frames_at_once_and_its_scopes_in_turn),
        TEST(ended_processes_give_way_to_live_ones),
        TEST(a_stale_process_loses_its_gauges_and_then_the_rest),
        TEST(runs_with_one_name_host_and_pid_stay_apart),
        TEST(names_that_read_alike_give_one_series_and_a_count),
        TEST(the_counter_of_a_scope_that_rests_does_not_move),
        TEST(requests_have_their_own_families_and_a_pool_its_threads),
        TEST(a_child_is_only_counted_until_it_serves),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

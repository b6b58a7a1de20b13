/* A part of a run, against a run that had only that part. */
#include "protocol/report/column.h"
#include "tests/support/fake_program.h"
#include "tests/support/unit.h"
#include "viewer/model/part/part.h"

enum {
    LOADING_WINDOWS = 4,
    WINDOWS = 10,
};

static void load(struct fake_program *game)
{
    fake_frames_with_lengths(game, "main", 1, 500, 500);
    fake_calls(game, "main", "/Load", 1, 400, 400);
    fake_calls(game, "main", "/Step", 1, 100, 100);
    fake_calls(game, "worker-1", "/Job", 10, 0.01, 0.01);
    fake_samples(game, "main", "/Step", "step>warm_up", 100);
    fake_samples(game, "main", "/Step", "step>solve", 10);
    struct summary *summary = fake_summary(game);
    summary->samples.items[summary->samples.count - 1].unframed_ns += 10000000;
}

static void play(struct fake_program *game, const char *workers)
{
    fake_frames_with_lengths(game, "main", 24, 20, 5);
    fake_frames_with_lengths(game, "main", 1, 20, 9);
    fake_calls(game, "main", "/Step", 24, 5, 5);
    fake_calls(game, "main", "/Step", 1, 9, 9);
    fake_calls(game, workers, "/Job", 25, 1, 1);
    fake_samples(game, "main", "/Step", "step>solve", 100);
    fake_samples(game, "main", "/Step", "step>sort", 29);
}

static void add_findings(struct fake_program *game, bool loading)
{
    struct summary *summary = fake_summary(game);
    struct summary_slow_frame *frame = pushed(&summary->slow_frames);
    *frame = (struct summary_slow_frame){.id = ++summary->slow_frame_count,
                                         .uptime_ns = summary->uptime_ns + 1000,
                                         .work_ns = loading ? 500000000 : 9000000};
    *pushed(&frame->scopes) = (struct summary_blame){.path = fake_path(game, "/Step")};
    if (!summary->tags.count) {
        *pushed(&summary->tags) = (struct summary_tag){"map", "desert", true};
        *pushed(&summary->gauges) = (struct summary_gauge){"/Bodies", 1, 1, 1};
        pushed(&summary->situations)->worst_ns = frame->work_ns;
    }
    summary->gauges.items->max++;
    summary->situations.items->frames++;
    summary->situations.items->work_ns += (double)frame->work_ns;
}

static char *recording[WINDOWS];

static int record(void **state)
{
    (void)state;
    struct fake_program *game = fake_start("game", 1);
    for (int i = 0; i < WINDOWS; i++) {
        if (i == LOADING_WINDOWS) {
            fake_summary(game)->threads.items[1].name = "worker-*";
            fake_summary(game)->threads.items[0].frames[SPAN_RUN].work.max_ns += 300; /* drift */
        }
        if (i < LOADING_WINDOWS)
            load(game);
        else
            play(game, "worker-*");
        add_findings(game, i < LOADING_WINDOWS);
        recording[i] = strdup(fake_publish(game));
    }
    fake_free(game);
    return 0;
}

static int forget(void **state)
{
    (void)state;
    for (int i = 0; i < WINDOWS; i++)
        free(recording[i]);
    return 0;
}

static void add_line(struct part *part, struct fleet *fleet, const char *json)
{
    struct text error = {0};
    struct arrival arrival = {summary_decode(json, strlen(json), &error), .recorded = true,
                              .json = json, .json_length = strlen(json)};
    assert_non_null(arrival.summary);
    part_add(part, fleet, &arrival);
}

/* `order` has the windows' numbers. */
static struct fleet read_part(struct part part, const char *order)
{
    struct fleet fleet = {0};
    for (; *order; order++)
        add_line(&part, &fleet, recording[*order - '0']);
    part_clear(&part);
    return fleet;
}

static void assert_same_rows(const struct summary *summary, const struct summary *expected)
{
    struct figures_request request = {TREE_CALLS, NO_INDEX, HALF_CUT, true};
    struct figures ours = {0}, theirs = {0};
    assert_true(figures_compute(&ours, summary, request));
    assert_true(figures_compute(&theirs, expected, request));
    assert_int_equal(ours.rows.count, theirs.rows.count);
    for (size_t i = 0; i < ours.rows.count; i++) {
        assert_int_equal(ours.rows.items[i].id, theirs.rows.items[i].id);
        for (enum column_id column = COLUMN_NAME + 1; column < COLUMN_END; column++) {
            double value = column_value(column, ours.rows.items[i].in);
            double wanted = column_value(column, theirs.rows.items[i].in);
            bool rough = columns[column].per_call && column != COLUMN_AVG;
            if (!isnan(value) || !isnan(wanted))
                assert_near(value, wanted, wanted * (rough ? 0.07 : 1e-9));
        }
    }
    figures_free(&ours);
    figures_free(&theirs);
}

static void skipping_leaves_what_a_run_without_loading_has(void **state)
{
    (void)state;
    struct fake_program *plain = fake_start("game", 1);
    for (int i = LOADING_WINDOWS; i < WINDOWS; i++) {
        play(plain, "worker-*");
        fake_publish(plain);
    }
    const char *const orders[] = {"0123456789", "5678901234", "9876543210", "33449"};
    for (size_t i = 0; i < COUNT_OF(orders); i++) {
        struct part part = WHOLE_RUNS;
        part.skip_ns = 1700000000;
        struct fleet fleet = read_part(part, orders[i]);
        const struct summary *summary = fleet.processes.items[0]->summary;
        assert_same_rows(summary, fake_summary(plain));
        assert_int_equal(summary->skipped_ns, 2000000000);

        struct loop_figures loop = loop_figures(summary, 0, SPAN_RUN);
        assert_near(loop.fps, 50, 1e-9);
        assert_near(loop.worst_ms, 9, 1e-9);
        assert_near(loop.frame_max_ms, 20, 1.4);
        assert_int_equal(summary->slow_frames.count, WINDOWS - LOADING_WINDOWS);
        assert_int_equal(summary->slow_frame_count, WINDOWS - LOADING_WINDOWS);

        struct situation_figures desert = situation_figures(summary, summary->situations.items);
        assert_near(desert.mean_ms, 9, 1e-9);
        assert_true(isnan(desert.worst_ms) && isnan(summary->gauges.items->min));
        assert_near(summary->gauges.items->max, 1 + WINDOWS, 0);
        fleet_free(&fleet);
    }
    fake_free(plain);
}

static void times_pick_a_part_of_a_run_that_goes_on(void **state)
{
    (void)state;
    struct part part = {.since_ms = FAKE_START_MS + 2400, .until_ms = FAKE_START_MS + 4100};
    struct fleet fleet = read_part(part, "9012345678");
    struct process *process = fleet.processes.items[0];
    process->vanished = true;
    assert_int_equal(process_state(process, 0), PROCESS_RUNNING);
    assert_near(loop_figures(process->summary, 0, SPAN_RUN).frames, 75, 0);
    fleet_free(&fleet);

    part.since_ms = FAKE_START_MS;
    fleet = read_part(part, "0123456789");
    assert_near(loop_figures(fleet.processes.items[0]->summary, 0, SPAN_RUN).frames, 104, 0);
    fleet_free(&fleet);

    part.skip_ns = 4000000000;
    fleet = read_part(part, "0123456789");
    assert_int_equal(fleet.processes.count, 0);
    fleet_free(&fleet);
}

static double job_ms_after(uint64_t skip_ns, char *const *lines)
{
    struct part part = WHOLE_RUNS;
    struct fleet fleet = {0};
    part.skip_ns = skip_ns;
    for (size_t i = 0; i < WINDOWS; i++)
        add_line(&part, &fleet, lines[i]);
    double ms =
        fleet.processes.items[0]->summary->contexts.items->in[SPAN_RUN].framed_self_ns / 1e6;
    part_clear(&part);
    fleet_free(&fleet);
    return ms;
}

/* Each window has 100 ms of jobs. From the fourth on, those of the first three are left out. */
static void jobs_from_before_the_leading_loop_are_not_skipped_twice(void **state)
{
    (void)state;
    struct fake_program *game = fake_start("game", 1);
    char *lines[WINDOWS];
    for (size_t i = 0; i < COUNT_OF(lines); i++) {
        fake_calls(game, "worker", "/Job", 25, 4, 4);
        fake_frames(game, "main", 25, 20, 5);
        struct summary_context *job = fake_summary(game)->contexts.items;
        job->early.self_ns = i < 3 ? 0 : 300e6;
        job->in[SPAN_RUN].framed_self_ns = 100e6 * (double)(i + 1) - job->early.self_ns;
        lines[i] = strdup(fake_publish(game));
    }
    assert_near(job_ms_after(1000000000, lines), 700, 0);
    assert_near(job_ms_after(2000000000, lines), 600, 0);
    for (size_t i = 0; i < COUNT_OF(lines); i++)
        free(lines[i]);
    fake_free(game);
}

static void each_loop_of_fibers_skips_its_own_part_of_a_scope(void **state)
{
    (void)state;
    struct fake_program *game = fake_start("game", 1);
    char *lines[WINDOWS];
    for (size_t i = 0; i < COUNT_OF(lines); i++) {
        for (int loop = 0; loop < 2; loop++) {
            fake_frames(game, loop ? "match" : "lobby", 25, 20, 5);
            fake_fibers(game, loop ? "match" : "lobby");
            fake_calls(game, "worker", "/Send", 25, 4, loop ? 2 : 4);
        }
        lines[i] = strdup(fake_publish(game));
    }
    assert_near(job_ms_after(1700000000, lines), 600, 1e-6);
    for (size_t i = 0; i < COUNT_OF(lines); i++)
        free(lines[i]);
    fake_free(game);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(skipping_leaves_what_a_run_without_loading_has),
        cmocka_unit_test(times_pick_a_part_of_a_run_that_goes_on),
        cmocka_unit_test(each_loop_of_fibers_skips_its_own_part_of_a_scope),
        cmocka_unit_test(jobs_from_before_the_leading_loop_are_not_skipped_twice),
    };
    return cmocka_run_group_tests(tests, record, forget);
}

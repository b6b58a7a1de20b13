/* Merged processes against one imaginary process that did all their work. */
#include "protocol/report/column.h"
#include "tests/support/fake_program.h"
#include "tests/support/random.h"
#include "tests/support/unit.h"
#include "viewer/model/live/merge.h"
#include "viewer/model/live/view_state.h"

enum {
    PARTS = 4
};

static void work_at_random(struct fake_program *part, struct fake_program *whole, uint64_t *seed)
{
    static const char *const chains[] = {"/A", "/A>/A/B", "/A>/C", "/C", "/C>/A/B", "/Wait~"};
    fake_frames(part, "main", 10, 20, 5);
    fake_frames(whole, "main", 10, 20, 5);
    for (int i = 0; i < 6; i++) {
        const char *thread = random_below(seed, 2) ? "main" : "worker";
        const char *chain = chains[random_below(seed, COUNT_OF(chains))];
        uint64_t count = 1 + random_below(seed, 50);
        double ms = 10 * random_unit(seed);
        fake_calls(part, thread, chain, count, ms, ms);
        fake_calls(whole, thread, chain, count, ms, ms);
    }
}

static void assert_same_figures(const struct summary *sum, const struct summary *whole,
                                enum tree_kind tree)
{
    struct figures merged = {0}, expected = {0};
    struct figures_request request = {tree, NO_INDEX, HALF_CUT, false};
    assert_true(figures_compute(&merged, sum, request) &&
                figures_compute(&expected, whole, request));
    assert_int_equal(merged.rows.count, expected.rows.count);
    ARRAY_FOR_EACH (row, &expected.rows) {
        const struct row *found = row_find(&merged, row->id);
        assert_non_null(found);
        for (enum column_id column = COLUMN_COUNT; column < COLUMN_END; column++)
            for (enum span span = 0; span < SPAN_COUNT; span++)
                assert_near(fmax(column_value(column, &found->in[span]), -1),
                            fmax(column_value(column, &row->in[span]), -1), 1e-9);
    }
    figures_free(&merged);
    figures_free(&expected);
}

static void every_figure_is_that_of_the_whole(void **state)
{
    (void)state;
    for (uint64_t round = 0; round < 100; round++) {
        uint64_t seed = round;
        struct fake_program *programs[PARTS], *whole = fake_start("game", 0);
        struct merge_part parts[PARTS];
        for (uint32_t i = 0; i < PARTS; i++) {
            programs[i] = fake_start("game", i + 1);
            work_at_random(programs[i], whole, &seed);
            parts[i] = (struct merge_part){fake_summary(programs[i]), true};
        }
        struct summary *sum = merge_summaries(parts, PARTS);
        assert_same_figures(sum, fake_summary(whole), TREE_PATHS);
        assert_same_figures(sum, fake_summary(whole), TREE_CALLS);
        summary_free(sum);
        fake_free(whole);
        for (uint32_t i = 0; i < PARTS; i++)
            fake_free(programs[i]);
    }
}

static void send_from(struct fake_program *program, const char *loop, uint64_t frames, double ms)
{
    fake_frames(program, loop, frames, 20, 5);
    fake_fibers(program, loop);
    fake_calls(program, "worker", "/Send", frames, ms, ms);
}

static void loops_of_fibers_keep_their_own_parts_of_a_scope(void **state)
{
    (void)state;
    struct fake_program *one = fake_start("game", 1), *other = fake_start("game", 2);
    send_from(one, "lobby", 10, 0.2);
    send_from(one, "match", 50, 1);
    send_from(other, "match", 50, 3);
    send_from(other, "lobby", 10, 0.2);
    struct summary *sum = merge_summaries(
        (struct merge_part[]){{fake_summary(one), true}, {fake_summary(other), true}}, 2);
    struct figures figures = {0};
    assert_true(figures_compute(&figures, sum, FIGURES_DEFAULT));
    assert_near(figures.rows.items->in->frame_ms, 2, 1e-9);
    figures_free(&figures);
    summary_free(sum);
    fake_free(one);
    fake_free(other);
}

static void one_missing_histogram_leaves_the_sum_without_one(void **state)
{
    (void)state;
    struct fake_program *full = fake_start("game", 1), *cut = fake_start("game", 2);
    fake_calls(full, "main", "/A", 5, 1, 1);
    fake_calls(cut, "main", "/A", 5, 9, 9);
    fake_summary(cut)->contexts.items[0].in[SPAN_RUN].calls.histogram = NULL;
    struct summary *sum = merge_summaries(
        (struct merge_part[]){{fake_summary(full), true}, {fake_summary(cut), true}}, 2);
    assert_null(sum->contexts.items[0].in[SPAN_RUN].calls.histogram);
    assert_non_null(sum->contexts.items[0].in[SPAN_RECENT].calls.histogram);
    summary_free(sum);
    fake_free(full);
    fake_free(cut);
}

static void requests_keep_their_kind_and_their_latencies(void **state)
{
    (void)state;
    struct fake_program *quick = fake_start("db", 1), *slow = fake_start("db", 2);
    fake_requests(quick, 900, 1, 1);
    fake_calls(quick, "worker", "/GET!", 900, 1, 1);
    fake_requests(slow, 100, 50, 2);
    fake_calls(slow, "worker", "/GET!", 100, 2, 2);
    fake_summary(slow)->threads.items[0].members = 8;
    struct summary *sum = merge_summaries(
        (struct merge_part[]){{fake_summary(quick), true}, {fake_summary(slow), true}}, 2);
    assert_int_equal(requests_loop(sum), 0);
    assert_int_equal(sum->threads.items[0].members, 8);
    assert_true(sum->contexts.items[0].request);
    struct loop_figures recent = loop_figures(sum, 0, SPAN_RECENT);
    assert_near(recent.per_second, 2000, 1e-6);
    assert_near(recent.frame_p50_ms, 1, 0.07);
    assert_near(recent.frame_p99_ms, 50, 3.5);
    assert_near(loop_figures(sum, 0, SPAN_RUN).per_second, 1000, 1e-6);
    summary_free(sum);
    fake_free(quick);
    fake_free(slow);
}

static void a_loop_is_paced_only_if_it_is_in_every_process(void **state)
{
    (void)state;
    struct fake_program *capped = fake_start("game", 1), *uncapped = fake_start("game", 2);
    fake_frames(capped, "main", 30, 16, 4);
    fake_frames(uncapped, "main", 120, 4, 4);
    fake_summary(capped)->threads.items[0].paced = true;
    struct merge_part parts[] = {{fake_summary(capped), true}, {fake_summary(uncapped), true}};
    for (size_t count = 1; count <= COUNT_OF(parts); count++) {
        struct summary *sum = merge_summaries(parts, count);
        assert_int_equal(sum->threads.items[0].paced, count == 1);
        summary_free(sum);
    }
    fake_free(capped);
    fake_free(uncapped);
}

static void sums_of_processes_pass_64_bits(void **state)
{
    (void)state;
    struct fake_program *program = fake_start("pool", 1);
    fake_calls(program, "worker", "/Job", 1000, 0x1p63 / 1e9, 0x1p63 / 1e9);
    fake_publish(program);
    struct merge_part part = {.summary = fake_summary(program)}, parts[] = {part, part, part};
    struct summary *sum = merge_summaries(parts, COUNT_OF(parts));
    struct figures figures = {0};
    assert_true(figures_compute(&figures, sum, FIGURES_DEFAULT));
    assert_near(figures.root_ms[SPAN_RUN] * 1e6 / 0x1p63, 3, 1e-9);
    assert_near(figures.rows.items[0].in[SPAN_RUN].avg_ms * 1e9 / 0x1p63, 1, 1e-9);
    figures_free(&figures);
    summary_free(sum);
    fake_free(program);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sums_of_processes_pass_64_bits),
        cmocka_unit_test(requests_keep_their_kind_and_their_latencies),
        cmocka_unit_test(a_loop_is_paced_only_if_it_is_in_every_process),
        cmocka_unit_test(every_figure_is_that_of_the_whole),
        cmocka_unit_test(loops_of_fibers_keep_their_own_parts_of_a_scope),
        cmocka_unit_test(one_missing_histogram_leaves_the_sum_without_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* The layout of random timelines, whose calls may overlap in any way. */
#include "tests/support/random.h"
#include "tests/support/unit.h"
#include "viewer/chart/timeline.h"

enum {
    FRAME_NS = 1000000,
    LANES = 3,
    CALLS = 40,
    WIDTH = 50,
};

static void assert_rows_hold_every_bar_apart(const struct timeline *timeline)
{
    uint32_t next = 0;
    for (uint32_t row = 0; row < timeline->rows.count; row++) {
        assert_int_equal(timeline->rows.items[row].first, next);
        for (double free_from_ns = 0; next < timeline->rows.items[row].end; next++) {
            struct timeline_range range = timeline_bar_range(&timeline->bars.items[next]);
            assert_int_equal(timeline->bars.items[next].row, row);
            assert_true(range.start_ns >= free_from_ns);
            free_from_ns = range.end_ns;
        }
    }
    assert_int_equal(next, LANES * CALLS);
}

static void assert_drawn_in_place(const struct timeline *timeline, uint32_t bar)
{
    const double cell_ns = (double)FRAME_NS / WIDTH;
    struct timeline_range own = timeline_bar_range(&timeline->bars.items[bar]);
    uint32_t cells[WIDTH], count = 0;
    timeline_fill_cells(timeline, timeline->bars.items[bar].row,
                        timeline_range_around(timeline, 0, INFINITY), bar, cells, WIDTH);
    for (int cell = 0; cell < WIDTH; cell++) {
        count += cells[cell] == bar;
        if (cells[cell] == bar)
            assert_true((cell + 1) * cell_ns >= own.start_ns && cell * cell_ns <= own.end_ns);
    }
    assert_true(count >= 1);
    assert_near(count * cell_ns, own.end_ns - own.start_ns, cell_ns);
}

static void every_call_has_a_place_and_can_be_seen(void **state)
{
    (void)state;
    struct timeline timeline = {0};
    for (uint64_t round = 0; round < 200; round++) {
        uint64_t seed = round;
        const char *name = "Job";
        struct summary_call calls[LANES][CALLS];
        struct summary_lane lanes[LANES];
        for (int lane = 0; lane < LANES; lane++) {
            lanes[lane] = (struct summary_lane){.name = "worker", .calls = {calls[lane], CALLS, 0}};
            for (int i = 0; i < CALLS; i++) {
                uint64_t start_ns = random_below(&seed, FRAME_NS);
                calls[lane][i] = (struct summary_call){.depth = (uint32_t)random_below(&seed, 4),
                                                       .start_ns = start_ns,
                                                       .length_ns = (FRAME_NS - start_ns) >>
                                                                    random_below(&seed, 22)};
            }
        }
        struct summary_slow_frame frame = {
            .length_ns = FRAME_NS, .detail = {.names = {&name, 1, 0}, .lanes = {lanes, LANES, 0}}};
        timeline_build(&timeline, &(struct summary){0}, &frame);
        assert_rows_hold_every_bar_apart(&timeline);
        for (uint32_t bar = 0; bar < timeline.bars.count; bar++)
            assert_drawn_in_place(&timeline, bar);
    }
    timeline_free(&timeline);
}

static void the_cause_of_a_fibers_frame_may_be_on_the_first_lane(void **state)
{
    (void)state;
    struct summary_path path = {"Job", NO_INDEX, NULL, 0};
    struct summary_call calls[] = {{.length_ns = FRAME_NS}, {.length_ns = FRAME_NS / 20}};
    struct summary_lane lanes[] = {{.calls = {calls, 1, 0}}, {.calls = {calls + 1, 1, 0}}};
    struct summary_slow_frame frame = {
        .length_ns = FRAME_NS,
        .scopes = {&(struct summary_blame){.role = ROLE_AWAITED}, 1, 0},
        .detail = {.names = {&path.name, 1, 0}, .lanes = {lanes, 2, 0}}};
    struct timeline timeline = {0};
    timeline_build(&timeline, &(struct summary){.paths = {&path, 1, 0}}, &frame);
    assert_true(timeline.bars.items[0].cause);
    assert_false(timeline.bars.items[1].cause);
    timeline_free(&timeline);
}

static void the_axis_steps_are_round(void **state)
{
    (void)state;
    assert_near(timeline_axis_step_ns((struct timeline_range){0, 64e6}, 7), 10e6, 1e-3);
    assert_near(timeline_axis_step_ns((struct timeline_range){0, 64e6}, 6), 20e6, 1e-3);
    assert_near(timeline_axis_step_ns((struct timeline_range){5e6, 5.3e6}, 7), 50e3, 1e-3);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_call_has_a_place_and_can_be_seen),
        cmocka_unit_test(the_cause_of_a_fibers_frame_may_be_on_the_first_lane),
        cmocka_unit_test(the_axis_steps_are_round),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* The layout of a flame graph. */
#include "tests/support/fake_program.h"
#include "tests/support/unit.h"
#include "viewer/chart/flame.h"

static void boxes_nest_by_name_and_leave_idle_time_out(void **state)
{
    (void)state;
    struct fake_program *game = fake_start("game", 1);
    fake_calls(game, "main", "/Step", 1, 9, 1);
    fake_calls(game, "main", "/Step>/Step/Solve", 1, 3, 3);
    fake_calls(game, "main", "/Step>/Step/Collide", 1, 2, 2);
    fake_calls(game, "main", "/Step>/Step/Nap~", 1, 3, 3);
    fake_calls(game, "main", "/Vsync~", 1, 20, 20);
    fake_calls(game, "main", "/Pump~", 1, 10, 6);
    fake_calls(game, "main", "/Pump~>/Pump/Event", 1, 4, 4);
    fake_publish(game);
    struct figures figures = {0};
    struct figures_request request = FIGURES_DEFAULT;
    request.tree = TREE_CALLS;
    assert_true(figures_compute(&figures, fake_summary(game), request));
    struct flame flame = {0};
    flame_build(&flame, &figures, SPAN_RUN);

    struct text text = {0};
    for (uint32_t i = 0; i < flame.boxes.count; i++) {
        const struct flame_box *box = &flame.boxes.items[i];
        struct flame_cells all = flame_cells(&flame, i, 0, 100),
                           step = flame_cells(&flame, i, 3, 60);
        text_addf(&text, "%u %s, to %u: %d-%d, %d-%d\n", box->depth,
                  i ? figures.rows.items[box->row].name : "all", box->end, all.first, all.end,
                  step.first, step.end);
    }
    assert_string_equal(text_string(&text), "0 all, to 6: 0-100, 0-60\n"
                                            "1 Pump, to 3: 0-40, 0-0\n"
                                            "2 Event, to 3: 0-40, 0-0\n"
                                            "1 Step, to 6: 40-100, 0-60\n"
                                            "2 Collide, to 5: 40-60, 0-20\n"
                                            "2 Solve, to 6: 60-90, 20-50\n");

    fake_calls(game, "main", "/Vsync~", 1, 20, 20);
    fake_publish(game);
    assert_true(figures_compute(&figures, fake_summary(game), request));
    flame_build(&flame, &figures, SPAN_RECENT);
    assert_int_equal(flame.boxes.count, 0);
    text_free(&text);
    flame_free(&flame);
    figures_free(&figures);
    fake_free(game);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(boxes_nest_by_name_and_leave_idle_time_out),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

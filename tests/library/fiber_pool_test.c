/* Several fibers that mark frames at one place: a server's rooms, or loops behind one wrapper. */
#include "libprof/measure/marking_fiber.h"
#include "tests/library/rooms.h"

struct setting {
    enum shape shape;
    int threads, second_place;
};

static double job_ms(enum shape shape)
{
    return shape == AWAITS_IN_NO_SCOPE || shape == AWAITS_FIRST;
}

static void in_each_setting(void (*test)(void *), int second_place)
{
    for (enum shape shape = 0; shape < SHAPES; shape++)
        for (int count = 1; count <= (shape == YIELDS_IN_SCOPE ? 1 : 3); count += 2)
            machine_run_in_child(test, &(struct setting){shape, count, second_place});
}

static void run_two_loops(void *argument)
{
    const struct setting *setting = argument;
    start_threads(setting->threads);
    add_rooms(1, (struct room){"Game", NULL, 20 * MS, 6 * MS, .shape = setting->shape});
    add_rooms(1, (struct room){"Net", NULL, 100 * MS, 2 * MS, 10 * MS, .shape = setting->shape});
    rooms[1].place = setting->second_place;
    run_for(6000 * MS);
    assert_int_equal(count_loops(), 2);
    assert_near(assert_loop(0, 1, 50, 6 + job_ms(setting->shape)).frames, 299, 0);
    assert_near(assert_loop(1, 1, 10, 2 + job_ms(setting->shape)).frames, 59, 0);
    assert_string_equal(summary->threads.items[0].name, "fibers");
    assert_string_equal(summary->threads.items[1].name, "fibers (Net)");
    const struct row *net = machine_row(figures, "/Net");
    double work_ms = 2 + job_ms(setting->shape);
    assert_int_equal(net->loop, 1);
    assert_near(net->in->frame_ms, 2, 0.04);
    assert_near(net->in->half_cut_fps, 1e3 / (work_ms - 1), 20);
    assert_near(net->in->half_cut_fps_high, net->in->half_cut_fps, 1e-9);
    assert_nothing_slow_or_lost();
}

static void fibers_that_run_other_scopes_are_other_loops(void **state)
{
    (void)state;
    in_each_setting(run_two_loops, 0);
    in_each_setting(run_two_loops, 1);
}

static void run_pool(void *argument)
{
    const struct setting *setting = argument;
    start_threads(setting->threads);
    add_rooms(8, (struct room){.period_ns = 40 * MS, .work_ns = 2 * MS, .shape = setting->shape});
    run_for(4000 * MS);
    assert_int_equal(count_loops(), 1);
    struct loop_figures loop = assert_loop(0, 8, 25, 2 + job_ms(setting->shape));
    assert_near(loop.frames, 8 * 99, 0);
    assert_near(loop.per_second, 8 * 25, 3);
    assert_near(machine_row(figures, "/Tick")->in->frame_ms, 2, 0.04);

    struct figures chosen = {0};
    assert_true(
        figures_compute(&chosen, summary, (struct figures_request){TREE_PATHS, 0, 2, false}));
    assert_near(machine_row(&chosen, "/Tick")->in->frame_ms, 2, 0.04);
    figures_free(&chosen);
    assert_nothing_slow_or_lost();
}

static void fibers_that_run_the_same_scopes_are_a_pool(void **state)
{
    (void)state;
    in_each_setting(run_pool, 0);
}

MACHINE_TEST(rooms_may_come_late_and_go)
{
    struct room room = {.period_ns = 40 * MS, .work_ns = 100 * US, .last_tick = 50};
    start_threads(3);
    add_rooms(1, (struct room){.period_ns = 40 * MS, .work_ns = 100 * US});
    run_for(2000 * MS);
    for (int round = 0; round < 4; round++) {
        add_rooms(40, room);
        run_for(1000 * MS);
        assert_int_equal(summary->threads.items->alive, 41);
        run_for(4000 * MS);
        assert_int_equal(summary->threads.items->alive, 1);
    }
    assert_int_equal(count_loops(), 1);
    assert_near(assert_loop(0, 41, 25, 0.1).frames, 549 + 4 * 40 * 49, 1);
    assert_in_range(marking_fiber_count, 41, 60);
    assert_nothing_slow_or_lost();
}

static void run_brief_rooms(void *shape)
{
    start_threads(3);
    for (int round = 0; round < 10; round++) {
        add_rooms(8, (struct room){.period_ns = 40 * MS,
                                   .work_ns = 2 * MS,
                                   .last_tick = 15,
                                   .shape = *(enum shape *)shape});
        run_for(300 * MS);
        run_for(300 * MS);
    }
    const struct row_figures *tick = machine_row(figures, "/Tick")->in;
    assert_near(tick->frame_ms, 2, 0.02);
    assert_near(tick->work_percent, 100, 1);
}

/* Each marks before its loop, and then after each wait. */
MACHINE_TEST(a_room_that_ends_with_a_mark_has_all_its_turns_in_frames)
{
    start_threads(3);
    for (int turn = 0; turn < 8 * 6 * 10; turn++) {
        int tick = turn / 8 % 6;
        resume(&rooms[turn / 48 * 8 + turn % 8]);
        if (tick)
            actor_end(on);
        actor_mark(on, 0);
        if (tick < 5) {
            compute("Tick", 2 * MS);
            actor_begin_idle(on, "Sleep");
        }
        actor_enter(on, NULL);
        wait_until(now_ns + 3 * MS);
        if (turn % 100 == 99)
            publish();
    }
    publish();
    assert_near(machine_row(figures, "/Tick")->in->frame_ms, 2, 0.02);
}

static void what_a_room_runs_outside_its_frames_is_in_no_figure_per_frame(void **state)
{
    (void)state;
    machine_run_in_child(run_brief_rooms, &(enum shape){IDLES_SUSPENDED});
    machine_run_in_child(run_brief_rooms, &(enum shape){MARKS_LAST});
}

MACHINE_TEST(a_first_frame_without_scopes_makes_no_loop_of_its_own)
{
    start_threads(3);
    add_rooms(4, (struct room){.period_ns = 40 * MS, .work_ns = 2 * MS});
    run_for(1000 * MS);
    resume(&rooms[4]);
    actor_mark(on, 0);
    actor_begin_idle(on, "Sleep");
    actor_enter(on, NULL);
    add_rooms(1, (struct room){.period_ns = 40 * MS,
                               .work_ns = 2 * MS,
                               .due_ns = 40 * MS,
                               .ticks = 1,
                               .last_tick = 2});
    run_for(1000 * MS);
    assert_int_equal(count_loops(), 1);
}

MACHINE_TEST(rooms_that_began_with_other_scopes_prove_to_be_one_pool)
{
    static const char *const commands[] = {"Get", "Set", "Del", "Scan"};
    start_threads(3);
    add_rooms(8, (struct room){.period_ns = 40 * MS, .work_ns = 2 * MS});
    for (int frame = 0; frame < 200; frame++) {
        for (int i = 0; i < room_count; i++)
            rooms[i].tick = commands[frame < 20 ? (uint64_t)i % 4 : random_below(&seed, 4)];
        run_for(40 * MS);
        assert_true(frame != 19 || count_loops() == 4);
    }
    assert_int_equal(count_loops(), 1);
    struct loop_figures loop = assert_loop(0, 8, 25, 2);
    assert_near(loop.frames, 8 * 199, 0);
    assert_near(loop.per_second, 8 * 25, 2);
    assert_near(loop.p50_ms, 2, 0.15);
    assert_near(machine_row(figures, "/Get")->in->frame_ms, 0.5, 0.05);
    assert_near(machine_row(figures, "/Get")->in->work_percent, 25, 3);
    assert_nothing_slow_or_lost();
}

static void end_first_room(bool after_mark)
{
    start_threads(3);
    add_rooms(4, (struct room){.period_ns = 40 * MS, .work_ns = 2 * MS});
    run_for(1000 * MS);
    wait_until(rooms->due_ns);
    resume(rooms);
    actor_end(on);
    if (after_mark)
        actor_mark(on, 0);
    actor_enter(on, NULL);
    rooms->due_ns = UINT64_MAX;
    run_for(800 * MS);
}

static void replace_first_room(void *after_mark)
{
    end_first_room(*(bool *)after_mark);
    resume(rooms);
    compute("LoadMap", 100 * US);
    actor_enter(on, NULL);
    rooms->ticks = 0;
    rooms->due_ns = rooms[3].due_ns + 10 * MS;
    run_for(2000 * MS);
    assert_near(loop_figures(summary, 0, SPAN_RUN).frame_max_ms, 40, 0.2);
    assert_nothing_slow_or_lost();
}

static void no_frame_runs_from_a_room_that_left_to_the_next_with_its_address(void **state)
{
    (void)state;
    machine_run_in_child(replace_first_room, &(bool){true});
    machine_run_in_child(replace_first_room, &(bool){false});
}

MACHINE_TEST(a_fiber_that_only_has_an_ended_rooms_address_cannot_stall)
{
    end_first_room(false);
    resume(rooms);
    actor_begin(on, "Read");
    actor_enter(on, NULL);
    run_for(3000 * MS);
    assert_false(summary_stalled(summary));
    assert_int_equal(summary->threads.items->alive, 3);
}

MACHINE_TEST(an_event_loop_that_marks_its_turns_keeps_them_apart_from_its_rooms_frames)
{
    start_threads(1);
    for (int turn = 0; turn < 600; turn++) {
        actor_mark(0, 1);
        actor_begin_idle(0, "Poll");
        actor_sleep(0, 4 * MS);
        actor_end(0);
        resume(&rooms[turn % 10]);
        if (turn >= 10)
            actor_end(0);
        actor_mark(0, 0);
        compute("Tick", MS);
        actor_begin_idle(0, "Sleep");
        actor_enter(0, NULL);
    }
    publish();
    assert_int_equal(count_loops(), 2);
    assert_near(loop_figures(summary, 0, SPAN_RUN).fps, 200, 4);
    assert_loop(1, 10, 20, 1);
}

static void mark_in_new_fibers(void *count)
{
    static char fibers[MARKING_FIBERS];
    for (int i = 0; i < *(int *)count; i++) {
        prof_fiber_enter(&fibers[i]);
        actor_mark_here(0);
    }
    prof_fiber_leave();
}

MACHINE_TEST(fibers_that_mark_once_take_little_memory)
{
    start_threads(1);
    actor_call(0, mark_in_new_fibers, &(int){5000});
    assert_in_range(marking_fiber_count, 1, 4096);
    publish();
    assert_near(loop_figures(summary, 0, SPAN_RUN).frames, 4999, 0);
}

MACHINE_TEST(marks_past_the_limit_are_counted_as_lost)
{
    add_tenants();
    run_for(1000 * MS);
    actor_call(0, mark_in_new_fibers, &(int){MARKING_FIBERS});
    run_for(1000 * MS);
    assert_int_equal(summary->losses[LOSS_MARKS], 6);
    assert_near(loop_figures(summary, 0, SPAN_RUN).fps, 1000.0 / 120, 0.01);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(fibers_that_run_other_scopes_are_other_loops),
        cmocka_unit_test(fibers_that_run_the_same_scopes_are_a_pool),
        cmocka_unit_test(rooms_may_come_late_and_go),
        cmocka_unit_test(a_room_that_ends_with_a_mark_has_all_its_turns_in_frames),
        cmocka_unit_test(what_a_room_runs_outside_its_frames_is_in_no_figure_per_frame),
        cmocka_unit_test(a_first_frame_without_scopes_makes_no_loop_of_its_own),
        cmocka_unit_test(rooms_that_began_with_other_scopes_prove_to_be_one_pool),
        cmocka_unit_test(no_frame_runs_from_a_room_that_left_to_the_next_with_its_address),
        cmocka_unit_test(a_fiber_that_only_has_an_ended_rooms_address_cannot_stall),
        cmocka_unit_test(an_event_loop_that_marks_its_turns_keeps_them_apart_from_its_rooms_frames),
        cmocka_unit_test(fibers_that_mark_once_take_little_memory),
        cmocka_unit_test(marks_past_the_limit_are_counted_as_lost),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

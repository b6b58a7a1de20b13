/* Named and guessed frame marks, and Tracy's zones, on a fake clock. */
#include "tests/library/actors.h"

static const char loop_place;

static const struct frame_counters *frames_of_run(void)
{
    const struct summary *summary = machine_publish()->summary;
    assert_int_equal(summary->threads.count, 1);
    return &summary->threads.items[0].frames[SPAN_RUN];
}

static void expect_frames(uint64_t count, uint64_t work_ns)
{
    const struct frame_counters *frames = frames_of_run();
    assert_int_equal(frames->work.count, count);
    assert_int_equal(frames->work.sum_ns, count * work_ns);
}

static void mark_named(const char *name, unsigned edges)
{
    prof_frame_named(prof_lookup(name), edges);
}

MACHINE_TEST(guessed_marks_give_way_to_the_programs_own)
{
    assert_true(prof_frame_guessed(&loop_place));
    machine_work(1 * MS);
    for (int frame = 0; frame <= 10; frame++) {
        prof_frame();
        machine_work(4 * MS);
        assert_false(prof_frame_guessed(&loop_place));
        machine_work(1 * MS);
    }
    expect_frames(10, 5 * MS);
}

MACHINE_TEST(a_thread_that_has_left_its_guessed_loop_does_not_stall)
{
    for (int frame = 0; frame <= 10; frame++) {
        prof_frame_guessed(&loop_place);
        machine_work(5 * MS);
    }
    prof_frame_guessed(NULL);
    machine_work(3000 * MS);
    assert_false(summary_stalled(machine_publish()->summary));
    prof_frame_guessed(&loop_place);
    expect_frames(10, 5 * MS);
}

MACHINE_TEST(named_marks_do_not_cut_the_main_frames)
{
    for (int frame = 0; frame <= 10; frame++) {
        mark_named("physics", PROF_FRAME_END_ | PROF_FRAME_BEGIN_);
        machine_work(2 * MS);
        prof_frame();
        machine_work(3 * MS);
    }
    expect_frames(10, 5 * MS);
}

MACHINE_TEST(of_two_names_a_thread_keeps_to_the_first)
{
    for (int frame = 0; frame <= 10; frame++) {
        mark_named("render", PROF_FRAME_END_ | PROF_FRAME_BEGIN_);
        machine_work(2 * MS);
        mark_named("physics", PROF_FRAME_END_ | PROF_FRAME_BEGIN_);
        machine_work(3 * MS);
    }
    expect_frames(10, 5 * MS);
}

MACHINE_TEST(the_gap_between_discontinuous_frames_is_length_but_no_work)
{
    for (int frame = 0; frame < 10; frame++) {
        mark_named("audio", PROF_FRAME_BEGIN_);
        machine_work(2 * MS);
        mark_named("audio", PROF_FRAME_END_);
        machine_sleep(8 * MS);
    }
    machine_sleep(3000 * MS);
    assert_false(summary_stalled(machine_publish()->summary));
    expect_frames(10, 2 * MS);
    assert_int_equal(frames_of_run()->length_ns, 10 * 2 * MS + 9 * 8 * MS);
    assert_near(machine_row(machine_publish(), "/(unscoped)")->in[SPAN_RUN].self_ms, 20, 1e-6);
}

MACHINE_TEST(named_frames_leave_the_headline_to_a_later_loop_of_plain_ones)
{
    actor_start(0, "game");
    for (int frame = 0; frame < 10; frame++) {
        mark_named("audio", PROF_FRAME_BEGIN_);
        machine_work(2 * MS);
        mark_named("audio", PROF_FRAME_END_);
        actor_mark(0, 0);
        actor_scope(0, "/Step", 8 * MS);
    }
    const struct summary *summary = machine_publish()->summary;
    assert_string_equal(summary->threads.items[headline_loop(summary)].name, "game");
}

MACHINE_TEST(a_name_that_has_rested_for_long_gives_up_its_thread)
{
    mark_named("loading", PROF_FRAME_BEGIN_);
    machine_work(5 * MS);
    mark_named("loading", PROF_FRAME_END_);
    machine_work(1500 * MS);
    for (int frame = 0; frame < 10; frame++) {
        mark_named("render", PROF_FRAME_END_ | PROF_FRAME_BEGIN_);
        machine_work(5 * MS);
    }
    expect_frames(10, 5 * MS);
}

MACHINE_TEST(a_zone_is_one_row_and_each_later_name_a_row_below_it)
{
    static struct prof_site site = {NULL, PROF_BLOCK_, 1, "/a/b", "zone.c"};
    uint64_t zone = prof_zone_begin(&site);
    prof_zone_name(zone, "x/y and more", 3);
    machine_work(2 * MS);
    prof_zone_name(zone, "z", 1);
    machine_work(3 * MS);
    uint64_t inner = prof_block_begin(prof_zone_lookup("inner", 5));
    prof_zone_name(zone, "too late", 8);
    machine_work(1 * MS);
    prof_zone_end(inner);
    prof_zone_end(zone);

    assert_int_equal(prof_depth(), 0);
    const struct figures *figures = machine_publish();
    assert_int_equal(figures->summary->losses[LOSS_UNBALANCED], 0);
    assert_int_equal(figures->summary->paths.count, 4);
    machine_row(figures, "/∕a∕b/x∕y");
    machine_row(figures, "/∕a∕b/z/inner");
}

MACHINE_TEST(a_zone_that_is_named_by_ids_does_not_use_up_the_paths)
{
    for (int id = 0; id < 20000; id++) {
        char name[16];
        uint64_t zone = prof_block_begin(prof_zone_lookup("Entity", 6));
        prof_zone_name(zone, name, (size_t)sprintf(name, "%d", id));
        prof_zone_end(zone);
    }
    assert_int_equal(machine_publish()->summary->paths.count, 1 + 100);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(guessed_marks_give_way_to_the_programs_own),
        cmocka_unit_test(a_thread_that_has_left_its_guessed_loop_does_not_stall),
        cmocka_unit_test(named_marks_do_not_cut_the_main_frames),
        cmocka_unit_test(of_two_names_a_thread_keeps_to_the_first),
        cmocka_unit_test(the_gap_between_discontinuous_frames_is_length_but_no_work),
        cmocka_unit_test(named_frames_leave_the_headline_to_a_later_loop_of_plain_ones),
        cmocka_unit_test(a_name_that_has_rested_for_long_gives_up_its_thread),
        cmocka_unit_test(a_zone_is_one_row_and_each_later_name_a_row_below_it),
        cmocka_unit_test(a_zone_that_is_named_by_ids_does_not_use_up_the_paths),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

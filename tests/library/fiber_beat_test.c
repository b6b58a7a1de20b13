/* Fibers that wait for their next frame in no scope, and so seem to end after each. */
#include "tests/library/fiber_rig.h"

enum {
    PERIOD_MS = 40,
    ROUNDS = 300,
};

static char fibers[8];

struct rooms {
    int count, threads;
    uint64_t apart_ns; /* from each to the next */
    bool awaits;
};

static void await_query(const void *fiber)
{
    actor_begin(on, "Query");
    actor_enter(on, NULL);
    idle_until(now_ns + 2 * MS);
    resume(fiber);
    actor_end(on);
}

/* 2 ms of work, and as much again if it awaits. */
static void run_frame(const void *fiber, int place, bool awaits)
{
    resume(fiber);
    actor_mark(on, place);
    compute("Update", MS);
    if (awaits)
        await_query(fiber);
    compute("Send", MS);
    actor_enter(on, NULL);
}

static void run_rooms(void *argument)
{
    const struct rooms *rooms = argument;
    start_threads(rooms->threads);
    for (uint64_t round = 0; round < ROUNDS; round++) {
        for (int room = 0; room < rooms->count; room++) {
            idle_until(round * PERIOD_MS * MS + (uint64_t)room * rooms->apart_ns);
            run_frame(&fibers[room], 0, rooms->awaits);
        }
    }
    publish();
    assert_int_equal(count_loops(), 1);
    assert_loop(0, (uint32_t)rooms->count, 1e3 / PERIOD_MS, rooms->awaits ? 4 : 2);
    assert_nothing_slow_or_lost();
}

static void rooms_that_never_overlap_are_not_taken_for_one_loop(void **state)
{
    (void)state;
    for (int awaits = 0; awaits < 2; awaits++) {
        machine_run_in_child(run_rooms, &(struct rooms){2, 3, 13 * MS, awaits});
        machine_run_in_child(run_rooms, &(struct rooms){4, 3, 10 * MS, awaits});
        machine_run_in_child(run_rooms, &(struct rooms){4, 1, 10 * MS, awaits});
        machine_run_in_child(run_rooms, &(struct rooms){8, 1, 0, awaits});
    }
}

static void run_frames_on_addresses(void *count)
{
    start_threads(3);
    for (uint64_t frame = 0; frame < ROUNDS; frame++) {
        idle_until(frame * PERIOD_MS * MS);
        run_frame(&fibers[frame % (uint64_t) * (int *)count], 0, true);
    }
    publish();
    assert_int_equal(count_loops(), 1);
    assert_loop(0, 1, 1e3 / PERIOD_MS, 4);
}

static void frames_that_have_two_addresses_or_a_large_pool_stay_one_loop(void **state)
{
    (void)state;
    machine_run_in_child(run_frames_on_addresses, &(int){2});
    machine_run_in_child(run_frames_on_addresses, &(int){COUNT_OF(fibers)});
}

/* Until then, nothing tells them from one loop. */
MACHINE_TEST(a_hitch_that_makes_two_even_rooms_overlap_is_kept)
{
    start_threads(3);
    for (uint64_t frame = 0; frame < 100; frame++) {
        idle_until(frame * PERIOD_MS * MS / 2);
        run_frame(&fibers[frame % 2], 0, true);
    }
    idle_until(50 * PERIOD_MS * MS);
    actor_enter(2, fibers);
    actor_mark(2, 0);
    actor_scope(2, "Update", MS);
    actor_begin(2, "Pathfind");
    threads = 2;
    idle_until(now_ns + PERIOD_MS * MS / 2);
    run_frame(&fibers[1], 0, true);
    idle_until(now_ns + 30 * MS);
    actor_end(2);
    actor_enter(2, NULL);
    run_frame(fibers, 0, true);
    publish();
    assert_int_equal(summary->slow_frame_count, 1);
    const struct summary_blame *cause = slow_frame_cause(summary->slow_frames.items);
    assert_string_equal(summary->paths.items[cause->path].name, "Pathfind");
}

static void run_with_other_marks(void *count)
{
    uint64_t rooms = (uint64_t) * (int *)count;
    start_threads(3);
    for (uint64_t round = 0; round < ROUNDS; round++) {
        for (uint64_t room = 0; room < rooms; room++) {
            idle_until((round * PERIOD_MS + room * 7) * MS);
            run_frame(&fibers[room], round == 0 ? 1 : round == ROUNDS - 1 ? 2 : 0, true);
        }
    }
    publish();
    assert_int_equal(count_loops(), 1);
    assert_near(assert_loop(0, (uint32_t)rooms, 1e3 / PERIOD_MS, 4).frames, rooms * (ROUNDS - 1),
                rooms);
    assert_near(machine_row(figures, "/Update")->in->frame_ms, 1, 0.01);
    assert_nothing_slow_or_lost();
}

static void a_mark_before_the_loop_or_after_it_is_the_same_loops(void **state)
{
    (void)state;
    machine_run_in_child(run_with_other_marks, &(int){1});
    machine_run_in_child(run_with_other_marks, &(int){3});
}

MACHINE_TEST(a_fiber_that_gets_an_ended_ones_address_may_be_another_loops)
{
    start_threads(3);
    for (uint64_t round = 0; round < ROUNDS; round++) {
        for (uint64_t room = 0; room < 4; room++) {
            idle_until((round * PERIOD_MS + room * 7) * MS);
            run_frame(&fibers[room], round >= 50 && room < 2, true);
        }
    }
    publish();
    assert_int_equal(count_loops(), 2);
    assert_near(loop_figures(summary, 1, SPAN_RUN).frames, 2 * (ROUNDS - 51), 2);
}

MACHINE_TEST(two_loops_whose_frames_take_turns_at_one_address_are_parted)
{
    start_threads(3);
    for (uint64_t frame = 0; frame < 4UL * ROUNDS; frame++) {
        idle_until(frame * PERIOD_MS * MS / 2);
        resume(fibers);
        actor_mark(on, (int)(frame % 2));
        compute(frame % 2 ? "Draw" : "Logic", frame % 2 ? 3 * MS : MS);
        await_query(fibers);
        actor_enter(on, NULL);
    }
    publish();
    assert_int_equal(count_loops(), 2);
    for (uint32_t loop = 0; loop < 2; loop++)
        assert_near(loop_figures(summary, loop, SPAN_RUN).fps, 1e3 / PERIOD_MS, 0.3);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rooms_that_never_overlap_are_not_taken_for_one_loop),
        cmocka_unit_test(frames_that_have_two_addresses_or_a_large_pool_stay_one_loop),
        cmocka_unit_test(a_hitch_that_makes_two_even_rooms_overlap_is_kept),
        cmocka_unit_test(a_mark_before_the_loop_or_after_it_is_the_same_loops),
        cmocka_unit_test(a_fiber_that_gets_an_ended_ones_address_may_be_another_loops),
        cmocka_unit_test(two_loops_whose_frames_take_turns_at_one_address_are_parted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* Process states and the limit on processes, on a fake clock. */
#include "viewer/model/fleet.h"

#include "tests/support/unit.h"
#include "viewer/base/or_die.h"
#include "viewer/model/restart.h"

#include <stdio.h>

#define AT(seconds) ((uint64_t)((1000 + (seconds)) * 1e9))

/* Its uptime is half a second for each summary. */
static struct summary *summary_of(unsigned run, uint64_t sequence)
{
    struct summary *summary = summary_new();
    char name[16];
    snprintf(name, sizeof name, "run%u", run);
    summary->run = summary_keep(summary, name);
    summary->pid = run;
    summary->sequence = sequence;
    summary->uptime_ns = sequence * 500000000;
    return summary;
}

static struct process *add(struct fleet *fleet, struct summary *summary, bool recorded,
                           uint64_t now_ns)
{
    return fleet_add(
        fleet, &(struct arrival){.summary = summary, .recorded = recorded, .received_ns = now_ns});
}

static void states_follow_the_time(void **state)
{
    (void)state;
    struct fleet fleet = {0};
    struct process *process = add(&fleet, summary_of(1, 1), false, AT(0));
    assert_int_equal(process_state(process, AT(-1)), PROCESS_RUNNING);
    assert_int_equal(process_state(process, AT(1.9)), PROCESS_RUNNING);
    assert_int_equal(process_state(process, AT(2)), PROCESS_SILENT);
    assert_int_equal(process_state(process, AT(29.9)), PROCESS_SILENT);
    assert_int_equal(process_state(process, AT(30)), PROCESS_GONE);

    or_die(array_push(&process->summary->stacks))->frame_work_ns = 3000000000;
    assert_int_equal(process_state(process, AT(1)), PROCESS_STALLED);
    assert_int_equal(process_state(process, AT(2)), PROCESS_SILENT);
    process->vanished = true;
    assert_int_equal(process_state(process, AT(1)), PROCESS_GONE);

    assert_ptr_equal(add(&fleet, summary_of(1, 2), false, AT(40)), process);
    assert_int_equal(process_state(process, AT(40)), PROCESS_RUNNING);
    process->summary->last = true;
    assert_int_equal(process_state(process, AT(99)), PROCESS_EXITED);

    process = add(&fleet, summary_of(2, 1), true, AT(0));
    assert_int_equal(process_state(process, AT(99)), PROCESS_RUNNING);
    fleet_free(&fleet);
}

static void a_run_is_held_once_and_never_goes_back(void **state)
{
    (void)state;
    struct fleet fleet = {0};
    struct process *process = add(&fleet, summary_of(1, 5), false, AT(0));
    assert_null(add(&fleet, summary_of(1, 5), false, AT(1)));
    assert_null(add(&fleet, summary_of(1, 4), true, AT(1)));
    assert_int_equal(process->heard_ns, AT(0));
    assert_non_null(add(&fleet, summary_of(1, 6), true, AT(1)));
    assert_int_equal(process_state(process, AT(4)), PROCESS_SILENT);
    assert_int_equal(fleet.processes.count, 1);
    fleet_free(&fleet);
}

static void past_the_limit_the_longest_gone_make_room(void **state)
{
    (void)state;
    struct fleet fleet = {0};
    for (unsigned run = 0; run < FLEET_MAX_PROCESSES; run++)
        add(&fleet, summary_of(run, 1), false, AT(run == 20 ? 0 : 1));
    assert_null(add(&fleet, summary_of(5000, 1), false, AT(5)));
    assert_int_equal(fleet.refused, 1);

    uint64_t dropped_id = fleet.processes.items[20]->id;
    fleet.processes.items[10]->summary->last = true;
    fleet.processes.items[20]->vanished = true;
    assert_non_null(add(&fleet, summary_of(5000, 2), false, AT(5)));
    assert_int_equal(fleet.processes.count, FLEET_MAX_PROCESSES);
    assert_null(fleet_find(&fleet, dropped_id));
    assert_int_equal(fleet.dropped, 1);
    assert_int_equal(fleet.processes.items[20]->summary->pid, 21);
    ARRAY_FOR_EACH (process, &fleet.processes)
        assert_ptr_equal(fleet_find(&fleet, (*process)->id), *process);
    fleet_free(&fleet);
}

static void only_those_long_ended_are_forgotten(void **state)
{
    (void)state;
    struct fleet fleet = {0};
    for (unsigned run = 0; run < 4; run++)
        add(&fleet, summary_of(run, 1), false, AT(run == 3 ? 15 : 0))->vanished = run != 1;
    fleet_forget_ended(&fleet, 10000000000, AT(20));
    assert_int_equal(fleet.processes.count, 2);
    assert_int_equal(fleet.processes.items[0]->summary->pid, 1);
    assert_int_equal(fleet.processes.items[1]->summary->pid, 3);
    fleet_free(&fleet);
}

static void a_suspended_viewer_declares_nobody_gone(void **state)
{
    (void)state;
    struct fleet fleet = {0};
    struct process *gone = add(&fleet, summary_of(1, 1), false, AT(-50));
    struct process *alive = add(&fleet, summary_of(2, 1), false, AT(0));
    fleet_note_listening(&fleet, AT(0));
    fleet_note_listening(&fleet, AT(45));
    assert_int_equal(process_state(gone, AT(45)), PROCESS_GONE);
    assert_int_equal(process_state(alive, AT(45)), PROCESS_SILENT);
    for (int second = 46; second <= 75; second++)
        fleet_note_listening(&fleet, AT(second));
    assert_int_equal(process_state(alive, AT(75)), PROCESS_GONE);
    fleet_free(&fleet);
}

static struct process *add_run(struct fleet *fleet, unsigned run, uint64_t start_s, uint64_t end_s)
{
    struct summary *summary = summary_of(run, 2 * (end_s - start_s));
    summary->time_ms = 1000 * end_s;
    return add(fleet, summary, false, AT(0));
}

static void a_restart_overlaps_the_run_before_by_a_tenth_at_most(void **state)
{
    (void)state;
    struct fleet fleet = {0};
    struct process *first = add_run(&fleet, 1, 0, 100), *second = add_run(&fleet, 2, 90, 189);
    assert_false(restart_is_of(second, first));
    add_run(&fleet, 2, 90, 190);
    assert_true(restart_is_of(second, first));
    assert_false(restart_is_of(first, second));

    struct process *third = add_run(&fleet, 3, 200, 201);
    assert_true(restart_is_of(third, second));
    second->summary->host = "elsewhere";
    assert_false(restart_is_of(third, second));
    assert_true(restart_is_of(third, first));
    first->summary->name = "another";
    assert_false(restart_is_of(third, first));
    assert_true(restart_follows((struct period){5, 505}, (struct period){0, 10}));
    fleet_free(&fleet);
}

static void copies_are_told_apart_in_bounded_memory(void **state)
{
    (void)state;
    struct fleet fleet = {0};
    for (unsigned run = 0; run < 50000; run++) {
        add(&fleet, summary_of(run, 1), false, AT(0))->vanished = true;
        fleet_forget_ended(&fleet, 0, AT(0));
        assert_null(add(&fleet, summary_of(run < 5000 ? 0 : run - 5000, 1), false, AT(0)));
    }
    assert_int_equal(fleet.run_count, 50000);
    assert_in_range(fleet.absent[0].count + fleet.absent[1].count, FLEET_MAX_PROCESSES, 20000);
    fleet_free(&fleet);
}

static void a_child_that_vanishes_has_exited(void **state)
{
    (void)state;
    struct fleet fleet = {0};
    struct process *child = add(&fleet, summary_of(1, 1), false, AT(0));
    child->summary->parent_pid = 7;
    or_die(array_push(&child->summary->stacks))->frame_work_ns = 3000000000;
    assert_string_equal(process_state_label(process_state(child, AT(1)), child->summary), "child");
    assert_int_equal(process_state(child, AT(2)), PROCESS_EXITED);
    child->pid_lives = true;
    assert_int_equal(process_state(child, AT(99)), PROCESS_SILENT);
    child->vanished = true;
    assert_int_equal(process_state(child, AT(1)), PROCESS_EXITED);
    assert_string_equal(process_state_label(PROCESS_EXITED, child->summary), "child done");
    fleet_free(&fleet);
}

/* With a note, the frame comes with its detail. */
static struct summary *with_slow_frame(struct summary *summary, uint64_t id, const char *note)
{
    struct summary_slow_frame *frame = pushed(&summary->slow_frames);
    frame->id = id;
    if (note) {
        *pushed(&frame->detail.notes) = summary_keep(summary, note);
        *pushed(&frame->detail.names) = summary_keep(summary, "Job");
        pushed(&frame->detail.gauges)->name = summary_keep(summary, "/Bodies");
        struct summary_lane *lane = pushed(&frame->detail.lanes);
        lane->name = summary_keep(summary, "worker-1");
        pushed(&lane->calls)->length_ns = id;
    }
    return summary;
}

static void a_detail_stays_for_as_long_as_its_frame_is_listed(void **state)
{
    (void)state;
    struct fleet fleet = {0};
    add(&fleet, with_slow_frame(summary_of(1, 1), 5, "five"), true, AT(0));
    add(&fleet, with_slow_frame(summary_of(2, 1), 6, "another run's"), true, AT(0));
    struct summary *later = with_slow_frame(with_slow_frame(summary_of(1, 3), 5, NULL), 6, NULL);
    add(&fleet, summary_hold(later), true, AT(1));
    const struct summary_slow_frame *frames = later->slow_frames.items;
    assert_int_equal(frames[1].detail.lanes.count, 0);
    assert_null(add(&fleet, with_slow_frame(summary_of(1, 2), 6, "six"), true, AT(1)));

    struct process *process = add(&fleet, summary_of(1, 4), true, AT(2));
    assert_true(summary_bytes(process->summary) < summary_bytes(later));
    fleet_free(&fleet);
    assert_string_equal(frames[0].detail.notes.items[0], "five");
    assert_string_equal(frames[0].detail.names.items[0], "Job");
    assert_string_equal(frames[0].detail.gauges.items[0].name, "/Bodies");
    assert_string_equal(frames[0].detail.lanes.items[0].name, "worker-1");
    assert_int_equal(frames[0].detail.lanes.items[0].calls.items[0].length_ns, 5);
    assert_string_equal(frames[1].detail.notes.items[0], "six");
    summary_free(later);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(states_follow_the_time),
        cmocka_unit_test(a_run_is_held_once_and_never_goes_back),
        cmocka_unit_test(past_the_limit_the_longest_gone_make_room),
        cmocka_unit_test(only_those_long_ended_are_forgotten),
        cmocka_unit_test(a_suspended_viewer_declares_nobody_gone),
        cmocka_unit_test(a_restart_overlaps_the_run_before_by_a_tenth_at_most),
        cmocka_unit_test(copies_are_told_apart_in_bounded_memory),
        cmocka_unit_test(a_child_that_vanishes_has_exited),
        cmocka_unit_test(a_detail_stays_for_as_long_as_its_frame_is_listed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

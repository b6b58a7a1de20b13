/* Why a slow frame's thread did not compute, and how long threads wait for a core. */
#include "tests/library/actors.h"

static const struct summary *summary;

static const struct summary_slow_frame *only_slow_frame(void)
{
    summary = machine_publish()->summary;
    assert_int_equal(summary->slow_frames.count, 1);
    return summary->slow_frames.items;
}

static void frame_with(void (*delay)(uint64_t), uint64_t ns)
{
    {
        PROF_SCOPE("/Step");
        machine_work(2 * MS);
        if (delay)
            delay(ns);
    }
    {
        PROF_IDLE("/Vsync");
        machine_sleep(10 * MS);
    }
    prof_frame();
}

static void frames_then(void (*delay)(uint64_t), uint64_t ns)
{
    for (int i = 0; i < 100; i++)
        frame_with(NULL, 0);
    frame_with(delay, ns);
}

static void fault_in(uint64_t ns)
{
    machine_interruptions.major_faults += 40;
    machine_sleep(ns);
}

static void touch_new_pages(uint64_t ns)
{
    machine_interruptions.minor_faults += 50000;
    machine_work(ns);
}

static void compute_and_be_preempted(uint64_t ns)
{
    machine_work(ns / 4);
    machine_preempt(ns);
}

MACHINE_TEST(a_frame_that_computes_too_much_is_not_excused_by_preemption)
{
    frames_then(compute_and_be_preempted, 80 * MS);
    assert_int_equal(only_slow_frame()->reason, REASON_UNKNOWN);
}

MACHINE_TEST(off_the_cpu_says_why)
{
    void (*delays[])(uint64_t) = {machine_work, machine_sleep,   machine_preempt,
                                  fault_in,     touch_new_pages, machine_stop};
    enum off_cpu_reason reasons[] = {REASON_UNKNOWN,     REASON_BLOCKED,     REASON_NO_CORE,
                                     REASON_PAGE_FAULTS, REASON_PAGE_FAULTS, REASON_STOPPED};
    for (size_t i = 0; i < COUNT_OF(delays); i++)
        frames_then(delays[i], 40 * MS);
    summary = machine_publish()->summary;
    assert_int_equal(summary->slow_frames.count, COUNT_OF(reasons));
    for (size_t i = 0; i < COUNT_OF(reasons); i++)
        assert_int_equal(summary->slow_frames.items[i].reason, reasons[i]);
}

static void sleep_and_be_preempted(uint64_t ns)
{
    machine_sleep(ns);
    machine_preempt(100 * US);
}

/* The frames since the scheduler was last asked have waited, in all, as long as this one slept. */
MACHINE_TEST(a_sleep_is_not_excused_when_the_machine_has_lately_become_crowded)
{
    for (int frame = 0; frame < 5200; frame++) {
        if (frame % 40 == 0)
            collector_examine();
        frame_with(frame < 5000 ? NULL : machine_preempt, 900 * US);
    }
    frame_with(sleep_and_be_preempted, 36 * MS);
    assert_int_not_equal(only_slow_frame()->reason, REASON_NO_CORE);
}

MACHINE_TEST(a_sleep_is_not_excused_by_waits_from_before_the_first_scope)
{
    machine_preempt(40 * MS);
    frames_then(sleep_and_be_preempted, 40 * MS);
    assert_int_not_equal(only_slow_frame()->reason, REASON_NO_CORE);
}

MACHINE_TEST(preempted_frames_do_not_crowd_out_the_programs_own)
{
    for (int i = 0; i < 20; i++)
        frames_then(machine_work, 10 * MS);
    for (uint64_t i = 0; i < 100; i++)
        frames_then(machine_preempt, (50 + i % 7) * MS);
    summary = machine_publish()->summary;
    size_t own = 0;
    ARRAY_FOR_EACH (frame, &summary->slow_frames)
        own += frame->reason != REASON_NO_CORE;
    assert_int_equal(own, 20);
}

static void touch_costly_pages(uint64_t ns)
{
    machine_interruptions.minor_faults += ns / (3 * US);
    machine_interruptions.kernel_ns += ns;
    machine_work(ns);
}

static void compute_on_new_pages(uint64_t ns)
{
    machine_interruptions.minor_faults += ns / (3 * US);
    machine_interruptions.kernel_ns += ns / 8;
    machine_work(ns);
}

MACHINE_TEST(costly_page_faults_are_known_by_the_kernels_time)
{
    frames_then(touch_costly_pages, 40 * MS);
    frames_then(compute_on_new_pages, 40 * MS);
    summary = machine_publish()->summary;
    assert_int_equal(summary->slow_frames.count, 2);
    assert_int_equal(summary->slow_frames.items[0].reason, REASON_PAGE_FAULTS);
    assert_int_equal(summary->slow_frames.items[1].reason, REASON_UNKNOWN);
}

MACHINE_TEST(waits_for_a_core_are_summed_though_no_frame_is_slow)
{
    for (uint64_t window = 1; window <= 2; window++) {
        if (window == 2) {
            actor_start(0, "worker");
            actor_scope(0, "/Job", MS);
        }
        for (int i = 0; i < 50; i++)
            frame_with(machine_preempt, 2 * MS);
        summary = machine_publish()->summary;
        assert_int_equal(summary->core_wait_ns, window * 100 * MS);
        assert_int_equal(summary->slow_frame_count, 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_frame_that_computes_too_much_is_not_excused_by_preemption),
        cmocka_unit_test(off_the_cpu_says_why),
        cmocka_unit_test(a_sleep_is_not_excused_when_the_machine_has_lately_become_crowded),
        cmocka_unit_test(a_sleep_is_not_excused_by_waits_from_before_the_first_scope),
        cmocka_unit_test(preempted_frames_do_not_crowd_out_the_programs_own),
        cmocka_unit_test(costly_page_faults_are_known_by_the_kernels_time),
        cmocka_unit_test(waits_for_a_core_are_summed_though_no_frame_is_slow),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

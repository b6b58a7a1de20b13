/* Which of a loop's frames are slow by their length, and which are kept. */
#include "tests/library/actors.h"
#include "tests/support/random.h"

static const struct summary *summary;

static void frame_of(uint64_t work_ns, const char *idle, uint64_t idle_ns)
{
    PROF_BEGIN("/Update");
    machine_work(work_ns);
    PROF_END();
    prof_begin_idle(prof_lookup(idle));
    machine_sleep(idle_ns);
    PROF_END();
    prof_frame();
}

MACHINE_TEST(a_paced_frame_that_is_far_too_long_is_slow)
{
    prof_frame();
    for (int i = 1; i <= 200; i++)
        frame_of(4 * MS, "/Present", i % 60 ? 12 * MS : 200 * MS);
    summary = machine_publish()->summary;
    const struct summary_slow_frame *slow = summary->slow_frames.items;
    assert_int_equal(summary->slow_frames.count, 3);
    assert_int_equal(slow_frame_ns(slow), 204 * MS);
    assert_int_equal(slow_frame_usual_ns(slow), 16 * MS);
    assert_int_equal(slow->scopes.items->role, ROLE_IDLE);
    assert_int_equal(slow->scopes.items->usual_ns, 12 * MS);
    assert_true(summary->threads.items->paced);
    assert_near(loop_figures(summary, 0, SPAN_RUN).frame_max_ms, 204, 1e-9);
    assert_near(loop_figures(summary, 0, SPAN_RUN).frame_p99_ms, 204, 0.07 * 204);
}

MACHINE_TEST(the_latest_frames_travel_singly)
{
    double work[SINGLES_MOST], length[SINGLES_MOST];
    prof_frame();
    for (uint64_t i = 1; i <= 330; i++) {
        frame_of(i * 10 * US, "/Vsync", 16 * MS);
        if (i == 300)
            assert_int_equal(
                singles_unpack(machine_publish()->summary->threads.items->latest_work, work), 256);
    }
    assert_near(work[0], 450 * US, 0.004 * 450 * US);
    machine_summary_use = USE_STREAM;
    const struct summary_thread *loop = machine_publish()->summary->threads.items;
    assert_int_equal(singles_unpack(loop->latest_work, work), 30);
    assert_int_equal(singles_unpack(loop->latest_length, length), 30);
    assert_near(work[29], 3300 * US, 0.004 * 3300 * US);
    assert_near(length[0], 19010 * US, 0.004 * 19010 * US);
}

MACHINE_TEST(an_event_loop_that_waits_long_for_work_is_not_slow)
{
    uint64_t seed = 1;
    prof_frame();
    for (int i = 1; i <= 1000; i++)
        frame_of(MS, "/Nothing", i % 60 ? random_below(&seed, 20 * MS) : 2000 * MS);
    const char *const waits[] = {"/Net/EpollWait", "/Wait", "/Net/idle"};
    for (int i = 0; i < 3000; i++)
        frame_of(MS, waits[i / 1000], i % 60 ? 10 * MS : 2000 * MS);
    summary = machine_publish()->summary;
    assert_int_equal(summary->slow_frames.count, 0);
    assert_false(summary->threads.items->paced);
}

MACHINE_TEST(the_worst_frame_is_kept_among_the_first_five_and_when_it_is_not_slow)
{
    prof_frame();
    for (int i = 0; i < 50; i++)
        frame_of(i == 0 ? 500 * MS : i == 2 ? 300 * MS : 10 * MS, "/Vsync", 0);
    summary = machine_publish()->summary;
    assert_int_equal(summary->slow_frames.count, 2);
    assert_int_equal(summary->slow_frames.items[1].work_ns, 300 * MS);
    assert_int_equal(summary->slow_frames.items[1].scopes.items->usual_ns, 10 * MS);

    actor_start(0, "other");
    for (uint64_t i = 0; i < 50; i++) {
        actor_mark(0, 0);
        actor_scope(0, "/Mix", i == 20 ? 14 * MS : i == 30 ? 16 * MS : 10 * MS);
    }
    summary = machine_publish()->summary;
    assert_int_equal(summary->slow_frame_count, 2);
    assert_int_equal(summary->slow_frames.count, 3);
    assert_true(summary->slow_frames.items[2].only_worst);
    assert_int_equal(summary->slow_frames.items[2].work_ns, 16 * MS);
}

/* Hitches every few seconds for a day. The kept ones must show the worst of any last stretch. */
static void check_every_age(bool growing_milder, double tolerance)
{
    enum {
        HITCHES = 8640
    };
    static uint64_t work_ns[HITCHES];
    uint64_t seed = 1;
    prof_frame();
    for (int i = 0; i < HITCHES; i++) {
        for (int calm = 0; calm < 20; calm++)
            frame_of(10 * US, "/Poll", 500 * MS);
        uint64_t range_ms = growing_milder ? 10 + (uint64_t)(HITCHES - i) / 20 : 400;
        work_ns[i] = 10 * MS + random_below(&seed, range_ms * MS);
        frame_of(work_ns[i], "/Poll", 0);
    }
    summary = machine_publish()->summary;
    assert_int_equal(summary->slow_frames.count, 32);
    for (int last = 1; last <= HITCHES; last = last * 3 / 2 + 1) {
        uint64_t worst_ns = 0, kept_ns = 0;
        for (int i = HITCHES - last; i < HITCHES; i++)
            worst_ns = work_ns[i] > worst_ns ? work_ns[i] : worst_ns;
        ARRAY_FOR_EACH (frame, &summary->slow_frames)
            if (frame->id > (uint64_t)(HITCHES - last) && frame->work_ns > kept_ns)
                kept_ns = frame->work_ns;
        assert_near(kept_ns, worst_ns, tolerance * (double)worst_ns);
    }
}

MACHINE_TEST(the_worst_of_every_age_is_kept)
{
    check_every_age(false, 0);
}

/* Then there are hundreds that no later one passes. */
MACHINE_TEST(one_near_the_worst_of_every_age_is_kept_if_hitches_grow_milder)
{
    check_every_age(true, 0.3);
}

MACHINE_TEST(an_incident_outlasts_older_worse_frames_and_later_blips)
{
    prof_frame();
    for (int i = 0; i < 300; i++) {
        for (int calm = 0; calm < 40; calm++)
            frame_of(10 * US, "/Poll", 500 * US);
        frame_of(i < 100 ? 100 * MS : i == 100 ? 80 * MS : 3 * MS, "/Poll", 0);
    }
    summary = machine_publish()->summary;
    bool kept = false;
    ARRAY_FOR_EACH (frame, &summary->slow_frames)
        kept |= frame->work_ns == 80 * MS;
    assert_true(kept);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_paced_frame_that_is_far_too_long_is_slow),
        cmocka_unit_test(the_latest_frames_travel_singly),
        cmocka_unit_test(an_event_loop_that_waits_long_for_work_is_not_slow),
        cmocka_unit_test(the_worst_frame_is_kept_among_the_first_five_and_when_it_is_not_slow),
        cmocka_unit_test(the_worst_of_every_age_is_kept),
        cmocka_unit_test(one_near_the_worst_of_every_age_is_kept_if_hitches_grow_milder),
        cmocka_unit_test(an_incident_outlasts_older_worse_frames_and_later_blips),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

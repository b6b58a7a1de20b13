/* What a slow frame says of itself: its calls, gauges and notes, and when those travel. */
#include "tests/library/fake_machine.h"

static const struct summary *summary;

static void spawn_frame(int count, uint64_t first_ns)
{
    PROF_GAUGE("/Spawned", count);
    for (int i = 0; i < count; i++) {
        prof_note("entity %d", i);
        PROF_SCOPE("/Spawn");
        machine_work(i == 2 ? first_ns : 20 * US);
    }
    prof_frame();
}

MACHINE_TEST(more_calls_are_told_from_a_slower_one)
{
    prof_frame();
    for (int i = 0; i < 100; i++)
        spawn_frame(i == 50 ? 500 : i == 80 ? 30 : 5, i == 80 ? 9 * MS : 20 * US);
    summary = machine_publish()->summary;
    const struct summary_slow_frame *slow = summary->slow_frames.items;
    assert_int_equal(summary->slow_frames.count, 2);
    assert_int_equal(slow[0].scopes.items->count, 500);
    assert_int_equal(slow[0].scopes.items->usual_count, 500);
    assert_near(slow[0].detail.gauges.items->value, 500, 0);
    assert_near(machine_call(&slow[0], 0, "Spawn")->count, 500, 10);
    assert_int_equal(slow[1].scopes.items->count, 30);
    assert_int_equal(machine_call(&slow[1], 0, "Spawn")->length_ns, 9 * MS);
    assert_near(summary->gauges.items->min, 5, 0);
    assert_near(summary->gauges.items->max, 500, 0);

    bool has_the_slow_ones = false;
    ARRAY_FOR_EACH (note, &slow[1].detail.notes)
        has_the_slow_ones |= strcmp(*note, "entity 2") == 0;
    assert_true(has_the_slow_ones);
}

static size_t details_sent(void)
{
    size_t count = 0;
    summary = machine_publish()->summary;
    ARRAY_FOR_EACH (frame, &summary->slow_frames)
        count += frame->detail.lanes.count != 0;
    return count;
}

MACHINE_TEST(a_detail_travels_when_new_and_then_only_now_and_then)
{
    machine_summary_use = USE_STREAM;
    for (int frame = 1; frame <= 300; frame++) {
        PROF_BEGIN("/Step");
        machine_work(frame % 100 ? 2 * MS : 12 * MS);
        PROF_END();
        prof_frame();
    }
    assert_int_equal(details_sent(), 2);
    assert_int_equal(details_sent(), 1);

    size_t sent = 0, by_id[4] = {0};
    for (int i = 0; i < 60; i++) {
        sent += details_sent();
        ARRAY_FOR_EACH (frame, &summary->slow_frames)
            by_id[frame->id] += frame->detail.lanes.count;
    }
    assert_in_range(sent, 3, 30);
    assert_true(by_id[1] && by_id[2] && by_id[3]);
    machine_summary_use = USE_WHOLE;
    assert_int_equal(details_sent(), 3);
}

MACHINE_TEST(an_excess_that_is_spread_thin_is_not_put_down_to_one_scope)
{
    for (int frame = 0; frame < 60; frame++) {
        prof_frame();
        for (int i = 0; i < 100; i++) {
            char name[16];
            snprintf(name, sizeof name, "/Entity%d", i);
            PROF_SCOPE_OF(prof_lookup(name));
            machine_work(frame == 30 ? 300 * US : 10 * US);
            machine_work(i == 0 && frame == 30 ? MS : 0);
            machine_work(i == 0 && frame == 50 ? 30 * MS : 0);
        }
    }
    summary = machine_publish()->summary;
    struct text causes = {0};
    ARRAY_FOR_EACH (frame, &summary->slow_frames) {
        slow_frame_cause_write(summary, frame, &causes);
        text_add(&causes, ";");
    }
    assert_string_equal(text_string(&causes), "many scopes, such as /Entity0;/Entity0;");
    text_free(&causes);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(more_calls_are_told_from_a_slower_one),
        cmocka_unit_test(a_detail_travels_when_new_and_then_only_now_and_then),
        cmocka_unit_test(an_excess_that_is_spread_thin_is_not_put_down_to_one_scope),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

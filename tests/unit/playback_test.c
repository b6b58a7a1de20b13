/* Thinning, and the playback's budget. */
#include "tests/support/fake_program.h"
#include "tests/support/unit.h"
#include "viewer/base/or_die.h"
#include "viewer/model/live/playback.h"

static struct thinned_list thinned(bool evenly)
{
    struct thinned_list list = {0};
    struct thinning thinning = {SIZE_MAX, 200, evenly, UINT64_MAX, NULL};
    for (uint64_t time = 1; time <= 100000; time++) {
        thinned_list_add(&list, (struct thinned_entry){time - 1, time, NULL, 0});
        thinned_list_thin(&list, &thinning);
        assert_true(list.entries.count <= 200);
    }
    assert_int_equal(list.entries.items[0].to_ns, 1);
    assert_int_equal(list.entries.items[list.entries.count - 1].to_ns, 100000);
    for (size_t i = 1; i < list.entries.count; i++)
        assert_int_equal(list.entries.items[i].from_ns, list.entries.items[i - 1].to_ns);
    return list;
}

static void a_recording_is_thinned_evenly(void **state)
{
    (void)state;
    struct thinned_list list = thinned(true);
    ARRAY_FOR_EACH (entry, &list.entries)
        assert_true(entry->to_ns - entry->from_ns <= 3 * 100000 / 200);
    thinned_list_free(&list);
}

static void a_live_past_is_thinned_by_age(void **state)
{
    (void)state;
    struct thinned_list list = thinned(false);
    ARRAY_FOR_EACH (entry, &list.entries)
        assert_true(entry->to_ns - entry->from_ns <= 1 + (100000 - entry->from_ns) / 7);
    thinned_list_free(&list);
}

/* Room for more contexts stands in for the bulk of a large summary. */
static uint64_t add(struct playback *playback, struct fake_program *program, size_t size,
                    bool recorded)
{
    struct text error = {0};
    const char *json = fake_publish(program);
    struct summary *summary = or_die(summary_decode(json, strlen(json), &error));
    or_die(array_resize(&summary->contexts, size / sizeof(struct summary_context)));
    summary->contexts.count = 0;
    return playback_add(playback, &(struct arrival){.summary = summary,
                                                    .recorded = recorded,
                                                    .received_ns = summary->uptime_ns})
        ->id;
}

static void restarts_leave_only_the_latest_runs_their_past(void **state)
{
    (void)state;
    struct playback playback = {0};
    uint64_t ids[8];
    for (uint32_t run = 0; run < COUNT_OF(ids); run++) {
        struct fake_program *program = fake_start("game", run + 1);
        fake_summary(program)->uptime_ns = run * UINT64_C(100000000000); /* it is heard by this */
        for (int window = 1; window <= 20; window++) {
            fake_summary(program)->last = window == 20;
            ids[run] = add(&playback, program, 1000, false);
        }
        fake_free(program);
    }
    for (size_t run = 0; run < COUNT_OF(ids); run++) {
        struct process_view view;
        assert_true(playback_view(&playback, ids[run], 0, &view));
        assert_int_equal(view.steps, run < 4 ? 2 : 20);
        assert_int_equal(view.summary->sequence, 20);
    }
    playback_free(&playback);
}

static void long_recordings_fit_the_budget_and_step_from_end_to_end(void **state)
{
    (void)state;
    struct playback playback = {0};
    uint64_t id = 0;
    for (uint32_t pid = 1; pid <= 3; pid++) {
        struct fake_program *program = fake_start("game", pid);
        for (int window = 0; window < 120; window++) {
            id = add(&playback, program, 1 << 20, true);
            assert_true(playback.kept_bytes <= PLAYBACK_SUMMARY_BYTES);
        }
        fake_free(program);
    }
    struct process_view view;
    uint64_t sequence = 0;
    playback_step(&playback, id, -1000);
    do {
        assert_true(playback_view(&playback, id, 0, &view));
        assert_in_range(view.summary->sequence, sequence + 1, sequence ? sequence + 10 : 1);
        sequence = view.summary->sequence;
        playback_step(&playback, id, 1);
    } while (view.step < view.steps);
    assert_int_equal(sequence, 120);
    assert_true(view.steps < 60);
    playback_free(&playback);
}

static void a_thinned_trend_keeps_its_spike_and_has_no_false_gap(void **state)
{
    (void)state;
    enum {
        WINDOWS = 5 * PLAYBACK_LIVE_ENTRIES
    };
    struct playback playback = {0};
    struct fake_program *program = fake_start("game", 1);
    uint64_t id = 0;
    for (int window = 0; window < WINDOWS; window++) {
        fake_frames(program, "main", 1, 500, window == 100 ? 90 : 5);
        id = add(&playback, program, 0, false);
    }
    struct process_view view;
    static double values[WINDOWS];
    assert_true(playback_view(&playback, id, 0, &view));
    assert_true(view.steps <= PLAYBACK_LIVE_ENTRIES);
    trend_read(view.trend, TREND_WORST_FRAME, view.summary->uptime_ns, 500000000, values, WINDOWS);
    assert_near(values[100], 90, 0);
    for (int window = 200; window < WINDOWS; window++)
        assert_near(values[window], 5, 0);
    fake_free(program);
    playback_free(&playback);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_recording_is_thinned_evenly),
        cmocka_unit_test(a_live_past_is_thinned_by_age),
        cmocka_unit_test(restarts_leave_only_the_latest_runs_their_past),
        cmocka_unit_test(long_recordings_fit_the_budget_and_step_from_end_to_end),
        cmocka_unit_test(a_thinned_trend_keeps_its_spike_and_has_no_false_gap),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* Slow frames, stalls, situations and gauges, on a fake clock. */
#include "tests/library/fake_machine.h"
#include "tests/support/random.h"

#include <pthread.h>

static uint64_t seed = 1;

/* A 60 FPS frame with 4 to 5 ms of work, and these on top. */
static void game_frame(uint64_t pathfind_ns, uint64_t disk_ns, uint64_t extra_idle_ns)
{
    {
        PROF_SCOPE("/Step");
        machine_work(4 * MS + random_below(&seed, MS));
        PROF_SCOPE("/Pathfind");
        machine_work(100 * US + pathfind_ns);
    }
    if (disk_ns) {
        PROF_SCOPE("/Disk");
        machine_sleep(disk_ns);
    }
    {
        PROF_IDLE("/Vsync");
        machine_sleep(12 * MS + extra_idle_ns);
    }
    prof_frame();
}

static void game_frames(int count, uint64_t pathfind_ns)
{
    while (count--)
        game_frame(pathfind_ns, 0, 0);
}

static const char *blamed(const struct summary *summary, const summary_blames *blames)
{
    assert_true(blames->count > 0);
    return summary->paths.items[blames->items[0].path].name;
}

MACHINE_TEST(a_slow_frame_is_blamed_on_its_cause_and_never_on_idling)
{
    game_frames(100, 0);
    prof_tag("map", "desert");
    game_frame(80 * MS, 0, 0);
    prof_tag("map", NULL);
    game_frames(100, 0);
    game_frame(0, 0, 16 * MS);
    game_frame(0, 60 * MS, 0);
    game_frames(100, 0);

    const struct summary *summary = machine_publish()->summary;
    const struct summary_slow_frame *slow = summary->slow_frames.items;
    assert_int_equal(summary->slow_frames.count, 2);
    assert_string_equal(blamed(summary, &slow[0].scopes), "Pathfind");
    assert_int_equal(slow[0].scopes.items[0].self_ns, 80100 * US);
    assert_int_equal(slow[0].scopes.items[0].usual_ns, 100 * US);
    assert_near(slow[0].usual_work_ns, 4.6e6, 0.3e6);
    assert_string_equal(slow_frame_activity(&slow[0]), "computing");
    assert_int_equal(slow[0].tags.count, 1);
    assert_string_equal(summary->tags.items[slow[0].tags.items[0]].value, "desert");

    assert_string_equal(blamed(summary, &slow[1].scopes), "Disk");
    assert_int_equal(slow[1].scopes.items[0].usual_ns, 0);
    assert_string_equal(slow_frame_activity(&slow[1]), "off the CPU");
    assert_int_equal(slow[1].tags.count, 0);
}

MACHINE_TEST(computing_is_told_from_blocking_whether_idling_sleeps_or_spins)
{
    for (int spins = 0; spins < 2; spins++) {
        for (int frame = 0; frame < 200; frame++) {
            bool blocks = frame == 150, computes = frame == 160;
            (blocks ? machine_sleep : machine_work)(blocks || computes ? 10 * MS : 2 * MS);
            PROF_BEGIN_IDLE("/Vsync");
            (spins ? machine_work : machine_sleep)(10 * MS);
            PROF_END();
            prof_frame();
        }
        const struct summary *summary = machine_publish()->summary;
        assert_int_equal(summary->slow_frames.count, 2 * (spins + 1));
        const struct summary_slow_frame *slow = summary->slow_frames.items + 2 * spins;
        assert_string_equal(slow_frame_activity(&slow[0]), "off the CPU");
        assert_string_equal(slow_frame_activity(&slow[1]), "computing");
        assert_near(loop_figures(summary, 0, SPAN_RECENT).worst_ms, 10, 1e-9);
    }
}

/* The usual frame is partly blocked, and varies; and so does where a slow one falls. */
MACHINE_TEST(few_readings_of_the_cpu_time_tell_each_slow_frames)
{
    uint64_t frames = 0;
    for (uint64_t round = 0; round < 32; round++) {
        for (uint64_t i = 0; i < 100 + round; i++, frames++) {
            machine_work(3 * MS + random_below(&seed, 300 * US));
            machine_sleep(i == 98 + round && round % 4 == 0 ? 5 * MS : 2 * MS);
            PROF_BEGIN_IDLE("/Vsync");
            machine_sleep(10 * MS);
            PROF_END();
            prof_frame();
        }
        machine_work(round * MS / 4);
        machine_sleep(14 * MS - round * MS / 4);
        prof_frame();
    }
    const struct summary *summary = machine_publish()->summary;
    assert_int_equal(summary->slow_frames.count, 32);
    for (uint64_t round = 0; round < 32; round++)
        assert_near((double)summary->slow_frames.items[round].cpu_ns / 1e6, (double)round / 4, 1);
    assert_true(machine_cpu_readings < frames / 4);
}

MACHINE_TEST(the_worst_and_the_latest_outlast_an_hour_unwatched)
{
    for (uint64_t i = 0; i < 1000; i++) {
        game_frames(200, 0);
        game_frame(i < 16 ? (900 + i) * MS : 20 * MS + random_below(&seed, 50 * MS), 0, 0);
    }
    const struct summary *summary = machine_publish()->summary;
    assert_int_equal(summary->slow_frame_count, 1000);
    assert_int_equal(summary->slow_frames.count, 32);
    for (size_t i = 0; i < 8; i++) {
        assert_int_equal(summary->slow_frames.items[i].id, 9 + i);
        assert_int_equal(summary->slow_frames.items[24 + i].id, 993 + i);
    }
}

MACHINE_TEST(a_lasting_change_of_load_is_soon_the_usual)
{
    game_frames(500, 0);
    game_frames(2000, 20 * MS);
    assert_in_range(machine_publish()->summary->slow_frame_count, 1, 8);
    game_frame(100 * MS, 0, 0);
    const struct summary *summary = machine_publish()->summary;
    const struct summary_slow_frame *last =
        &summary->slow_frames.items[summary->slow_frames.count - 1];
    assert_near(last->scopes.items[0].usual_ns, 20.1e6, 1e4);

    uint64_t before = summary->slow_frame_count;
    game_frames(300, 0);
    game_frame(10 * MS, 0, 0);
    assert_int_equal(machine_publish()->summary->slow_frame_count, before + 1);
}

MACHINE_TEST(a_steady_rhythm_of_heavy_frames_becomes_quiet)
{
    for (int i = 0; i < 400; i++)
        game_frame(i % 4 ? 0 : 12 * MS, 0, 0);
    uint64_t learning = machine_publish()->summary->slow_frame_count;
    for (int i = 0; i < 4000; i++)
        game_frame(i % 4 ? 0 : 12 * MS, 0, 0);
    assert_int_equal(machine_publish()->summary->slow_frame_count, learning);
}

MACHINE_TEST(a_server_at_80000_turns_a_second_reports_only_real_lag)
{
    for (int i = 0; i < 240000; i++) {
        PROF_BEGIN("/Handle");
        machine_work(i == 200000 ? 3 * MS : i % 1000 ? random_below(&seed, 20 * US) : 300 * US);
        PROF_END();
        prof_frame();
    }
    const struct summary *summary = machine_publish()->summary;
    assert_int_equal(summary->slow_frame_count, 1);
    assert_int_equal(summary->slow_frames.items[0].work_ns, 3 * MS);
    assert_near(summary->slow_frames.items[0].cpu_ns, 3 * MS, 0);
}

MACHINE_TEST(a_fixed_threshold_replaces_the_adaptive_one)
{
    setenv("PROF_SLOW_MS", "20.5", true);
    game_frames(50, 0);
    game_frame(14 * MS, 0, 0);
    game_frames(100, 30 * MS);
    assert_int_equal(machine_publish()->summary->slow_frame_count, 100);
}

MACHINE_TEST(a_thread_stalls_in_a_scope_but_not_in_an_idle_one)
{
    PROF_SCOPE("/Load");
    {
        PROF_IDLE("/Poll");
        machine_sleep(60000 * MS);
        assert_false(summary_stalled(machine_publish()->summary));
    }
    PROF_SCOPE("Lock");
    machine_sleep(1999 * MS);
    assert_false(summary_stalled(machine_publish()->summary));
    machine_sleep(MS);
    const struct summary *summary = machine_publish()->summary;
    assert_true(summary_stalled(summary));
    const struct summary_stack *stack = &summary->stacks.items[0];
    assert_int_equal(stack->scopes.count, 2);
    assert_int_equal(stack->scopes.items[0].age_ns, 62000 * MS);
    assert_string_equal(summary->paths.items[stack->scopes.items[1].path].name, "Lock");
}

MACHINE_TEST(a_frame_that_spins_through_scopes_stalls_by_its_work)
{
    game_frames(3, 0);
    for (int i = 0; i < 2000; i++) {
        if (i == 1999)
            assert_false(summary_stalled(machine_publish()->summary));
        PROF_SCOPE("/Retry");
        machine_work(MS);
        PROF_IDLE("/Wait");
        machine_sleep(5 * MS);
    }
    assert_true(summary_stalled(machine_publish()->summary));
    prof_frame();
    assert_false(summary_stalled(machine_publish()->summary));
}

static void *wait_in_a_scope(void *barrier)
{
    PROF_SCOPE("/Stream");
    pthread_barrier_wait(barrier);
    pthread_barrier_wait(barrier);
    return NULL;
}

MACHINE_TEST(a_workers_open_scope_counts_only_between_the_marks)
{
    pthread_t worker;
    static pthread_barrier_t barrier; /* the worker outlasts this function */
    pthread_barrier_init(&barrier, NULL, 2);
    pthread_create(&worker, NULL, wait_in_a_scope, &barrier);
    pthread_barrier_wait(&barrier);
    machine_work(900 * MS);
    for (int mark = 0; mark < 3; mark++) {
        prof_frame();
        machine_work(mark < 2 ? 10 * MS : 400 * MS);
    }
    assert_near(machine_row(machine_publish(), "/Stream")->in[SPAN_RUN].frame_ms, 10, 1e-9);
}

MACHINE_TEST(a_situation_names_what_costs_more_in_it)
{
    prof_frame();
    for (int round = 0; round < 3; round++) {
        prof_tag("map", "forest");
        game_frames(100, 0);
        machine_publish();
        prof_tag("map", "desert");
        game_frames(50, 3 * MS);
    }
    const struct summary *summary = machine_publish()->summary;
    const struct summary_situation *desert = &summary->situations.items[1];
    assert_int_equal(summary->situations.count, 2);
    assert_string_equal(summary->tags.items[desert->tag].value, "desert");
    assert_true(summary->tags.items[desert->tag].current);
    assert_int_equal(desert->frames, 150);
    assert_near(situation_figures(summary, desert).mean_ms, 7.6, 0.1);
    assert_near(situation_figures(summary, desert).elsewhere_ms, 4.6, 0.1);
    assert_string_equal(blamed(summary, &desert->scopes), "Pathfind");
    assert_int_equal(desert->scopes.items[0].self_ns, 3100 * US);
    assert_int_equal(desert->scopes.items[0].usual_ns, 100 * US);
}

MACHINE_TEST(a_tag_that_is_set_and_cleared_within_a_frame_is_that_frames)
{
    game_frames(3, 0);
    prof_tag("tenant", "acme");
    prof_tag("tenant", NULL);
    game_frames(3, 0);
    assert_int_equal(machine_publish()->summary->situations.items[0].frames, 1);
}

MACHINE_TEST(tags_past_the_limits_are_counted)
{
    prof_frame();
    for (int i = 0; i < 100; i++) {
        char text[16];
        snprintf(text, sizeof text, "%d", i);
        prof_tag("user", text);
        prof_tag(text, NULL);
        game_frames(1, 0);
    }
    const struct summary *summary = machine_publish()->summary;
    const struct summary_situation *rest = &summary->situations.items[64];
    assert_int_equal(summary->situations.count, 65);
    assert_string_equal(summary->tags.items[rest->tag].value, "(other)");
    assert_int_equal(rest->frames, 36);
    assert_int_equal(summary->losses[LOSS_TAGS], 36 + 93);
}

MACHINE_TEST(a_gauge_keeps_its_latest_value)
{
    prof_frame();
    for (int i = 0; i < 3; i++)
        PROF_GAUGE("/Heap/Bytes", i * 1000);
    PROF_GAUGE("Heap/Bytes", -0.25);
    PROF_GAUGE("/Broken", INFINITY);
    const struct summary *summary = machine_publish()->summary;
    assert_int_equal(summary->gauges.count, 2);
    assert_string_equal(summary->gauges.items[0].name, "/Heap/Bytes");
    assert_near(summary->gauges.items[0].value, -0.25, 0);
    assert_true(isnan(summary->gauges.items[1].value));
}

static enum loop_health play_at(uint64_t pace_ns, uint64_t work_ns)
{
    for (int frame = 0; frame < 100; frame++) {
        prof_frame();
        machine_work(work_ns);
        PROF_IDLE("/Vsync");
        machine_sleep(work_ns < pace_ns ? pace_ns - work_ns : US);
    }
    return loop_health(machine_publish()->summary, 0);
}

MACHINE_TEST(a_loop_that_has_lost_its_pace_stays_slowed_until_it_keeps_one)
{
    for (int window = 0; window < 20; window++)
        assert_int_equal(play_at(16 * MS, 8 * MS), LOOP_HEALTHY);
    for (int window = 0; window < 30; window++)
        assert_int_equal(play_at(16 * MS, 25 * MS), LOOP_SLOWED);
    play_at(33 * MS, 25 * MS);
    assert_int_equal(play_at(33 * MS, 25 * MS), LOOP_HEALTHY);
}

MACHINE_TEST(the_pace_of_a_menu_is_soon_forgotten)
{
    play_at(7 * MS, MS);
    for (int window = 0; window < 3; window++)
        play_at(0, 10 * MS);
    assert_int_equal(play_at(0, 10 * MS), LOOP_HEALTHY);
}

MACHINE_TEST(a_nap_after_each_turn_is_no_pace)
{
    for (int window = 0; window < 10; window++)
        play_at(2100 * US, 100 * US);
    for (int frame = 0; frame < 1000; frame++) {
        prof_frame();
        machine_work((3 + frame % 2 * 4) * MS);
        PROF_IDLE("/Vsync");
        machine_sleep(2 * MS);
    }
    assert_int_not_equal(loop_slowdown(machine_publish()->summary, 0).kind, SLOWED_PAST_PACE);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_slow_frame_is_blamed_on_its_cause_and_never_on_idling),
        cmocka_unit_test(computing_is_told_from_blocking_whether_idling_sleeps_or_spins),
        cmocka_unit_test(few_readings_of_the_cpu_time_tell_each_slow_frames),
        cmocka_unit_test(the_worst_and_the_latest_outlast_an_hour_unwatched),
        cmocka_unit_test(a_lasting_change_of_load_is_soon_the_usual),
        cmocka_unit_test(a_steady_rhythm_of_heavy_frames_becomes_quiet),
        cmocka_unit_test(a_server_at_80000_turns_a_second_reports_only_real_lag),
        cmocka_unit_test(a_fixed_threshold_replaces_the_adaptive_one),
        cmocka_unit_test(a_thread_stalls_in_a_scope_but_not_in_an_idle_one),
        cmocka_unit_test(a_frame_that_spins_through_scopes_stalls_by_its_work),
        cmocka_unit_test(a_workers_open_scope_counts_only_between_the_marks),
        cmocka_unit_test(a_situation_names_what_costs_more_in_it),
        cmocka_unit_test(a_tag_that_is_set_and_cleared_within_a_frame_is_that_frames),
        cmocka_unit_test(tags_past_the_limits_are_counted),
        cmocka_unit_test(a_gauge_keeps_its_latest_value),
        cmocka_unit_test(a_loop_that_has_lost_its_pace_stays_slowed_until_it_keeps_one),
        cmocka_unit_test(the_pace_of_a_menu_is_soon_forgotten),
        cmocka_unit_test(a_nap_after_each_turn_is_no_pace),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* Loops that keep step with the kernel's tick, and loops that do not, under a simulated sampler. */
#include "libprof/collect/looks.h"
#include "tests/library/actors.h"
#include "tests/support/random.h"

#include <sys/param.h>
#include <unistd.h>

static uint64_t tick_ns, next_look_ns, ran_ns, seed = 1;
static struct look_times since_look;
static int long_call_every;
static bool looks_wait_for_ticks; /* as on a busy machine */
static bool perf_is_allowed, has_perf_timer;
static uint64_t perf_left_ns;      /* of running time, until that runs out */
static const char *in_kernel = ""; /* the function in which it is silent */

static void plan_look(void)
{
    next_look_ns = clock_monotonic_ns() + tick_ns + random_below(&seed, 3 * tick_ns);
    if (looks_wait_for_ticks && random_below(&seed, 2))
        next_look_ns -= next_look_ns % tick_ns;
}

static void run_out(struct sample sample, const char *function)
{
    sample.by_perf = true;
    sample.weight_ns = perf_left_ns = tick_ns + tick_ns / 31;
    if (strcmp(function, in_kernel) != 0)
        collector_add_sample(&sample);
}

/* With no function, it sleeps. */
static void spend(uint64_t ns, const char *function)
{
    for (uint64_t now = clock_monotonic_ns(), end = now + ns; now < end;) {
        uint64_t next = MIN(MIN(end, next_look_ns), now - now % tick_ns + tick_ns);
        bool perf_runs = has_perf_timer && function;
        next = perf_runs ? MIN(next, now + perf_left_ns) : next;
        perf_left_ns -= perf_runs ? next - now : 0;
        ran_ns += function ? next - now : 0;
        machine_work(next - now);
        now = next;
        struct sample sample = {
            .tid = (uint32_t)gettid(),
            .thread_name = "game",
            .scope = sample_scope_of(thread_self),
            .time = clock_profile_time(),
            .weight_ns = tick_ns,
            .count = 2,
            .in_scope = 2,
            .functions = {samples_name(function ? function : "sleep"), samples_name("step")},
            .has_perf_timer = has_perf_timer,
            .state = function ? SAMPLE_RUNNING : SAMPLE_BLOCKED};
        if (function && now % tick_ns == 0)
            collector_add_sample(&sample);
        if (perf_runs && !perf_left_ns)
            run_out(sample, function);
        if (now != next_look_ns)
            continue;
        sample.weight_ns = tick_ns * 5 / 2;
        since_look.now_ns = now;
        sample.span_ns = ran_ns;
        ran_ns = 0;
        if (collector_add_look(&sample, &since_look) && perf_is_allowed) {
            has_perf_timer = true;
            perf_left_ns = tick_ns;
        }
        if (!function)
            collector_add_sample(&sample);
        since_look = (struct look_times){0};
        plan_look();
    }
}

static void start_ticking(void)
{
    struct timespec tick;
    clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
    tick_ns = (uint64_t)tick.tv_nsec;
    plan_look();
}

/* Three equal functions in each frame. Times are in ticks, of which 60 Hz has 25 / 6 at 250 Hz. */
static void play(int frames, double period, double work)
{
    prof_frame();
    start_ticking();
    double start_ns = (double)clock_monotonic_ns();
    for (int frame = 1; frame <= frames; frame++) {
        since_look.frame_start_ns = since_look.work_start_ns = clock_monotonic_ns();
        PROF_BEGIN("/Step");
        double ticks = long_call_every && frame % long_call_every == 0 ? period * 0.95 : work;
        for (const char *name = "a\0b\0c\0"; *name; name += 2)
            spend((uint64_t)(ticks / 3 * (double)tick_ns), name);
        PROF_END();
        PROF_IDLE("/Rest");
        uint64_t due_ns = (uint64_t)(start_ns + frame * period * (double)tick_ns);
        spend(due_ns + random_below(&seed, tick_ns / 50) - clock_monotonic_ns(), NULL);
        prof_frame();
    }
}

static double share_of(const struct figures *figures, const char *function, enum span span)
{
    double own_ms = 0, all_ms = 0;
    ARRAY_FOR_EACH (row, &figures->rows) {
        own_ms += strcmp(row->name, function) == 0 ? row->in[span].self_ms : 0;
        all_ms += strcmp(row->name, "Step") == 0 ? row->in[span].self_ms : 0;
    }
    return 100 * own_ms / all_ms;
}

static void expect_shares(bool run_is_withheld, bool recent_is_withheld)
{
    const struct figures *figures = machine_publish_functions();
    bool withheld[] = {[SPAN_RUN] = run_is_withheld, [SPAN_RECENT] = recent_is_withheld};
    for (enum span span = 0; span < SPAN_COUNT; span++) {
        assert_near(share_of(figures, IN_STEP_NAME, span), withheld[span] ? 100 : 0, 1e-6);
        assert_near(share_of(figures, IN_KERNEL_NAME, span), 0, 1e-6);
        for (const char *name = "a\0b\0c\0"; *name; name += 2)
            assert_near(share_of(figures, name, span), withheld[span] ? 0 : 33.3,
                        withheld[span] ? 1e-6 : 5);
    }
    assert_true(share_of(figures, "sleep", SPAN_RUN) > 0);
    ARRAY_FOR_EACH (row, &figures->rows)
        if (strcmp(row->name, IN_STEP_NAME) == 0)
            assert_true(strcmp(figures->rows.items[row->parent].name, "step") == 0 ||
                        strcmp(figures->rows.items[row->parent].name, "Step") == 0);
}

MACHINE_TEST(fifty_hertz_is_withheld_within_half_a_second)
{
    play(25, 5, 0.45);
    expect_shares(true, true);
}

MACHINE_TEST(sixty_hertz_is_withheld)
{
    play(600, 25.0 / 6, 0.4);
    expect_shares(true, true);
}

MACHINE_TEST(work_much_longer_than_the_gap_is_shown)
{
    play(600, 25.0 / 6, 3.8);
    expect_shares(false, false);
}

MACHINE_TEST(work_of_sixteen_gaps_is_shown)
{
    play(1200, 25.0 / 6, 16.0 / 6);
    expect_shares(false, false);
}

/* It is seen by looks, which keep no step. */
MACHINE_TEST(a_wait_in_a_scope_that_is_withheld_is_shown)
{
    play(600, 25.0 / 6, 0.4);
    PROF_BEGIN("/Step");
    spend(240 * tick_ns, NULL);
    PROF_END();
    prof_frame();
    const struct figures *figures = machine_publish_functions();
    assert_near(share_of(figures, IN_STEP_NAME, SPAN_RUN), 50, 8);
    assert_near(share_of(figures, "a", SPAN_RUN), 0, 1e-6);
}

/* Looks favour the long calls, of which a busy machine makes some. */
MACHINE_TEST(long_calls_do_not_hide_that_the_rest_are_short)
{
    long_call_every = 7;
    play(4000, 25.0 / 6, 0.06);
    expect_shares(true, true);
}

MACHINE_TEST(a_loop_out_of_step_is_shown)
{
    play(3000, 4.28075, 0.45);
    expect_shares(false, false);
}

MACHINE_TEST(looks_that_favour_the_tick_put_no_loop_in_step)
{
    looks_wait_for_ticks = true;
    play(20000, 0.61803, 0.2);
    expect_shares(false, false);
}

MACHINE_TEST(a_display_that_drifts_is_shown_for_the_whole_run_only)
{
    play(6000, 25.0 / 6 * 1.00005, 1.3);
    expect_shares(false, true);
}

MACHINE_TEST(perfs_samples_take_the_place_of_those_withheld)
{
    perf_is_allowed = true;
    play(2000, 5, 0.45);
    expect_shares(false, false);
}

MACHINE_TEST(the_time_that_perfs_samples_miss_is_the_kernels)
{
    perf_is_allowed = true;
    in_kernel = "b";
    play(2000, 5, 0.45);
    const struct figures *figures = machine_publish_functions();
    for (enum span span = 0; span < SPAN_COUNT; span++) {
        assert_near(share_of(figures, IN_KERNEL_NAME, span), 33.3, 5);
        assert_near(share_of(figures, "a", span), 33.3, 5);
        assert_near(share_of(figures, "b", span), 0, 1e-6);
    }
}

MACHINE_TEST(a_long_loading_before_perf_takes_over_keeps_its_function)
{
    perf_is_allowed = true;
    play(0, 5, 0.45);
    PROF_BEGIN("/Step");
    spend(900 * tick_ns, "load");
    PROF_END();
    play(2000, 5, 0.45);
    const struct figures *figures = machine_publish_functions();
    assert_near(share_of(figures, "load", SPAN_RUN), 50, 5);
    assert_near(share_of(figures, "a", SPAN_RUN), 16.7, 5);
}

/* Its samples move to the loop with it, but some have been dropped by then. */
MACHINE_TEST(a_thread_may_begin_to_mark_frames_after_perf_took_over)
{
    perf_is_allowed = true;
    PROF_BEGIN("/Start");
    PROF_END();
    start_ticking();
    for (int turn = 0; turn < 100; turn++) {
        since_look.work_start_ns = clock_monotonic_ns();
        spend(tick_ns * 6 / 5, turn < 10 ? "splash" : "a");
        PROF_IDLE("/Rest");
        spend(5 * tick_ns - tick_ns * 6 / 5, NULL);
    }
    assert_true(has_perf_timer);
    play(10, 5, 0.45);
    const struct summary *summary = machine_publish()->summary;
    assert_true(summary->samples.count > 0);
    ARRAY_FOR_EACH (sample, &summary->samples)
        assert_in_range(sample->self_ns[SPAN_RUN], 0, summary->uptime_ns);
}

MACHINE_TEST(time_that_no_timer_could_sample_is_not_withheld)
{
    play(600, 5, 0.45);
    PROF_BEGIN("/Step");
    collector_add_sample(&(struct sample){.tid = (uint32_t)gettid(),
                                          .scope = sample_scope_of(thread_self),
                                          .time = clock_profile_time(),
                                          .weight_ns = 270 * tick_ns,
                                          .is_stand_in = true,
                                          .count = 1,
                                          .in_scope = 1,
                                          .functions = {samples_name(NO_SIGNAL_NAME)}});
    const struct figures *figures = machine_publish_functions();
    assert_near(share_of(figures, NO_SIGNAL_NAME, SPAN_RUN), 50, 8);
}

MACHINE_TEST(a_loop_out_of_step_gets_no_perf_timer)
{
    perf_is_allowed = true;
    play(3000, 4.28075, 0.45);
    assert_false(has_perf_timer);
}

/* As Doom's do, whose sleeps of a millisecond often end with a tick. */
static void starts_that_only_lean_to_the_tick_hardly_affect_brief_work(void **state)
{
    (void)state;
    struct timespec tick;
    clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
    uint64_t whole_ns = (uint64_t)tick.tv_nsec;
    struct phases phases = {0};
    for (int i = 0; i < 2000; i++) {
        uint64_t ns = random_below(&seed, whole_ns / 2) + random_below(&seed, whole_ns / 2);
        phases_add(&phases, i % 2 ? ns : random_below(&seed, whole_ns), NULL, 0);
    }
    assert_true(phases_error(&phases, SPAN_RUN, 0.15 * (double)whole_ns) < 0.05);
    assert_true(phases_error(&phases, SPAN_RUN, (double)whole_ns) > 0.05);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(fifty_hertz_is_withheld_within_half_a_second),
        cmocka_unit_test(sixty_hertz_is_withheld),
        cmocka_unit_test(work_much_longer_than_the_gap_is_shown),
        cmocka_unit_test(work_of_sixteen_gaps_is_shown),
        cmocka_unit_test(a_wait_in_a_scope_that_is_withheld_is_shown),
        cmocka_unit_test(long_calls_do_not_hide_that_the_rest_are_short),
        cmocka_unit_test(a_loop_out_of_step_is_shown),
        cmocka_unit_test(looks_that_favour_the_tick_put_no_loop_in_step),
        cmocka_unit_test(a_display_that_drifts_is_shown_for_the_whole_run_only),
        cmocka_unit_test(perfs_samples_take_the_place_of_those_withheld),
        cmocka_unit_test(the_time_that_perfs_samples_miss_is_the_kernels),
        cmocka_unit_test(a_long_loading_before_perf_takes_over_keeps_its_function),
        cmocka_unit_test(a_thread_may_begin_to_mark_frames_after_perf_took_over),
        cmocka_unit_test(time_that_no_timer_could_sample_is_not_withheld),
        cmocka_unit_test(a_loop_out_of_step_gets_no_perf_timer),
        cmocka_unit_test(starts_that_only_lean_to_the_tick_hardly_affect_brief_work),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

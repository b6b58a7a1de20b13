/* What becomes of samples, and what threads do to be ready for them. */
#include "libprof/base/signal_stack.h"
#include "libprof/collect/samples.h"
#include "tests/library/actors.h"

#include <pthread.h>
#include <sys/resource.h>
#include <unistd.h>

/* Of the calling thread, which is taken to be named "game". */
static struct sample sample_of(const char *function, uint64_t ns)
{
    return (struct sample){.tid = (uint32_t)gettid(),
                           .thread_name = "game",
                           .scope = sample_scope_of(thread_self),
                           .time = clock_profile_time(),
                           .weight_ns = ns,
                           .span_ns = ns,
                           .count = 1,
                           .in_scope = 1,
                           .functions = {samples_name(function)}};
}

static void add_sample(const char *function)
{
    struct sample sample = sample_of(function, 4 * MS);
    collector_add_sample(&sample);
}

static void add_sample_for(void *function)
{
    add_sample(function);
}

static void actor_sample(int actor, const char *function)
{
    actor_call(actor, add_sample_for, (void *)function);
}

static void sampled_scope(const char *name, const char *function)
{
    prof_begin(prof_lookup(name));
    machine_work(4 * MS);
    add_sample(function);
    prof_end();
}

MACHINE_TEST(samples_from_before_the_first_frames_move_with_their_thread)
{
    sampled_scope("/Config", "parse");
    sampled_scope("/Load", "inflate");
    prof_frame();
    sampled_scope("/Shaders", "compile");
    sampled_scope("/Draw", "draw");
    prof_frame();
    const struct summary *summary = machine_publish()->summary;
    assert_int_equal(summary->samples.count, 4);
    ARRAY_FOR_EACH (sample, &summary->samples)
        assert_true(summary->threads.items[sample->thread].marks_frames);
}

MACHINE_TEST(a_chain_from_before_and_after_the_first_frames_is_one)
{
    for (int frame = 0; frame < 4; frame++) {
        sampled_scope("/Draw", "draw");
        prof_frame();
    }
    const struct summary *summary = machine_publish()->summary;
    assert_int_equal(summary->samples.count, 1);
    assert_int_equal(summary->samples.items->self_ns[SPAN_RUN], 16 * MS);
}

MACHINE_TEST(work_outside_scopes_before_the_first_mark_counts_once)
{
    actor_start(0, "game");
    actor_scope(0, "/Mix", MS);
    sampled_scope("/Config", "parse");
    machine_work(4 * MS);
    add_sample("unpack");
    actor_sample(0, "decode");
    machine_publish();
    prof_frame();
    machine_work(MS);
    prof_frame();
    sampled_scope("/Draw", "draw");
    const struct summary *summary = machine_publish()->summary;
    assert_int_equal(summary->samples.count, 4);
    ARRAY_FOR_EACH (sample, &summary->samples) {
        const char *name = summary->functions.items[sample->function];
        bool is_loops = strcmp(name, "decode") != 0;
        assert_int_equal(summary->threads.items[sample->thread].marks_frames, is_loops);
        assert_int_equal(sample->context != 0, is_loops);
        assert_int_equal(sample->self_ns[SPAN_RUN], 4 * MS);
    }
}

static double frame_ms_of(const struct figures *figures, const char *function)
{
    ARRAY_FOR_EACH (row, &figures->rows)
        if (strcmp(row->name, function) == 0)
            return row->in[SPAN_RUN].frame_self_ms;
    return -1;
}

static void wait_for_core_in(const char *scope, uint64_t length_ns, uint64_t blamed_ns)
{
    prof_begin(prof_lookup(scope));
    machine_work(length_ns);
    struct sample sample = sample_of(NO_CORE_NAME, blamed_ns);
    sample.state = SAMPLE_WAITING;
    sample.is_stand_in = true;
    collector_add_sample(&sample);
    prof_end();
}

static void assert_sampled(const struct summary *summary, size_t index, uint64_t ns)
{
    for (enum span span = 0; span < SPAN_COUNT; span++)
        assert_near(summary->samples.items[index].self_ns[span], ns, US);
}

MACHINE_TEST(a_scope_has_no_more_waits_for_a_core_than_it_has_time_for)
{
    prof_frame();
    prof_begin(prof_lookup("/Step"));
    machine_work(500 * MS);
    prof_end();
    prof_frame();
    machine_publish();
    collector_set_sampling(true, NULL, 0);
    sampled_scope("/Step", "step");
    wait_for_core_in("/Step", 6 * MS, 90 * MS);
    wait_for_core_in("/Draw", 6 * MS, 5 * MS);
    prof_frame();
    collector_set_sampling(false, NULL, 0);
    const struct summary *summary = machine_publish()->summary;
    assert_sampled(summary, 0, 4 * MS);
    assert_sampled(summary, 1, 6 * MS);
    assert_sampled(summary, 2, 5 * MS);
}

static void load_and_play(void)
{
    sampled_scope("/Draw", "bake");
    machine_work(4 * MS);
    add_sample("unpack");
    for (int frame = 0; frame < 4; frame++) {
        prof_frame();
        sampled_scope("/Draw", "draw");
        machine_work(4 * MS);
        add_sample("think");
    }
    prof_frame();
    sampled_scope("/Draw", "hang");
    const struct figures *figures = machine_publish_functions();
    assert_near(frame_ms_of(figures, "bake"), 0, 1e-6);
    assert_near(frame_ms_of(figures, "unpack"), 0, 1e-6);
    assert_near(frame_ms_of(figures, "hang"), 0, 1e-6);
    assert_near(frame_ms_of(figures, "draw"), 4, 1e-6);
    assert_near(frame_ms_of(figures, "think"), 4, 1e-6);
}

MACHINE_TEST(a_window_that_goes_by_the_whole_run_leaves_out_the_loading)
{
    sampled_scope("/Draw", "bake");
    prof_frame();
    for (int i = 0; i < 4; i++)
        sampled_scope("/Draw", "draw");
    prof_frame();
    machine_publish();
    prof_begin(prof_lookup("/Draw"));
    machine_work(MS);
    const struct figures *figures = machine_publish_functions();
    assert_int_equal(figures->rows.count, 4);
    ARRAY_FOR_EACH (row, &figures->rows)
        if (row->kind == ROW_FUNCTION)
            assert_near(row->in[SPAN_RECENT].self_ms, strcmp(row->name, "draw") == 0, 1e-6);
}

MACHINE_TEST(a_function_that_only_loads_takes_no_time_in_a_frame)
{
    load_and_play();
}

MACHINE_TEST(loading_while_another_loop_runs_takes_no_time_in_a_frame)
{
    actor_start(0, "audio");
    actor_mark(0, 0);
    actor_scope(0, "/Mix", MS);
    actor_mark(0, 0);
    load_and_play();
}

MACHINE_TEST(work_between_discontinuous_frames_is_in_no_scope)
{
    for (int frame = 0; frame < 3; frame++) {
        prof_frame_named(prof_lookup("audio"), PROF_FRAME_BEGIN_);
        machine_work(4 * MS);
        add_sample("mix");
        prof_frame_named(prof_lookup("audio"), PROF_FRAME_END_);
        machine_work(4 * MS);
        if (frame)
            add_sample("decode");
    }
    const struct summary *summary = machine_publish()->summary;
    assert_int_equal(summary->functions.count, 2);
    ARRAY_FOR_EACH (sample, &summary->samples)
        assert_string_equal(summary->functions.items[sample->function],
                            sample->context ? "mix" : "decode");
}

MACHINE_TEST(the_work_of_ending_a_scope_is_not_that_scopes)
{
    sampled_scope("/Get", "find");
    prof_begin(prof_lookup("/Get"));
    thread_hold(thread_self, thread_self->top);
    add_sample("(profiler)");
    thread_release(thread_self, 1);
    prof_end();
    assert_int_equal(machine_publish()->summary->samples.count, 1);
}

MACHINE_TEST(a_pause_is_no_sampled_time)
{
    sampled_scope("/Config", "parse");
    collector_set_sampling(true, NULL, 0);
    machine_work(100 * MS);
    prof_enable(false);
    machine_work(400 * MS);
    collector_set_sampling(false, NULL, 0);
    prof_enable(true);
    assert_int_equal(machine_publish()->summary->sampled_ns, 100 * MS);
}

/* The functions of a frame that waits for a long job, in which each thread may be sampled. */
static const struct summary_detail *detail_of_wait(bool job_is_sampled)
{
    actor_start(0, "worker");
    for (int frame = 0; frame <= 50; frame++) {
        prof_frame();
        PROF_SCOPE("/Wait");
        actor_begin(0, "/Collide");
        for (int step = 0; step < (frame == 49 ? 20 : 1); step++) {
            actor_work(0, 4 * MS);
            add_sample("pthread_cond_wait");
            if (job_is_sampled)
                actor_sample(0, "collide");
        }
        actor_end(0);
    }
    const struct summary *summary = machine_publish()->summary;
    assert_int_equal(summary->slow_frames.count, 1);
    assert_int_equal(summary->slow_frames.items->scopes.items->role, ROLE_AWAITED);
    return &summary->slow_frames.items->detail;
}

MACHINE_TEST(the_functions_of_an_awaited_job_come_first)
{
    const struct summary_detail *detail = detail_of_wait(true);
    assert_int_equal(detail->functions.count, 2);
    assert_string_equal(detail->names.items[detail->functions.items->name], "collide");
}

MACHINE_TEST(a_wait_does_not_pass_for_the_job_that_has_no_samples)
{
    assert_int_equal(detail_of_wait(false)->functions.count, 0);
}

static double function_ms(const struct summary_detail *detail, const char *name)
{
    ARRAY_FOR_EACH (function, &detail->functions)
        if (strcmp(detail->names.items[function->name], name) == 0)
            return (double)function->total_ns / MS;
    return 0;
}

/* One look falls in its sleep, and the sampler comes to its last signal after the frame's end. */
MACHINE_TEST(a_slow_frame_has_all_of_a_brief_wait_and_its_last_samples)
{
    collector_set_sampling(true, NULL, 0);
    for (int frame = 0; frame < 50; frame++) {
        prof_frame();
        machine_work(MS);
    }
    prof_frame();
    PROF_BEGIN("/Load");
    machine_sleep(8 * MS);
    struct sample sample = sample_of("read", 8 * MS);
    sample.state = SAMPLE_BLOCKED;
    collector_add_sample(&sample);
    machine_sleep(12 * MS);
    machine_work(4 * MS);
    sample = sample_of("inflate", 4 * MS);
    PROF_END();
    prof_frame();
    machine_work(MS);
    collector_add_sample(&sample);
    collector_set_sampling(false, NULL, 0);
    const struct summary_detail *detail = &machine_publish()->summary->slow_frames.items->detail;
    assert_near(function_ms(detail, "read"), 20, 0.01);
    assert_near(function_ms(detail, "inflate"), 4, 0.01);
}

MACHINE_TEST(a_function_beside_a_wait_that_no_look_saw_is_not_the_cause)
{
    for (int frame = 0; frame <= 50; frame++) {
        prof_frame();
        PROF_SCOPE("/Load");
        machine_sleep(frame == 49 ? 30 * MS : 0);
        machine_work(4 * MS);
        add_sample("inflate");
    }
    const struct summary *summary = machine_publish()->summary;
    assert_int_equal(summary->slow_frames.count, 1);
    assert_int_equal(summary->slow_frames.items->detail.functions.count, 0);
}

/* Frame 49 computes in so many samples, and waits for a core for 100 ms. */
static const char *first_function_when_crowded(int steps)
{
    for (int frame = 0; frame <= 50; frame++) {
        prof_frame();
        for (int step = 0; step < (frame == 49 ? steps : 1); step++)
            sampled_scope("/Step", "solve");
        if (frame == 49)
            wait_for_core_in("/Step", 100 * MS, 100 * MS);
    }
    const struct summary_detail *detail = &machine_publish()->summary->slow_frames.items->detail;
    assert_true(detail->functions.count > 0);
    return detail->names.items[detail->functions.items->name];
}

MACHINE_TEST(a_hitch_on_a_crowded_machine_names_its_function)
{
    assert_string_equal(first_function_when_crowded(10), "solve");
}

MACHINE_TEST(usual_work_that_had_no_core_names_the_wait_for_one)
{
    assert_string_equal(first_function_when_crowded(2), NO_CORE_NAME);
}

static void *do_brief_job(void *function)
{
    PROF_SCOPE("/Job");
    machine_work(12 * MS);
    for (int i = 0; function && i < 2; i++) {
        machine_work(4 * MS);
        add_sample(function);
    }
    return NULL;
}

MACHINE_TEST(what_threads_do_before_they_are_sampled_is_no_other_functions)
{
    machine_work(MS);
    collector_set_sampling(true, NULL, 0);
    for (int i = 0; i < 3; i++) {
        pthread_t thread;
        machine_work(MS);
        assert_int_equal(pthread_create(&thread, NULL, do_brief_job, i ? NULL : (char[]){"late"}),
                         0);
        pthread_join(thread, NULL);
    }
    const struct summary *summary = machine_publish()->summary;
    assert_int_equal(summary->samples.count, 2);
    ARRAY_FOR_EACH (sample, &summary->samples) {
        bool is_late = strcmp(summary->functions.items[sample->function], "late") == 0;
        assert_int_equal(sample->self_ns[SPAN_RUN], (is_late ? 4 : 40) * MS);
    }
}

MACHINE_TEST(a_thread_without_scopes_is_not_the_loop_that_has_its_name)
{
    actor_start(0, "game");
    actor_scope(0, "/Load", MS);
    machine_publish();
    for (int i = 0; i < 10; i++) {
        actor_mark(0, 0);
        actor_scope(0, "/Draw", MS);
    }
    add_sample("mix_audio");
    const struct summary *summary = machine_publish()->summary;
    assert_int_equal(summary->samples.count, 1);
    const struct summary_thread *thread = &summary->threads.items[summary->samples.items->thread];
    assert_string_equal(thread->name, "game");
    assert_false(thread->marks_frames);
}

static void *take_signal_stack(void *stack)
{
    PROF_SCOPE("/Serve");
    sigaltstack(NULL, stack);
    return NULL;
}

static stack_t signal_stack_of_new_thread(void)
{
    stack_t stack = {0};
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, take_signal_stack, &stack), 0);
    pthread_join(thread, NULL);
    return stack;
}

MACHINE_TEST(threads_that_have_ended_leave_their_signal_stacks_to_new_ones)
{
    signal_stacks_wanted = true;
    for (int i = 0; i < 3 * SIGNAL_STACKS; i++)
        assert_true(signal_stack_of_new_thread().ss_size > 0);
}

static void expect_no_wish_for_stacks(void *unused)
{
    (void)unused;
    signal_stacks_after_fork();
    assert_false(signal_stacks_wanted);
}

MACHINE_TEST(a_fork_child_is_not_sampled_because_its_parent_was)
{
    signal_stacks_wanted = true;
    machine_run_in_child(expect_no_wish_for_stacks, NULL);
}

static void expect_stack_to_stay_its_own(void *stack)
{
    signal_stacks_after_fork();
    signal_stacks_sweep();
    for (uint32_t other = 1; other <= 3; other++)
        assert_ptr_not_equal(signal_stack_reserve(other).ss_sp, stack);
}

/* A fork finds the same while another thread is about to map its stack. */
MACHINE_TEST(a_fork_child_keeps_its_signal_stack_though_another_has_no_pages)
{
    struct rlimit usual;
    getrlimit(RLIMIT_AS, &usual);
    setrlimit(RLIMIT_AS, &(struct rlimit){0, usual.rlim_max});
    signal_stack_reserve((uint32_t)getppid());
    setrlimit(RLIMIT_AS, &usual);
    stack_t own = signal_stack_reserve((uint32_t)gettid());
    assert_int_equal(sigaltstack(&own, NULL), 0);
    machine_run_in_child(expect_stack_to_stay_its_own, own.ss_sp);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(samples_from_before_the_first_frames_move_with_their_thread),
        cmocka_unit_test(a_chain_from_before_and_after_the_first_frames_is_one),
        cmocka_unit_test(work_outside_scopes_before_the_first_mark_counts_once),
        cmocka_unit_test(a_scope_has_no_more_waits_for_a_core_than_it_has_time_for),
        cmocka_unit_test(a_window_that_goes_by_the_whole_run_leaves_out_the_loading),
        cmocka_unit_test(a_function_that_only_loads_takes_no_time_in_a_frame),
        cmocka_unit_test(loading_while_another_loop_runs_takes_no_time_in_a_frame),
        cmocka_unit_test(work_between_discontinuous_frames_is_in_no_scope),
        cmocka_unit_test(the_work_of_ending_a_scope_is_not_that_scopes),
        cmocka_unit_test(a_pause_is_no_sampled_time),
        cmocka_unit_test(the_functions_of_an_awaited_job_come_first),
        cmocka_unit_test(a_wait_does_not_pass_for_the_job_that_has_no_samples),
        cmocka_unit_test(a_slow_frame_has_all_of_a_brief_wait_and_its_last_samples),
        cmocka_unit_test(a_function_beside_a_wait_that_no_look_saw_is_not_the_cause),
        cmocka_unit_test(a_hitch_on_a_crowded_machine_names_its_function),
        cmocka_unit_test(usual_work_that_had_no_core_names_the_wait_for_one),
        cmocka_unit_test(what_threads_do_before_they_are_sampled_is_no_other_functions),
        cmocka_unit_test(a_thread_without_scopes_is_not_the_loop_that_has_its_name),
        cmocka_unit_test(threads_that_have_ended_leave_their_signal_stacks_to_new_ones),
        cmocka_unit_test(a_fork_child_is_not_sampled_because_its_parent_was),
        cmocka_unit_test(a_fork_child_keeps_its_signal_stack_though_another_has_no_pages),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* What becomes of samples, and what threads do to be ready for them. */
#include "libprof/base/signal_stack.h"
#include "libprof/collect/samples.h"
#include "tests/library/actors.h"

#include <pthread.h>
#include <unistd.h>

/* Of the calling thread, which is taken to be named "game". */
static void add_sample(const char *function)
{
    struct sample sample = {.tid = (uint32_t)gettid(),
                            .thread_name = "game",
                            .place = sample_place_of(thread_self),
                            .time = clock_profile_time(),
                            .weight_ns = 4 * MS,
                            .count = 1,
                            .in_scope = 1,
                            .functions = {samples_name(function)}};
    collector_add_sample(&sample);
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

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(samples_from_before_the_first_frames_move_with_their_thread),
        cmocka_unit_test(a_thread_without_scopes_is_not_the_loop_that_has_its_name),
        cmocka_unit_test(threads_that_have_ended_leave_their_signal_stacks_to_new_ones),
        cmocka_unit_test(a_fork_child_is_not_sampled_because_its_parent_was),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* Brief threads share their counters, and the figures stay those of the threads. */
#include "libprof/measure/jobs.h"
#include "tests/library/fake_machine.h"

#include <pthread.h>
#include <semaphore.h>
#include <sys/prctl.h>
#include <unistd.h>

enum {
    MANY = 100
};

struct life {
    const char *name;
    uint64_t before_ns; /* of computing, before its first scope */
    void (*before_request)(void), (*in_request)(void), (*after_request)(void);
    bool next_at_once;
};

static bool last_shared;
static uint32_t last_tid;
static uint64_t last_readings;

static void serve(uint64_t ns, void (*also)(void))
{
    PROF_REQUEST("/GET");
    {
        PROF_SCOPE("Parse");
        machine_work(ns);
    }
    if (also)
        also();
}

static void *live(void *argument)
{
    const struct life *life = argument;
    prctl(PR_SET_NAME, life->name ? life->name : "handler");
    machine_work(life->before_ns);
    PROF_SCOPE("/Connection");
    last_shared = thread_self->run.sharing.is_shared;
    last_tid = (uint32_t)gettid();
    if (life->before_request)
        life->before_request();
    serve(MS, life->in_request);
    last_readings = machine_cpu_readings;
    if (life->after_request)
        life->after_request();
    return NULL;
}

static void run(int count, struct life life)
{
    while (count--) {
        pthread_t thread;
        assert_int_equal(pthread_create(&thread, NULL, live, &life), 0);
        pthread_join(thread, NULL);
        machine_sleep(life.next_at_once ? 20 * US : MS);
    }
}

/* The last of them adopts the others' counters. */
static void run_after_many(struct life life)
{
    run(MANY, (struct life){.next_at_once = life.next_at_once});
    run(1, life);
    assert_true(last_shared);
}

static uint32_t thread_named(const struct summary *summary, const char *name)
{
    uint32_t index = 0;
    while (index < summary->threads.count && strcmp(summary->threads.items[index].name, name) != 0)
        index++;
    assert_in_range(index, 0, summary->threads.count - 1);
    return index;
}

static double calls_on(const struct summary *summary, const char *name, const char *path)
{
    static struct figures figures;
    struct figures_request request = {TREE_PATHS, thread_named(summary, name), 2, false};
    assert_true(figures_compute(&figures, summary, request));
    return machine_row(&figures, path)->in->count;
}

static void assert_nothing_lost(const struct summary *summary)
{
    for (size_t kind = 0; kind < LOSS_COUNT; kind++)
        assert_int_equal(summary->losses[kind], 0);
}

MACHINE_TEST(every_call_counts_in_its_window_and_no_thread_is_left_alive)
{
    for (int window = 1; window <= 3; window++) {
        run(MANY, (struct life){0});
        assert_true(last_shared);
        const struct figures *figures = machine_publish();
        const struct summary *summary = figures->summary;
        const struct row *parse = machine_row(figures, "/GET/Parse");
        assert_near(parse->in[SPAN_RUN].count, window * MANY, 0);
        assert_near(parse->in[SPAN_RECENT].total_ms, MANY, 1e-3);
        assert_near(figures->root_ms[SPAN_RECENT], MANY, 1e-3);
        assert_near(loop_figures(summary, requests_loop(summary), SPAN_RUN).per_second, 500, 3);
        assert_int_equal(summary->stacks.count, 0);
        ARRAY_FOR_EACH (thread, &summary->threads) {
            assert_int_equal(thread->members, 1);
            assert_int_equal(thread->alive, 0);
        }
        assert_nothing_lost(summary);
    }
}

MACHINE_TEST(threads_of_other_names_share_nothing)
{
    enum {
        NAMES = 20
    };
    for (int round = 0; round < 30; round++)
        for (int i = 0; i < NAMES; i++)
            run(1 + i % 3, (struct life){.name = (char[]){(char)('A' + i), '\0'}});
    const struct summary *summary = machine_publish()->summary;
    for (int i = 0; i < NAMES; i++)
        assert_near(calls_on(summary, (char[]){(char)('A' + i), '\0'}, "/GET"), 30 * (1 + i % 3),
                    0);
}

static void take_long(void)
{
    machine_sleep(1000 * MS);
}

static void *begin_elsewhere(void *unused)
{
    prctl(PR_SET_NAME, "handler");
    PROF_SCOPE("/Other");
    machine_work(MS);
    return unused;
}

MACHINE_TEST(parked_counters_are_no_thread_beside_one_that_has_its_own)
{
    run(MANY, (struct life){0});
    machine_publish();
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, begin_elsewhere, NULL), 0);
    pthread_join(thread, NULL);
    run(MANY, (struct life){0});
    const struct summary *summary = machine_publish()->summary;
    assert_int_equal(summary->threads.items[thread_named(summary, "handler")].members, 1);
}

static void idle(void)
{
    PROF_IDLE("Read");
}

MACHINE_TEST(the_time_between_two_threads_is_no_job_for_a_fiber_to_wait_for)
{
    prof_fiber_enter(&last_tid);
    prof_frame();
    prof_fiber_leave();
    run(MANY, (struct life){.in_request = idle});
    uint64_t before = jobs_work();
    machine_sleep(100 * MS);
    run(1, (struct life){0});
    assert_true(last_shared);
    assert_near(clock_ns(jobs_work() - before), MS, 100 * US);
}

MACHINE_TEST(one_long_request_is_brief_enough)
{
    run(20, (struct life){.in_request = take_long});
    assert_true(last_shared);
}

static void become_flusher(void)
{
    prctl(PR_SET_NAME, "flusher");
    for (int i = 0; i < 50; i++) {
        PROF_SCOPE("/Flush");
        machine_work(MS);
    }
}

MACHINE_TEST(one_that_is_renamed_takes_only_its_own_calls_along)
{
    run_after_many((struct life){.after_request = become_flusher});
    const struct figures *figures = machine_publish();
    assert_near(calls_on(figures->summary, "handler", "/GET"), MANY + 1, 0);
    assert_in_range(calls_on(figures->summary, "flusher", "/Flush"), 48, 50);
    assert_near(machine_row(figures, "/Connection")->in->max_ms, 51, 1e-3);
    assert_near(machine_row(figures, "/Connection")->in->count, MANY + 1, 0);
    assert_nothing_lost(figures->summary);
    run(MANY, (struct life){0});
    assert_false(last_shared);
}

static void run_frames(void)
{
    for (int i = 0; i <= 20; i++) {
        prof_frame();
        PROF_SCOPE("/Tick");
        machine_work(10 * US);
    }
}

static void a_loop_starts_anew(void *life)
{
    run_after_many(*(struct life *)life);
    const struct figures *figures = machine_publish();
    const struct summary *summary = figures->summary;
    uint32_t loop = leading_frame_loop(summary);
    assert_near(loop_figures(summary, loop, SPAN_RUN).frames, 20, 0);
    assert_near(loop_figures(summary, loop, SPAN_RUN).work_ms, 0.01, 1e-4);
    uint64_t calls = 0;
    ARRAY_FOR_EACH (context, &summary->contexts)
        calls += context->thread == loop ? context->in[SPAN_RUN].calls.count : 0;
    assert_in_range(calls, 22, 23);
    assert_near(loop_figures(summary, requests_loop(summary), SPAN_RUN).frames, MANY + 1, 0);
    assert_near(machine_row(figures, "/Connection")->in->max_ms, 1.21, 1e-3);
    assert_nothing_lost(summary);
}

static void one_that_marks_frames_brings_no_others_calls_to_its_loop(void **state)
{
    (void)state;
    machine_run_in_child(a_loop_starts_anew, &(struct life){.after_request = run_frames});
    machine_run_in_child(a_loop_starts_anew, &(struct life){.in_request = run_frames});
}

static void block(void)
{
    PROF_SCOPE("Lock");
    machine_sleep(6 * MS);
}

static void block_then_run_a_fiber(void)
{
    block();
    prof_fiber_enter(&last_tid);
    prof_fiber_leave();
}

static void one_blocks(void *life)
{
    run_after_many(*(struct life *)life);
    uint32_t tid = last_tid;
    run(3, (struct life){0});
    const struct summary *summary = machine_publish()->summary;
    assert_int_equal(summary->slow_frames.count, 1);
    const struct summary_slow_frame *frame = summary->slow_frames.items;
    assert_near(frame->work_ns, 7 * MS, US);
    assert_near(frame->cpu_ns, MS, 100 * US);
    assert_int_equal(frame->reason, REASON_BLOCKED);
    assert_int_equal(frame->detail.lanes.items->tid, tid);
    assert_string_equal(summary->paths.items[slow_frame_cause(frame)->path].name, "Lock");
    assert_nothing_lost(summary);
}

static void a_slow_request_has_its_own_thread_and_cpu_time(void **state)
{
    (void)state;
    for (int at_once = 0; at_once < 2; at_once++) {
        struct life life = {.in_request = block, .next_at_once = at_once};
        machine_run_in_child(one_blocks, &life);
        life.before_ns = 20 * MS;
        machine_run_in_child(one_blocks, &life);
        life.before_ns = 0;
        life.in_request = block_then_run_a_fiber;
        machine_run_in_child(one_blocks, &life);
    }
}

MACHINE_TEST(one_that_follows_at_once_does_not_ask_for_its_cpu_time)
{
    uint64_t readings = 0;
    run(MANY, (struct life){.next_at_once = true});
    for (int i = 0; i < MANY; i++) {
        run(1, (struct life){.next_at_once = true});
        readings += last_readings;
    }
    assert_in_range(readings, 0, MANY / 10);
}

static sem_t may_serve;

static void *compute_and_serve_later(void *computed)
{
    machine_work(20 * MS);
    sem_post(computed);
    sem_wait(&may_serve);
    return live(&(struct life){.in_request = block});
}

MACHINE_TEST(an_old_thread_does_not_pass_for_new_by_following_at_once)
{
    sem_t computed;
    sem_init(&computed, 0, 0);
    sem_init(&may_serve, 0, 0);
    pthread_t old;
    assert_int_equal(pthread_create(&old, NULL, compute_and_serve_later, &computed), 0);
    sem_wait(&computed);
    run(MANY, (struct life){.next_at_once = true});
    sem_post(&may_serve);
    pthread_join(old, NULL);
    assert_true(last_shared);
    assert_near(machine_publish()->summary->slow_frames.items->cpu_ns, MS, 100 * US);
}

static void read_request(void)
{
    machine_sleep(30 * US);
}

static void lose_the_core(void)
{
    machine_preempt(6 * MS);
}

MACHINE_TEST(a_usual_sleep_before_the_request_does_not_hide_a_wait_for_a_core)
{
    machine_publisher_is_late = true;
    struct life life = {.before_request = read_request, .next_at_once = true};
    run(MANY, life);
    life.in_request = lose_the_core;
    run(1, life);
    assert_true(last_shared);
    assert_int_equal(machine_publish()->summary->slow_frames.items->reason, REASON_NO_CORE);
}

MACHINE_TEST(numbered_threads_share_and_a_slow_one_has_its_own_name)
{
    for (int i = 0; i <= MANY; i++) {
        char name[32];
        snprintf(name, sizeof name, "conn-%d", i);
        run(1, (struct life){.name = name, .in_request = i == MANY ? block : NULL});
    }
    assert_true(last_shared);
    const struct summary *summary = machine_publish()->summary;
    assert_near(calls_on(summary, "conn-*", "/GET"), MANY + 1, 0);
    assert_string_equal(summary->slow_frames.items->detail.lanes.items->name, "conn-100");
}

static void serve_slowly(void)
{
    assert_true(last_shared);
    for (int i = 0; i < 150; i++) {
        serve(20 * MS, NULL);
        run(10, (struct life){0});
    }
    const struct summary *summary = machine_publish()->summary;
    assert_int_equal(summary->threads.items[requests_loop(summary)].worst_member.tid, gettid());
    assert_int_equal(loop_health(summary, requests_loop(summary)), LOOP_SLOW_MEMBER);
}

MACHINE_TEST(one_that_lives_on_can_be_the_worst_of_a_pool)
{
    run(MANY, (struct life){0});
    for (int i = 0; i < 5000; i++)
        serve(MS, NULL);
    run(1, (struct life){.after_request = serve_slowly});
}

/* ThreadSanitizer allows none after a thread has forked. */
#ifdef __SANITIZE_THREAD__
#define THREADS_IN_CHILD 0
#else
#define THREADS_IN_CHILD MANY
#endif

static void count_in_child(void *unused)
{
    (void)unused;
    serve(MS, NULL);
    run(THREADS_IN_CHILD, (struct life){0});
    const struct figures *figures = machine_publish();
    assert_near(machine_row(figures, "/GET")->in->count, THREADS_IN_CHILD + 1, 0);
    assert_nothing_lost(figures->summary);
}

static void fork_and_count(void)
{
    machine_run_in_child(count_in_child, NULL);
}

/* As the code that a signal handler interrupts may, it holds on to the shared counters. */
static void leave_and_look_back(void)
{
    const struct thread *shared = thread_self;
    prof_frame();
    assert_ptr_not_equal(thread_self, shared);
    machine_sleep(60000 * MS);
    machine_publish();
    machine_publish();
    assert_true(thread_has_counters(shared));
}

MACHINE_TEST(the_counters_that_a_thread_has_left_stay_until_it_ends)
{
    run_after_many((struct life){.after_request = leave_and_look_back});
    assert_near(machine_row(machine_publish(), "/GET")->in->count, MANY + 1, 0);
    for (const struct thread *thread = thread_first(); thread; thread = thread->next)
        assert_false(thread_has_counters(thread));
}

static void *end_block(void *token)
{
    prof_block_end(*(uint64_t *)token);
    return NULL;
}

static void unwind_a_block(void)
{
    PROF_SCOPE("/Outer");
    prof_block_begin(prof_lookup("/Leaked"));
}

/* Another thread ends a scope that lies under an open one, as when a coroutine has moved. */
static void end_elsewhere_and_mark(void)
{
    uint64_t token = prof_block_begin(prof_lookup("/Moved"));
    {
        PROF_SCOPE("/Above");
        pthread_t thread;
        assert_int_equal(pthread_create(&thread, NULL, end_block, &token), 0);
        pthread_join(thread, NULL);
        prof_frame();
    }
    PROF_SCOPE("/Later");
    machine_work(100 * MS);
}

MACHINE_TEST(a_scope_that_ends_elsewhere_does_so_whatever_counters_its_thread_has)
{
    run_after_many((struct life){.after_request = unwind_a_block});
    run(1, (struct life){.after_request = end_elsewhere_and_mark});
    assert_true(last_shared);
    assert_near(machine_row(machine_publish(), "/Moved")->in->total_ms, 0, 1e-3);
}

static void run_fibers_with_no_memory_at_first(void)
{
    size_t taken = 0;
    for (size_t bytes = 1 << 20; bytes >= 64; bytes /= 2)
        while (budget_take(BUDGET_COUNTERS, bytes))
            taken += bytes;
    const struct thread *shared = thread_self;
    prof_fiber_enter(&last_tid);
    budget_return(BUDGET_COUNTERS, taken);
    prof_fiber_enter(&last_shared);
    assert_ptr_equal(thread_self, shared);
    machine_work(100 * MS);
    prof_fiber_leave();
}

MACHINE_TEST(one_that_has_no_memory_to_leave_keeps_the_counters)
{
    run_after_many((struct life){.after_request = run_fibers_with_no_memory_at_first});
    const struct figures *figures = machine_publish();
    assert_near(machine_row(figures, "/Connection")->in->max_ms, 101, 1e-3);
    assert_nothing_lost(figures->summary);
}

MACHINE_TEST(a_fork_child_has_none_of_the_shared_calls)
{
    run_after_many((struct life){.after_request = fork_and_count});
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_call_counts_in_its_window_and_no_thread_is_left_alive),
        cmocka_unit_test(threads_of_other_names_share_nothing),
        cmocka_unit_test(parked_counters_are_no_thread_beside_one_that_has_its_own),
        cmocka_unit_test(the_time_between_two_threads_is_no_job_for_a_fiber_to_wait_for),
        cmocka_unit_test(one_long_request_is_brief_enough),
        cmocka_unit_test(one_that_is_renamed_takes_only_its_own_calls_along),
        cmocka_unit_test(one_that_marks_frames_brings_no_others_calls_to_its_loop),
        cmocka_unit_test(a_slow_request_has_its_own_thread_and_cpu_time),
        cmocka_unit_test(one_that_follows_at_once_does_not_ask_for_its_cpu_time),
        cmocka_unit_test(an_old_thread_does_not_pass_for_new_by_following_at_once),
        cmocka_unit_test(a_usual_sleep_before_the_request_does_not_hide_a_wait_for_a_core),
        cmocka_unit_test(numbered_threads_share_and_a_slow_one_has_its_own_name),
        cmocka_unit_test(one_that_lives_on_can_be_the_worst_of_a_pool),
        cmocka_unit_test(the_counters_that_a_thread_has_left_stay_until_it_ends),
        cmocka_unit_test(a_scope_that_ends_elsewhere_does_so_whatever_counters_its_thread_has),
        cmocka_unit_test(one_that_has_no_memory_to_leave_keeps_the_counters),
        cmocka_unit_test(a_fork_child_has_none_of_the_shared_calls),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

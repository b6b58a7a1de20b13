/* What a recorder tells at once, and what it keeps to itself. */
#include "viewer/export/alert_line.h"

#include "tests/support/fake_program.h"
#include "tests/support/unit.h"
#include "viewer/base/or_die.h"

#define MS UINT64_C(1000000)

static struct fake_program *game;
static struct summary *summary;
static struct fleet fleet;
static struct alerts alerts;
static struct process *process;
static uint64_t now_ns, window_ns;
static struct text told;
static unsigned told_count;

static void tell(void *unused, const struct alert *alert)
{
    (void)unused;
    char line[1024] = "";
    FILE *out = or_die(fmemopen(line, sizeof line, "w"));
    alert_print(alert, out);
    fclose(out);
    text_add(&told, strstr(line, "pid 1: ") + strlen("pid 1: "));
    told_count++;
}

static void expect_told(const char *lines)
{
    assert_string_equal(text_string(&told), lines);
    text_truncate(&told, 0);
}

static void wait_ms(uint64_t ms)
{
    now_ns += ms * MS;
    alerts_check_fleet(&alerts, &fleet, false, now_ns);
}

static void publish(void)
{
    fake_frames(game, "main", 30, 16, 4);
    const char *json = fake_publish(game);
    struct summary *copy = or_die(summary_decode(json, strlen(json), &(struct text){0}));
    copy->window_ns = window_ns;
    process = fleet_add(&fleet, &(struct arrival){copy, .received_ns = now_ns});
    alerts_take_summary(&alerts, process);
    wait_ms(500);
}

static void skip_ms(uint64_t ms)
{
    summary->uptime_ns += ms * MS;
    summary->time_ms += ms;
}

static int set_up(void **state)
{
    (void)state;
    summary = fake_summary(game = fake_start("game", 1));
    fake_thread(game, "main");
    fleet = (struct fleet){.release = alerts_release};
    alerts = (struct alerts){.tell = tell};
    now_ns = 1;
    window_ns = 500 * MS;
    told_count = 0;
    skip_ms(60000);
    return 0;
}

static int tear_down(void **state)
{
    (void)state;
    fleet_free(&fleet);
    alert_budgets_free(&alerts.budgets);
    fake_free(game);
    text_free(&told);
    return 0;
}

/* It ends just after the summary before. */
static struct summary_slow_frame *add_frame(uint64_t ms, enum off_cpu_reason reason)
{
    struct summary_slow_frame *frame = or_die(array_push(&summary->slow_frames));
    *frame = (struct summary_slow_frame){.id = ++summary->slow_frame_count,
                                         .uptime_ns = summary->uptime_ns + MS,
                                         .length_ns = ms * MS,
                                         .work_ns = ms * MS,
                                         .usual_work_ns = 4 * MS,
                                         .cpu_ns = reason ? 0 : ms * MS,
                                         .reason = reason};
    *or_die(array_push(&frame->scopes)) =
        (struct summary_blame){.path = fake_path(game, "/Save"), .self_ns = ms * MS};
    return frame;
}

static struct summary_stack *add_stack(const char *thread, uint32_t tid, const char *path)
{
    struct summary_stack *stack = or_die(array_push(&summary->stacks));
    *stack = (struct summary_stack){fake_thread(game, thread), tid, .depth = 1};
    or_die(array_push(&stack->scopes))->path = fake_path(game, path);
    return stack;
}

static void freeze(int windows)
{
    while (windows--) {
        ARRAY_FOR_EACH (stack, &summary->stacks)
            stack->quiet_ns += 500 * MS;
        publish();
    }
}

static void thaw(void)
{
    ARRAY_FOR_EACH (stack, &summary->stacks)
        stack->quiet_ns = 0;
}

static void a_fiber_that_is_not_resumed_is_told_once_and_by_its_loop(void **state)
{
    (void)state;
    add_stack("main", 0, "/WaitForJobs");
    freeze(10);
    expect_told("stall: main (suspended fiber) for 2.00 s in /WaitForJobs\n");
    add_stack("audio", 0, "/Mix");
    freeze(4);
    expect_told("stall: audio (suspended fiber) for 2.00 s in /Mix\n");
}

static void a_freeze_is_told_when_it_begins_and_when_it_ends(void **state)
{
    (void)state;
    struct summary_stack *stack = add_stack("main", 7, "/Save");
    stack->call = "read";
    stack->target = "save\n\033[2J";
    freeze(3);
    expect_told("");
    freeze(1);
    assert_null(strchr(text_string(&told), '\033'));
    assert_ptr_equal(strchr(text_string(&told), '\n') + 1, strchr(text_string(&told), '\0'));
    assert_non_null(
        strstr(text_string(&told), "stall: main 7 for 2.00 s in /Save, blocked in read"));
    text_truncate(&told, 0);
    freeze(6);
    thaw();
    add_frame(5001, REASON_BLOCKED);
    freeze(3);
    expect_told("stall ended: main 7 after 5.00 s: /Save, blocked\n");
}

static void a_pool_stalls_as_one_and_hides_no_later_stall(void **state)
{
    (void)state;
    for (uint32_t tid = 10; tid < 26; tid++)
        add_stack("worker-*", tid, "/Lock");
    freeze(8);
    expect_told("stall: worker-* 10 and 15 more for 2.00 s in /Lock\n");
    add_stack("main", 7, "/Step");
    freeze(4);
    expect_told("stall: main 7 for 2.00 s in /Step\n");
    thaw();
    freeze(1);
    expect_told("stall ended: worker-* 10 and 15 more after at least 6.00 s\n"
                "stall ended: main 7 after at least 2.00 s\n");
}

static void only_very_slow_frames_are_told_and_only_once(void **state)
{
    (void)state;
    add_frame(900, REASON_UNKNOWN)->uptime_ns = 1000 * MS; /* long before we listened */
    publish();
    add_frame(40, REASON_UNKNOWN);
    add_frame(900, REASON_NO_CORE);
    add_frame(300, REASON_UNKNOWN)->only_worst = true;
    add_frame(120, REASON_UNKNOWN);
    add_frame(1500, REASON_NO_CORE);
    freeze(3);
    expect_told("slow frame: main took 120 ms (usually 4.00 ms): /Save, computing\n"
                "slow frame: main took 1.50 s (usually 4.00 ms): waiting for a core, in /Save\n");
}

/* Ids go by when frames were judged, and the list by when they ended. */
static void slow_frames_are_told_in_any_order_of_their_ids(void **state)
{
    (void)state;
    add_frame(120, REASON_UNKNOWN)->id = 3;
    add_frame(130, REASON_UNKNOWN)->id = 2;
    publish();
    add_frame(140, REASON_UNKNOWN)->id = 1;
    freeze(3);
    assert_int_equal(told_count, 3);
}

static void a_servers_turn_is_told_only_if_no_request_explains_it(void **state)
{
    (void)state;
    fake_requests(game, 5000, 0.05, 0.05);
    struct summary_slow_frame *request = add_frame(200, REASON_UNKNOWN);
    request->thread = fake_thread(game, "requests");
    request->request = fake_path(game, "/Save");
    add_frame(201, REASON_UNKNOWN)->repeats_request = true;
    add_frame(150, REASON_UNKNOWN)->uptime_ns += 400 * MS;
    publish();
    expect_told("slow request: /Save took 200 ms (usually 4.00 ms): /Save, computing\n"
                "slow frame: main took 150 ms (usually 4.00 ms): /Save, computing\n");
}

static void a_flood_is_counted_and_the_worst_gets_through(void **state)
{
    (void)state;
    for (int i = 0; i < 30; i++) {
        add_frame(100, REASON_BLOCKED);
        publish();
    }
    assert_int_equal(told_count, 10);
    text_truncate(&told, 0);
    add_frame(250, REASON_BLOCKED);
    publish();
    expect_told(
        "slow frame: main took 250 ms (usually 4.00 ms): /Save, blocked (20 earlier left out)\n");
    skip_ms(60000);
    add_frame(100, REASON_BLOCKED);
    add_frame(100, REASON_BLOCKED);
    publish();
    assert_int_equal(told_count, 12);
    assert_int_equal(alerts.budgets.left_out, 21);
}

static void so_does_a_new_cause_but_only_once(void **state)
{
    (void)state;
    for (int i = 0; i < 30; i++) {
        add_frame(100, REASON_BLOCKED)->scopes.items->path =
            fake_path(game, i < 20 ? "/Save" : "/Net");
        publish();
    }
    assert_int_equal(told_count, 11);
    assert_non_null(strstr(text_string(&told), "/Net"));
}

static void a_long_stall_gets_through_a_flood_of_short_ones(void **state)
{
    (void)state;
    add_stack("worker", 8, "/Job");
    for (int i = 0; i < 12; i++) {
        freeze(4);
        thaw();
    }
    freeze(7);
    assert_int_equal(told_count, 20);
    text_truncate(&told, 0);
    freeze(9);
    expect_told("stall: worker 8 for 4.00 s in /Job (2 earlier left out)\n");
}

static void a_crash_is_told_once_with_its_stall(void **state)
{
    (void)state;
    add_stack("main", 7, "/Save");
    freeze(5);
    text_truncate(&told, 0);
    process->vanished = true;
    wait_ms(100);
    alerts_check_fleet(&alerts, &fleet, true, now_ns);
    expect_told(
        "gone: it crashed or was killed, after 1m02s; stalled then: main 7 for 2.50 s in /Save\n");
}

static void exits_are_no_crashes(void **state)
{
    (void)state;
    publish();
    process->summary->last = true;
    wait_ms(60000);
    process->summary->last = false;
    process->summary->parent_pid = 2;
    process->summary->threads.items[0].frames[SPAN_RUN].work.count = 0;
    process->vanished = true;
    alerts_check_fleet(&alerts, &fleet, true, now_ns);
    expect_told("");
}

static void a_stopped_process_stalls_and_a_remote_one_is_gone(void **state)
{
    (void)state;
    publish();
    process->pid_lives = true;
    wait_ms(1500);
    wait_ms(38200);
    expect_told(
        "stall: the whole process has sent nothing for 2.00 s: it is stopped, or has called "
        "exec\n");
    skip_ms(40000);
    window_ns = 40500 * MS;
    add_stack("main", 7, "/Step")->quiet_ns = 40000 * MS; /* it has not run again yet */
    publish();
    window_ns = 500 * MS;
    thaw();
    add_frame(40000, REASON_STOPPED);
    publish();
    expect_told("stall ended: the whole process after at least 40.0 s\n");
    process->pid_lives = false;
    wait_ms(20000);
    expect_told("");
    wait_ms(20000);
    expect_told("gone: it crashed, was killed or is cut off, after 1m41s\n");
}

int main(void)
{
#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)
    const struct CMUnitTest tests[] = {
        TEST(a_freeze_is_told_when_it_begins_and_when_it_ends),
        TEST(a_fiber_that_is_not_resumed_is_told_once_and_by_its_loop),
        TEST(a_pool_stalls_as_one_and_hides_no_later_stall),
        TEST(only_very_slow_frames_are_told_and_only_once),
        TEST(slow_frames_are_told_in_any_order_of_their_ids),
        TEST(a_servers_turn_is_told_only_if_no_request_explains_it),
        TEST(a_flood_is_counted_and_the_worst_gets_through),
        TEST(so_does_a_new_cause_but_only_once),
        TEST(a_long_stall_gets_through_a_flood_of_short_ones),
        TEST(a_crash_is_told_once_with_its_stall),
        TEST(exits_are_no_crashes),
        TEST(a_stopped_process_stalls_and_a_remote_one_is_gone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* Several fibers that mark frames at one place: a server's rooms, or loops behind one wrapper. */
#include "libprof/measure/marking_fiber.h"
#include "libprof/measure/slow_frame.h"
#include "tests/library/actors.h"
#include "tests/support/random.h"

enum {
    MOST_ROOMS = 200
};

/* A frame is a mark, the tick, and the wait for the next; unless the shape says otherwise. */
enum shape {
    IDLES_SUSPENDED,
    MARKS_LAST,
    AWAITS_IN_NO_SCOPE, /* for a job of 1 ms, between the tick's halves */
    AWAITS_FIRST,       /* the same, before the tick */
    YIELDS_IN_SCOPE,    /* that is not idle, as under a Lua hook */
    SHAPES,
};

struct room {
    const char *tick, *tag;
    uint64_t period_ns, work_ns, due_ns;
    enum shape shape;
    int ticks, last_tick, slow_tick;
};

static struct room rooms[MOST_ROOMS];
static int room_count, threads, on;
static uint64_t seed = 1, now_ns;
static const struct figures *figures;
static const struct summary *summary;

static void start_threads(int count)
{
    static const char *const names[] = {"worker-0", "worker-1", "worker-2"};
    for (threads = 0; threads < count; threads++)
        actor_start(threads, names[threads]);
}

/* They are due evenly over the period, from now. */
static void add_rooms(int count, struct room room)
{
    room.tick = room.tick ? room.tick : "Tick";
    for (int i = 0; i < count; i++) {
        rooms[room_count] = room;
        rooms[room_count++].due_ns += now_ns + room.period_ns / (uint64_t)count * (uint64_t)i;
    }
}

static void resume(const void *fiber)
{
    on = (int)random_below(&seed, (uint64_t)threads);
    actor_enter(on, fiber);
}

static void compute(const char *name, uint64_t ns)
{
    actor_scope(on, name, ns);
    now_ns += ns;
}

static void wait_until(uint64_t ns)
{
    if (ns > now_ns)
        machine_sleep(ns - now_ns);
    now_ns = ns > now_ns ? ns : now_ns;
}

static void await_job(const struct room *room)
{
    actor_enter(on, NULL);
    compute("Job", MS);
    resume(room);
}

static void tick(struct room *room)
{
    if (room->tag) {
        actor_tag(on, "room", room->tag);
        actor_note(on, room->tag);
    }
    if (room->shape == AWAITS_FIRST)
        await_job(room);
    compute(room->tick, room->work_ns / 2);
    if (room->shape == AWAITS_IN_NO_SCOPE)
        await_job(room);
    compute(room->tick, room->work_ns / 2);
    if (++room->ticks == room->slow_tick)
        compute("Pathfind", 10 * MS);
}

static void take_turn(struct room *room)
{
    wait_until(room->due_ns);
    resume(room);
    if (room->ticks)
        actor_end(on);
    if (room->shape != MARKS_LAST)
        actor_mark(on, 0);
    tick(room);
    if (room->shape == MARKS_LAST)
        actor_mark(on, 0);
    room->due_ns = room->ticks == room->last_tick ? UINT64_MAX : room->due_ns + room->period_ns;
    if (room->ticks != room->last_tick)
        (room->shape == YIELDS_IN_SCOPE ? actor_begin : actor_begin_idle)(on, "Sleep");
    actor_enter(on, NULL);
}

static void publish(void)
{
    figures = machine_publish();
    summary = figures->summary;
}

static void run_for(uint64_t ns)
{
    for (uint64_t end = now_ns + ns;;) {
        struct room *next = rooms;
        for (struct room *room = rooms; room < rooms + room_count; room++)
            next = room->due_ns < next->due_ns ? room : next;
        if (next->due_ns >= end)
            break;
        take_turn(next);
    }
    publish();
}

static uint32_t count_loops(void)
{
    uint32_t count = 0;
    ARRAY_FOR_EACH (thread, &summary->threads)
        count += thread->marks_frames;
    return count;
}

static struct loop_figures assert_loop(uint32_t thread, uint32_t fibers, double fps, double work_ms)
{
    struct loop_figures loop = loop_figures(summary, thread, SPAN_RUN);
    assert_true(summary->threads.items[thread].fibers);
    assert_int_equal(summary->threads.items[thread].members, fibers);
    assert_int_equal(loop_is_pool(summary, thread), fibers > 1);
    assert_near(loop.fps, fps, fps / 100);
    assert_near(loop.work_ms, work_ms, work_ms / 50);
    assert_int_equal(loop_health(summary, thread), LOOP_HEALTHY);
    return loop;
}

static void assert_nothing_slow_or_lost(void)
{
    assert_int_equal(summary->slow_frame_count, 0);
    assert_int_equal(summary->losses[LOSS_MARKS], 0);
}

struct setting {
    enum shape shape;
    int threads;
};

static double job_ms(enum shape shape)
{
    return shape == AWAITS_IN_NO_SCOPE || shape == AWAITS_FIRST;
}

static void in_each_setting(void (*test)(void *))
{
    for (enum shape shape = 0; shape < SHAPES; shape++)
        for (int count = 1; count <= (shape == YIELDS_IN_SCOPE ? 1 : 3); count += 2)
            machine_run_in_child(test, &(struct setting){shape, count});
}

static void run_two_loops(void *argument)
{
    const struct setting *setting = argument;
    start_threads(setting->threads);
    add_rooms(1, (struct room){"Game", NULL, 20 * MS, 6 * MS, .shape = setting->shape});
    add_rooms(1, (struct room){"Net", NULL, 100 * MS, 2 * MS, 10 * MS, .shape = setting->shape});
    run_for(6000 * MS);
    assert_int_equal(count_loops(), 2);
    assert_near(assert_loop(0, 1, 50, 6 + job_ms(setting->shape)).frames, 299, 0);
    assert_near(assert_loop(1, 1, 10, 2 + job_ms(setting->shape)).frames, 59, 0);
    assert_string_equal(summary->threads.items[0].name, "fibers");
    assert_string_equal(summary->threads.items[1].name, "fibers (Net)");
    const struct row *net = machine_row(figures, "/Net");
    double work_ms = 2 + job_ms(setting->shape);
    assert_int_equal(net->loop, 1);
    assert_near(net->in->frame_ms, 2, 0.04);
    assert_near(net->in->half_cut_fps, 1e3 / (work_ms - 1), 20);
    assert_near(net->in->half_cut_fps_high, net->in->half_cut_fps, 1e-9);
    assert_nothing_slow_or_lost();
}

static void fibers_that_run_other_scopes_are_other_loops(void **state)
{
    (void)state;
    in_each_setting(run_two_loops);
}

static void run_pool(void *argument)
{
    const struct setting *setting = argument;
    start_threads(setting->threads);
    add_rooms(8, (struct room){.period_ns = 40 * MS, .work_ns = 2 * MS, .shape = setting->shape});
    run_for(4000 * MS);
    assert_int_equal(count_loops(), 1);
    struct loop_figures loop = assert_loop(0, 8, 25, 2 + job_ms(setting->shape));
    assert_near(loop.frames, 8 * 99, 0);
    assert_near(loop.per_second, 8 * 25, 3);
    assert_near(machine_row(figures, "/Tick")->in->frame_ms, 2, 0.04);

    struct figures chosen = {0};
    assert_true(
        figures_compute(&chosen, summary, (struct figures_request){TREE_PATHS, 0, 2, false}));
    assert_near(machine_row(&chosen, "/Tick")->in->frame_ms, 2, 0.04);
    figures_free(&chosen);
    assert_nothing_slow_or_lost();
}

static void fibers_that_run_the_same_scopes_are_a_pool(void **state)
{
    (void)state;
    in_each_setting(run_pool);
}

MACHINE_TEST(rooms_may_come_late_and_go)
{
    struct room room = {.period_ns = 40 * MS, .work_ns = 100 * US, .last_tick = 50};
    start_threads(3);
    add_rooms(1, (struct room){.period_ns = 40 * MS, .work_ns = 100 * US});
    run_for(2000 * MS);
    for (int round = 0; round < 4; round++) {
        add_rooms(40, room);
        run_for(1000 * MS);
        assert_int_equal(summary->threads.items->alive, 41);
        run_for(4000 * MS);
        assert_int_equal(summary->threads.items->alive, 1);
    }
    assert_int_equal(count_loops(), 1);
    assert_near(assert_loop(0, 41, 25, 0.1).frames, 549 + 4 * 40 * 49, 1);
    assert_in_range(marking_fiber_count, 41, 60);
    assert_nothing_slow_or_lost();
}

MACHINE_TEST(rooms_that_began_with_other_scopes_prove_to_be_one_pool)
{
    static const char *const commands[] = {"Get", "Set", "Del", "Scan"};
    start_threads(3);
    add_rooms(8, (struct room){.period_ns = 40 * MS, .work_ns = 2 * MS});
    for (int frame = 0; frame < 200; frame++) {
        for (int i = 0; i < room_count; i++)
            rooms[i].tick = commands[frame < 20 ? (uint64_t)i % 4 : random_below(&seed, 4)];
        run_for(40 * MS);
        assert_true(frame != 19 || count_loops() == 4);
    }
    assert_int_equal(count_loops(), 1);
    struct loop_figures loop = assert_loop(0, 8, 25, 2);
    assert_near(loop.frames, 8 * 199, 0);
    assert_near(loop.per_second, 8 * 25, 2);
    assert_near(loop.p50_ms, 2, 0.15);
    assert_near(machine_row(figures, "/Get")->in->frame_ms, 0.5, 0.05);
    assert_near(machine_row(figures, "/Get")->in->work_percent, 25, 3);
    assert_nothing_slow_or_lost();
}

MACHINE_TEST(no_frame_runs_from_a_room_that_left_to_the_next_with_its_address)
{
    start_threads(3);
    add_rooms(4, (struct room){.period_ns = 40 * MS, .work_ns = 2 * MS});
    run_for(1000 * MS);
    wait_until(rooms->due_ns);
    resume(rooms);
    actor_end(on);
    actor_mark(on, 0);
    actor_enter(on, NULL);
    rooms->ticks = 0;
    rooms->due_ns += 800 * MS;
    run_for(2000 * MS);
    assert_near(loop_figures(summary, 0, SPAN_RUN).frame_max_ms, 40, 0.01);
}

MACHINE_TEST(an_event_loop_that_marks_its_turns_keeps_them_apart_from_its_rooms_frames)
{
    start_threads(1);
    for (int turn = 0; turn < 600; turn++) {
        actor_mark(0, 1);
        actor_begin_idle(0, "Poll");
        actor_sleep(0, 4 * MS);
        actor_end(0);
        resume(&rooms[turn % 10]);
        if (turn >= 10)
            actor_end(0);
        actor_mark(0, 0);
        compute("Tick", MS);
        actor_begin_idle(0, "Sleep");
        actor_enter(0, NULL);
    }
    publish();
    assert_int_equal(count_loops(), 2);
    assert_near(loop_figures(summary, 0, SPAN_RUN).fps, 200, 4);
    assert_loop(1, 10, 20, 1);
}

static void add_tenants(void)
{
    start_threads(3);
    add_rooms(6, (struct room){.tag = "globex", .period_ns = 120 * MS, .work_ns = 2 * MS});
    rooms[2].tag = "acme";
}

MACHINE_TEST(a_hitch_has_its_own_rooms_scopes_tag_and_note)
{
    add_tenants();
    rooms[2].slow_tick = 30;
    run_for(5000 * MS);
    assert_int_equal(summary->slow_frames.count, 1);
    const struct summary_slow_frame *frame = summary->slow_frames.items;
    const struct summary_blame *cause = slow_frame_cause(frame);
    assert_near(frame->work_ns, 12 * MS, US);
    assert_string_equal(summary->paths.items[cause->path].name, "Pathfind");
    assert_near(cause->self_ns, 10 * MS, US);
    ARRAY_FOR_EACH (scope, &frame->scopes)
        assert_int_equal(scope->role, ROLE_OWN);
    assert_string_equal(summary->tags.items[frame->tags.items[0]].value, "acme");
    assert_int_equal(frame->detail.notes.count, 1);
    assert_string_equal(frame->detail.notes.items[0], "acme");
}

MACHINE_TEST(the_room_that_held_up_all_the_others_is_kept)
{
    start_threads(1);
    add_rooms(100, (struct room){.period_ns = 4 * MS, .work_ns = 10 * US, .shape = MARKS_LAST});
    rooms[17].slow_tick = 50;
    machine_publisher_is_late = true;
    run_for(400 * MS);
    uint64_t most_work_ns = 0;
    ARRAY_FOR_EACH (frame, &summary->slow_frames)
        most_work_ns = frame->work_ns > most_work_ns ? frame->work_ns : most_work_ns;
    assert_true(summary->slow_frame_count > 2 * SLOW_QUEUE);
    assert_near(most_work_ns, 10 * MS + 10 * US, US);
}

static void preempt(void *unused)
{
    (void)unused;
    machine_preempt(20 * MS);
}

MACHINE_TEST(a_room_that_is_off_the_cpu_says_why)
{
    add_tenants();
    for (int i = 0; i < 2; i++) {
        run_for(2000 * MS);
        resume(&rooms[i]);
        actor_begin(on, "Save");
        i ? actor_call(on, preempt, NULL) : actor_sleep(on, 20 * MS);
        now_ns += 20 * MS;
        actor_end(on);
        actor_enter(on, NULL);
    }
    run_for(500 * MS);
    assert_int_equal(summary->slow_frames.count, 2);
    assert_int_equal(summary->slow_frames.items[0].reason, REASON_BLOCKED);
    ARRAY_FOR_EACH (scope, &summary->slow_frames.items[0].scopes)
        assert_int_equal(scope->role, ROLE_OWN);
    assert_int_equal(summary->slow_frames.items[1].reason, REASON_NO_CORE);
}

MACHINE_TEST(a_sick_room_is_named_with_its_cause)
{
    add_tenants();
    rooms[2].work_ns = 16 * MS;
    for (int window = 0; window < 8; window++)
        run_for(500 * MS);
    const struct summary_member *worst = &summary->threads.items->worst_member;
    assert_int_equal(loop_health(summary, 0), LOOP_SLOW_MEMBER);
    assert_string_equal(worst->name, "fiber 3");
    assert_near(worst->work_ns, 16 * MS, 10 * US);
    assert_near(worst->others_ns, 2 * MS, 10 * US);
    assert_true(summary->slow_frames.count > 0);
    const struct summary_blame *cause =
        slow_frame_cause(&summary->slow_frames.items[summary->slow_frames.count - 1]);
    assert_near(cause->self_ns, 16 * MS, 10 * US);
    assert_near(cause->usual_ns, 2 * MS, 500 * US);
}

MACHINE_TEST(many_empty_rooms_make_no_full_one_sick)
{
    start_threads(3);
    add_rooms(40, (struct room){.period_ns = 400 * MS, .work_ns = 100 * US});
    for (int i = 0; i < 40; i += 10)
        rooms[i].work_ns = 4 * MS;
    run_for(8000 * MS);
    assert_int_equal(loop_health(summary, 0), LOOP_HEALTHY);
}

static void begin_load(void *token)
{
    *(uint64_t *)token = prof_block_begin(prof_lookup("Load"));
}

MACHINE_TEST(one_room_stalls_the_pool_until_it_is_destroyed)
{
    uint64_t token;
    add_tenants();
    run_for(1000 * MS);
    resume(&rooms[4]);
    actor_end(on);
    actor_call(on, begin_load, &token);
    actor_enter(on, NULL);
    rooms[4].due_ns = UINT64_MAX;
    run_for(3000 * MS);
    assert_int_equal(loop_health(summary, 0), LOOP_STALLED);

    prof_block_end(token);
    run_for(500 * MS);
    assert_int_equal(loop_health(summary, 0), LOOP_HEALTHY);
    assert_int_equal(summary->threads.items->alive, 5);
}

/* Each request has a fiber, which marks as it starts, and awaits something for two others' turns.
 */
static void serve_with_fibers(void *addresses)
{
    static char fibers[1000];
    int count = *(int *)addresses;
    start_threads(3);
    for (int request = 0; request < 1000; request++) {
        wait_until(now_ns + random_below(&seed, 20 * MS));
        resume(&fibers[request % count]);
        actor_mark(on, 0);
        compute("Parse", MS);
        actor_begin_idle(on, "Recv");
        actor_enter(on, NULL);
        if (request < 2)
            continue;
        resume(&fibers[(request - 2) % count]);
        actor_end(on);
        compute("Reply", MS);
        actor_enter(on, NULL);
    }
    publish();
    struct loop_figures loop = loop_figures(summary, 0, SPAN_RUN);
    assert_int_equal(count_loops(), 1);
    assert_near(loop.frames, 995, 4);
    assert_near(loop.work_ms, 2, 0.02);
    assert_in_range(marking_fiber_count, 3, 8);
    assert_nothing_slow_or_lost();
}

static void the_time_between_two_requests_of_one_address_is_no_work(void **state)
{
    (void)state;
    machine_run_in_child(serve_with_fibers, &(int){5});
    machine_run_in_child(serve_with_fibers, &(int){1000});
}

static void await_query(void *count)
{
    start_threads(*(int *)count);
    for (int request = 0; request < 300; request++) {
        resume(&rooms[request % 4]);
        actor_mark(on, 0);
        compute("Parse", MS);
        actor_begin(on, "Query");
        actor_enter(on, NULL);
        if (request < 2)
            continue;
        resume(&rooms[(request - 2) % 4]);
        actor_end(on);
        actor_enter(on, NULL);
    }
    publish();
    assert_near(loop_figures(summary, 0, SPAN_RUN).work_ms, 3, 0.02);
}

static void a_wait_in_a_scope_is_work_on_one_thread_as_on_several(void **state)
{
    (void)state;
    machine_run_in_child(await_query, &(int){1});
    machine_run_in_child(await_query, &(int){3});
}

/* Each frame of two loops is a job, and so is much else. All take the fiber that was freed last. */
static void run_frames_as_jobs(void *places)
{
    static const char *const scopes[] = {"Logic", "Draw"};
    static char pool[4];
    char *of_loop[2] = {pool, pool + 1}, *spare = pool + 2;
    start_threads(3);
    for (int frame = 0; frame < 400; frame++) {
        int loop = frame % 2;
        char *ended = of_loop[loop];
        if (frame >= 2) {
            resume(ended);
            actor_end(on);
            actor_enter(on, NULL);
        }
        bool has_job = random_below(&seed, 2);
        if (has_job) {
            resume(ended);
            actor_begin(on, "Job");
            actor_enter(on, NULL);
        }
        resume(of_loop[loop] = spare);
        actor_mark(on, loop % *(int *)places);
        compute(scopes[loop], (uint64_t)(3 + 3 * loop) * MS);
        actor_begin_idle(on, "Vsync");
        actor_enter(on, NULL);
        if (has_job) {
            resume(ended);
            actor_end(on);
            actor_enter(on, NULL);
        }
        spare = ended;
        wait_until(now_ns + 5 * MS);
    }
    publish();
    assert_int_equal(count_loops(), 2);
    assert_near(assert_loop(0, 1, 1000.0 / 19, 3).frames, 199, 0);
    assert_near(assert_loop(1, 1, 1000.0 / 19, 6).frames, 199, 0);
    assert_nothing_slow_or_lost();
}

static void a_fiber_from_a_pool_may_run_a_frame_of_any_loop_or_a_job(void **state)
{
    (void)state;
    machine_run_in_child(run_frames_as_jobs, &(int){2});
    machine_run_in_child(run_frames_as_jobs, &(int){1});
}

static void assert_threads_count(uint32_t members, double frames)
{
    publish();
    assert_int_equal(count_loops(), 1);
    assert_false(summary->threads.items->fibers);
    assert_int_equal(summary->threads.items->members, members);
    assert_near(loop_figures(summary, 0, SPAN_RUN).frames, frames, 0);
    assert_nothing_slow_or_lost();
}

/* The next frame's coroutine is made before the last is freed, so two addresses alternate. */
MACHINE_TEST(fibers_that_only_follow_one_another_leave_the_loop_to_their_thread)
{
    start_threads(1);
    for (int frame = 0; frame < 200; frame++) {
        resume(&rooms[frame % 2]);
        actor_begin(on, "Frame");
        actor_mark(on, 0);
        compute("Tick", 5 * MS);
        actor_begin_idle(on, "Present");
        actor_sleep(on, MS);
        actor_end(on);
        actor_end(on);
        actor_enter(on, NULL);
        machine_sleep(10 * MS);
    }
    assert_threads_count(1, 199);
}

MACHINE_TEST(threads_that_each_keep_to_one_fiber_keep_their_loops)
{
    start_threads(2);
    for (int turn = 0; turn < 400; turn++) {
        on = turn % 2;
        actor_enter(on, &rooms[on]);
        if (turn >= 2)
            actor_end(on);
        actor_mark(on, 0);
        compute("Tick", 5 * MS);
        actor_begin_idle(on, "Sleep");
        actor_enter(on, NULL);
    }
    assert_threads_count(2, 398);
}

static void mark_in_new_fibers(void *count)
{
    static char fibers[MARKING_FIBERS];
    for (int i = 0; i < *(int *)count; i++) {
        prof_fiber_enter(&fibers[i]);
        actor_mark_here(0);
    }
    prof_fiber_leave();
}

MACHINE_TEST(fibers_that_mark_once_take_little_memory)
{
    start_threads(1);
    actor_call(0, mark_in_new_fibers, &(int){5000});
    assert_in_range(marking_fiber_count, 1, 4096);
    assert_threads_count(1, 4999);
}

MACHINE_TEST(marks_past_the_limit_are_counted_as_lost)
{
    add_tenants();
    run_for(1000 * MS);
    actor_call(0, mark_in_new_fibers, &(int){MARKING_FIBERS});
    run_for(1000 * MS);
    assert_int_equal(summary->losses[LOSS_MARKS], 6);
    assert_near(loop_figures(summary, 0, SPAN_RUN).fps, 1000.0 / 120, 0.01);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(fibers_that_run_other_scopes_are_other_loops),
        cmocka_unit_test(fibers_that_run_the_same_scopes_are_a_pool),
        cmocka_unit_test(rooms_may_come_late_and_go),
        cmocka_unit_test(rooms_that_began_with_other_scopes_prove_to_be_one_pool),
        cmocka_unit_test(no_frame_runs_from_a_room_that_left_to_the_next_with_its_address),
        cmocka_unit_test(an_event_loop_that_marks_its_turns_keeps_them_apart_from_its_rooms_frames),
        cmocka_unit_test(a_hitch_has_its_own_rooms_scopes_tag_and_note),
        cmocka_unit_test(the_room_that_held_up_all_the_others_is_kept),
        cmocka_unit_test(a_room_that_is_off_the_cpu_says_why),
        cmocka_unit_test(a_sick_room_is_named_with_its_cause),
        cmocka_unit_test(many_empty_rooms_make_no_full_one_sick),
        cmocka_unit_test(one_room_stalls_the_pool_until_it_is_destroyed),
        cmocka_unit_test(the_time_between_two_requests_of_one_address_is_no_work),
        cmocka_unit_test(a_wait_in_a_scope_is_work_on_one_thread_as_on_several),
        cmocka_unit_test(a_fiber_from_a_pool_may_run_a_frame_of_any_loop_or_a_job),
        cmocka_unit_test(fibers_that_only_follow_one_another_leave_the_loop_to_their_thread),
        cmocka_unit_test(threads_that_each_keep_to_one_fiber_keep_their_loops),
        cmocka_unit_test(fibers_that_mark_once_take_little_memory),
        cmocka_unit_test(marks_past_the_limit_are_counted_as_lost),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

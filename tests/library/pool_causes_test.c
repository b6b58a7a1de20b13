/* What a slow request, or a slow frame of a pool, says of the others that ran beside it. */
#include "tests/library/causes.h"

MACHINE_TEST(the_healthy_members_of_a_pool_are_not_blamed_for_a_sick_one)
{
    for (int i = 0; i < 3; i++) {
        actor_start(i, "pool");
        actor_mark(i, 0);
    }
    for (int turn = 0; turn < 30; turn++) {
        actor_begin(0, "/Step");
        for (int step = 0; step < 10; step++) {
            for (int i = 1; i < 3; i++)
                actor_begin(i, "/Step");
            actor_sleep(0, 10 * MS);
            for (int i = 1; i < 3; i++) {
                actor_end(i);
                actor_mark(i, 0);
            }
        }
        actor_end(0);
        actor_work(0, (uint64_t)turn * US);
        actor_mark(0, 0);
        summary = machine_publish()->summary;
    }
    assert_true(summary->slow_frames.count > 10);
    ARRAY_FOR_EACH (frame, &summary->slow_frames)
        assert_blame(frame->scopes.items, "Step", ROLE_OWN, "pool");
}

MACHINE_TEST(threads_that_each_served_one_request_have_their_usual_meanwhile)
{
    actor_start(MAIN, "server");
    for (int i = 0; i < 300; i++) {
        if (i == 250) {
            actor_begin_request(MAIN, "/GET");
            actor_begin(MAIN, "/Disk");
        }
        actor_start(WORKER, "server");
        actor_begin_request(WORKER, "/GET");
        actor_begin(WORKER, "/Query");
        actor_sleep(MAIN, 5 * MS);
        actor_end(WORKER);
        actor_end(WORKER);
        actor_quit(WORKER);
        machine_publish();
    }
    actor_sleep(MAIN, 100 * US);
    actor_end(MAIN);
    actor_end(MAIN);
    const struct summary_slow_frame *frame = only_slow_frame();
    assert_blame(frame->scopes.items, "Disk", ROLE_OWN, "server");
    const struct summary_blame *other = &frame->scopes.items[frame->scopes.count - 1];
    assert_blame(other, "Query", ROLE_MEANWHILE, "server");
    assert_near(other->usual_ns, 250 * MS, 25 * MS);
}

/* A server has requests, or marks a frame for each. */
static void begin_serving(int actor, bool marks, const char *scope)
{
    if (!marks)
        actor_begin_request(actor, "/GET");
    actor_begin(actor, scope);
}

static void end_serving(int actor, bool marks)
{
    actor_end(actor);
    if (marks)
        actor_mark(actor, 0);
    else
        actor_end(actor);
}

static void serve_more_beside_a_slow_one(void *argument)
{
    bool marks = *(bool *)argument;
    actor_start(MAIN, "server");
    actor_start(WORKER, "server");
    for (int i = 0; i < 100; i++) {
        for (int actor = MAIN; actor <= WORKER; actor++)
            actor_begin_idle(actor, "/Accept");
        machine_sleep(20 * MS);
        for (int actor = MAIN; actor <= WORKER; actor++) {
            actor_end(actor);
            begin_serving(actor, marks, "/Query");
        }
        machine_sleep(5 * MS);
        for (int actor = MAIN; actor <= WORKER; actor++)
            end_serving(actor, marks);
    }
    begin_serving(MAIN, marks, "/Disk");
    for (int i = 0; i < 20; i++) {
        begin_serving(WORKER, marks, "/Query");
        actor_sleep(MAIN, 5 * MS);
        end_serving(WORKER, marks);
    }
    end_serving(MAIN, marks);
    assert_blame(only_slow_frame()->scopes.items, "Disk", ROLE_OWN, "server");
}

static void ordinary_requests_that_happen_to_come_faster_are_not_awaited(void **state)
{
    (void)state;
    machine_run_in_child(serve_more_beside_a_slow_one, &(bool){false});
    machine_run_in_child(serve_more_beside_a_slow_one, &(bool){true});
}

static void ask_shard(int server, int shard, uint64_t ns)
{
    actor_begin_request(server, "/GET");
    actor_begin(server, "WaitForShard");
    actor_begin(shard, "/Shard");
    actor_sleep(server, ns);
    actor_end(shard);
    actor_end(server);
    actor_end(server);
}

MACHINE_TEST(a_helpers_hitch_is_not_summed_with_its_work_for_other_requests)
{
    for (int actor = 0; actor < 4; actor++)
        actor_start(actor, actor < 2 ? "server" : "shard");
    for (int i = 0; i < 150; i++) {
        if (i == 100) {
            actor_begin_request(0, "/GET");
            actor_begin(0, "WaitForShard");
            actor_begin(2, "/Shard");
        }
        ask_shard(1, 3, 2 * MS);
    }
    actor_end(2);
    actor_end(0);
    actor_end(0);
    const struct summary_blame *cause = only_slow_frame()->scopes.items;
    assert_blame(cause, "Shard", ROLE_AWAITED, "shard");
    assert_near(cause->self_ns, 100 * MS, US);
    assert_near(cause->usual_ns, 2 * MS, 100 * US);
    assert_int_equal(cause->count, 1);
}

MACHINE_TEST(several_long_jobs_of_one_request_are_summed)
{
    for (int actor = 0; actor < 3; actor++)
        actor_start(actor, actor ? "shard" : "server");
    for (int i = 0; i <= 100; i++) {
        actor_begin_request(0, "/GET");
        actor_begin(0, "WaitForShards");
        actor_begin(1, "/Shard");
        actor_begin(2, "/Shard");
        actor_sleep(0, i < 100 ? 2 * MS : 60 * MS);
        actor_end(1);
        actor_end(2);
        actor_end(0);
        actor_end(0);
    }
    const struct summary_blame *cause = only_slow_frame()->scopes.items;
    assert_near(cause->self_ns, 120 * MS, US);
    assert_near(cause->usual_ns, 4 * MS, 200 * US);
}

MACHINE_TEST(a_long_wait_meanwhile_is_no_part_of_its_own_usual)
{
    actor_start(MAIN, "server");
    for (int i = 0; i <= 6; i++) {
        actor_begin_request(MAIN, "/GET");
        actor_begin(MAIN, "/Update");
        actor_start(WORKER, "helper");
        actor_begin(WORKER, "/Lock");
        actor_sleep(MAIN, i < 6 ? 10 * US : 100 * MS);
        actor_end(WORKER);
        actor_quit(WORKER);
        actor_sleep(MAIN, MS);
        actor_end(MAIN);
        actor_end(MAIN);
    }
    const struct summary_blame *other = &only_slow_frame()->scopes.items[1];
    assert_blame(other, "Lock", ROLE_MEANWHILE, "helper");
    assert_in_range(other->usual_ns, 0, 2 * MS);
}

MACHINE_TEST(among_many_long_requests_one_that_ends_just_before_is_no_cause)
{
    for (int i = 0; i < 4; i++)
        actor_start(i, "pool");
    for (int i = 0; i < 60; i++) {
        actor_begin_request(i % 4, i % 4 ? "/Get" : "/Put");
        actor_sleep(i % 4, MS);
        actor_end(i % 4);
    }
    for (int i = 0; i < 4; i++)
        actor_begin_request(i, i ? "/Get" : "/Put");
    static const int endings[][2] = {
        {1, 30}, {2, 19}, {0, 1}, {3, 20}}; /* who, and after how long */
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        actor_sleep(endings[i][0], (uint64_t)endings[i][1] * MS);
        actor_end(endings[i][0]);
    }
    summary = machine_publish()->summary;
    assert_int_equal(summary->slow_frames.count, 4);
    assert_blame(summary->slow_frames.items[2].scopes.items, "Put", ROLE_OWN, "pool");
}

static void compute_side_by_side(void *as_requests)
{
    void (*begin)(int, const char *) = as_requests ? actor_begin_request : actor_begin;
    const char *names[] = {"/Resize", "/Compress"};
    for (int i = 0; i < 2; i++)
        actor_start(i, "pool");
    for (int round = 0; round <= 60; round++) {
        for (int i = 0; i < 2; i++) {
            begin(i, "/Serve");
            actor_begin(i, names[(round + i) % 2]);
        }
        actor_work(0, round == 60 ? 50 * MS : MS);
        for (int i = 2; i--;) {
            actor_end(i);
            actor_end(i);
            if (!as_requests)
                actor_mark(i, 0);
            actor_work(0, 100 * US);
        }
    }
    summary = machine_publish()->summary;
    assert_int_equal(summary->slow_frames.count, 2);
    assert_blame(summary->slow_frames.items[1].scopes.items, "Resize", ROLE_OWN, "pool");
}

static void one_that_computes_is_not_waiting_for_another_of_its_pool(void **state)
{
    machine_run_in_child(compute_side_by_side, state);
    machine_run_in_child(compute_side_by_side, NULL);
}

MACHINE_TEST(a_request_that_sleeps_on_after_another_has_ended_did_not_wait_for_it)
{
    for (int i = 0; i < 2; i++)
        actor_start(i, "pool");
    for (int round = 0; round <= 60; round++) {
        actor_begin_request(0, "/Upload");
        actor_begin_request(1, "/Query");
        actor_sleep(1, round == 60 ? 100 * MS : 500 * US);
        actor_end(1);
        actor_sleep(0, round == 60 ? 6 * MS : 500 * US);
        if (round == 60) { /* the other thread goes on as usual */
            actor_begin_request(1, "/Query");
            actor_sleep(1, 500 * US);
            actor_end(1);
        }
        actor_end(0);
    }
    summary = machine_publish()->summary;
    const struct summary_blame *blames = summary->slow_frames.items[1].scopes.items;
    assert_blame(blames, "Upload", ROLE_OWN, "pool");
    assert_blame(blames + 1, "Query", ROLE_MEANWHILE, "pool");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_healthy_members_of_a_pool_are_not_blamed_for_a_sick_one),
        cmocka_unit_test(threads_that_each_served_one_request_have_their_usual_meanwhile),
        cmocka_unit_test(ordinary_requests_that_happen_to_come_faster_are_not_awaited),
        cmocka_unit_test(a_helpers_hitch_is_not_summed_with_its_work_for_other_requests),
        cmocka_unit_test(several_long_jobs_of_one_request_are_summed),
        cmocka_unit_test(a_long_wait_meanwhile_is_no_part_of_its_own_usual),
        cmocka_unit_test(among_many_long_requests_one_that_ends_just_before_is_no_cause),
        cmocka_unit_test(one_that_computes_is_not_waiting_for_another_of_its_pool),
        cmocka_unit_test(a_request_that_sleeps_on_after_another_has_ended_did_not_wait_for_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

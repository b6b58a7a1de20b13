/* Which of a server's rooms is slow, sick or stalled, and why. */
#include "libprof/measure/fiber_parts.h"
#include "libprof/measure/slow_frame.h"
#include "tests/library/rooms.h"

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

MACHINE_TEST(each_room_has_its_tag_from_its_first_frame)
{
    add_tenants();
    rooms[0].tag = "initech";
    run_for(1200 * MS);
    ARRAY_FOR_EACH (situation, &summary->situations)
        if (strcmp(summary->tags.items[situation->tag].value, "globex") != 0)
            assert_int_equal(situation->frames, 9);
    assert_int_equal(summary->situations.count, 3);
}

MACHINE_TEST(a_tenants_situation_names_the_scopes_that_make_it_dear)
{
    add_tenants();
    rooms[2].send_ns = 6 * MS;
    rooms[2].shape = AWAITS_IN_NO_SCOPE;
    run_for(6000 * MS);
    assert_int_equal(summary->situations.count, 2);
    ARRAY_FOR_EACH (situation, &summary->situations) {
        bool is_dear = strcmp(summary->tags.items[situation->tag].value, "acme") == 0;
        assert_int_equal(situation->scopes.count, is_dear ? 2 : 0);
        ARRAY_FOR_EACH (scope, &situation->scopes) {
            const struct summary_path *path = &summary->paths.items[scope->path];
            assert_string_equal(summary->paths.items[path->parent].name, "Send");
            assert_near(scope->self_ns, 3 * MS, US);
            assert_int_equal(scope->usual_ns, 0);
        }
    }
}

/* The other tenant's frames have it too, but not among their heaviest. */
MACHINE_TEST(a_light_scope_is_no_part_of_a_tenants_situation)
{
    start_threads(1);
    for (int frame = 0; frame < 200; frame++) {
        resume(&rooms[frame % 2]);
        if (frame > 1)
            actor_end(on);
        actor_mark(on, 0);
        actor_tag(on, "room", frame % 2 ? "acme" : "globex");
        for (int step = 0; step < FIBER_PARTS - 1 + frame % 2; step++)
            compute((char[]){(char)('A' + step), '\0'}, MS + (uint64_t)step * 100 * US);
        actor_begin_idle(on, "Sleep");
        actor_enter(on, NULL);
        wait_until(now_ns + 10 * MS);
    }
    publish();
    assert_int_equal(summary->situations.count, 2);
    ARRAY_FOR_EACH (situation, &summary->situations)
        assert_int_equal(situation->scopes.count,
                         strcmp(summary->tags.items[situation->tag].value, "acme") == 0);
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

/* The match has many ordinary ticks in the time that the lobby is blocked. */
MACHINE_TEST(a_room_that_blocks_has_not_waited_for_another_loops_ordinary_frames)
{
    start_threads(3);
    for (int frame = 0; frame < 60; frame++) {
        int lobby = frame % 2;
        actor_enter(lobby, &rooms[0]);
        if (frame)
            actor_end(lobby);
        actor_mark(lobby, 0);
        actor_begin(lobby, "Chat");
        actor_sleep(lobby, MS);
        for (int tick = 0; tick < (frame == 50 ? 12 : 1); tick++) {
            if (frame != 50)
                actor_end(lobby);
            actor_enter(2, &rooms[1 + tick]);
            actor_mark(2, 1);
            actor_begin(2, "Match");
            actor_sleep(frame == 50 ? lobby : 2, 2 * MS);
            actor_end(2);
            actor_enter(2, NULL);
        }
        if (frame == 50)
            actor_end(lobby);
        actor_begin_idle(lobby, "Sleep");
        actor_enter(lobby, NULL);
        machine_sleep(30 * MS);
    }
    publish();
    assert_true(summary->slow_frames.count > 0);
    const struct summary_blame *cause = slow_frame_cause(summary->slow_frames.items);
    assert_string_equal(summary->paths.items[cause->path].name, "Chat");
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

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_hitch_has_its_own_rooms_scopes_tag_and_note),
        cmocka_unit_test(each_room_has_its_tag_from_its_first_frame),
        cmocka_unit_test(a_tenants_situation_names_the_scopes_that_make_it_dear),
        cmocka_unit_test(a_light_scope_is_no_part_of_a_tenants_situation),
        cmocka_unit_test(the_room_that_held_up_all_the_others_is_kept),
        cmocka_unit_test(a_room_that_blocks_has_not_waited_for_another_loops_ordinary_frames),
        cmocka_unit_test(a_room_that_is_off_the_cpu_says_why),
        cmocka_unit_test(a_sick_room_is_named_with_its_cause),
        cmocka_unit_test(many_empty_rooms_make_no_full_one_sick),
        cmocka_unit_test(one_room_stalls_the_pool_until_it_is_destroyed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* A scope that several loops of fibers run: each loop's frames have only their own part of it. */
#include "protocol/report/table.h"
#include "tests/library/rooms.h"

struct setting {
    enum shape shape;
    int threads, second_place;
    const char *scheduler; /* the scope in which the threads resume their fibers, or NULL */
};

static const struct figures *choose_loop(uint32_t loop)
{
    static struct figures chosen;
    assert_true(
        figures_compute(&chosen, summary, (struct figures_request){TREE_PATHS, loop, 2, false}));
    return &chosen;
}

static const struct row *row_in(const struct figures *in, const struct setting *setting,
                                const char *path)
{
    char whole[64];
    snprintf(whole, sizeof whole, "%s%s", setting->scheduler ? setting->scheduler : "", path);
    return machine_row(in, whole);
}

static void assert_per_frame(const struct row *row, uint32_t loop, double ms)
{
    assert_int_equal(row->loop, loop);
    for (enum span span = SPAN_RUN; span < SPAN_COUNT; span++) {
        assert_near(row->in[span].frame_ms, ms, ms / 25);
        assert_near(row->in[span].frame_calls, 1, 0.04);
    }
}

static void run_lobby_and_matches(void *argument)
{
    const struct setting *setting = argument;
    start_threads(setting->threads);
    for (int i = 0; setting->scheduler && i < threads; i++)
        actor_begin(i, setting->scheduler);
    struct room lobby = {"Lobby", NULL, 60 * MS, MS, .shape = setting->shape, .send_ns = MS / 5};
    struct room match = {"Match", NULL, 30 * MS, 2 * MS, 5 * MS, setting->shape, .send_ns = MS};
    match.place = setting->second_place;
    add_rooms(2, lobby);
    run_for(600 * MS);
    add_rooms(3, match);
    run_for(6000 * MS);
    run_for(3000 * MS);
    assert_int_equal(count_loops(), 2);

    const struct row *send = row_in(figures, setting, "/Send");
    double calls = 0;
    for (int i = 0; i < room_count; i++)
        calls += rooms[i].ticks;
    assert_near(send->in->count, calls, 0);
    assert_per_frame(send, 1, 1);
    assert_per_frame(row_in(figures, setting, "/Send/Write"), 1, 0.5);
    assert_per_frame(row_in(figures, setting, "/Send/Lobby"), 0, 0.1);
    double work_ms = loop_figures(summary, 1, SPAN_RUN).work_ms;
    assert_near(send->in->half_cut_fps, 1e3 / (work_ms - 0.5), 3);
    assert_near(send->in->half_cut_fps_high, 1e3 / (work_ms - 0.5), 3);

    const struct row *of_lobby = row_in(choose_loop(0), setting, "/Send");
    assert_int_equal(of_lobby->loop, 0);
    assert_near(of_lobby->in[SPAN_RECENT].frame_ms, 0.2, 0.005);
    assert_near(of_lobby->in[SPAN_RECENT].max_ms, 0.2, 0.02);
    assert_per_frame(row_in(choose_loop(1), setting, "/Send"), 1, 1);
    assert_nothing_slow_or_lost();
}

static void a_shared_scope_counts_in_each_loop_for_what_it_did_there(void **state)
{
    (void)state;
    for (enum shape shape = 0; shape < YIELDS_IN_SCOPE; shape++)
        for (int i = 0; i < 8; i++)
            machine_run_in_child(
                run_lobby_and_matches,
                &(struct setting){shape, i & 1 ? 3 : 1, i >> 1 & 1, i & 4 ? "/Schedule" : NULL});
}

MACHINE_TEST(the_faster_loop_leads_and_the_report_marks_the_others_rows)
{
    start_threads(2);
    add_rooms(2, (struct room){"Lobby", NULL, 100 * MS, MS, .send_ns = MS});
    add_rooms(2, (struct room){"Match", NULL, 20 * MS, 2 * MS, 15 * MS, .place = 1, .send_ns = MS});
    run_for(3000 * MS);
    assert_loop(headline_loop(summary), 2, 50, 3);
    struct text threads_of_row = {0};
    assert_true(table_has_threads(figures));
    table_write_threads(figures, machine_row(figures, "/Lobby"), &threads_of_row);
    assert_string_equal(text_string(&threads_of_row), "worker-* (in fibers (Lobby))");
    text_free(&threads_of_row);
}

/* Each lives for five frames, so its first is much of it. */
MACHINE_TEST(a_second_loops_rooms_have_their_own_contexts_from_their_first_marks)
{
    start_threads(2);
    add_rooms(2, (struct room){"Lobby", NULL, 40 * MS, MS, .send_ns = MS / 5});
    struct room match = {"Match", NULL, 40 * MS, 2 * MS, 5 * MS, .send_ns = 2 * MS};
    match.place = 1;
    match.last_tick = 5;
    for (int i = 0; i < 40; i++) {
        add_rooms(2, match);
        run_for(120 * MS);
    }
    for (int i = 0; i < 10; i++) {
        add_rooms(2, match);
        run_for(120 * MS);
        const struct row *send = machine_row(choose_loop(0), "/Send");
        assert_near(send->in[SPAN_RECENT].max_ms, 0.2, 0.02);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_shared_scope_counts_in_each_loop_for_what_it_did_there),
        cmocka_unit_test(the_faster_loop_leads_and_the_report_marks_the_others_rows),
        cmocka_unit_test(a_second_loops_rooms_have_their_own_contexts_from_their_first_marks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

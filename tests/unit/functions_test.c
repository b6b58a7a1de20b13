/* The rows of sampled functions, and the words of a stall. */
#include "protocol/report/column.h"
#include "protocol/report/stall.h"
#include "tests/support/fake_program.h"
#include "tests/support/unit.h"

#define assert_about(value, expected) assert_near(value, expected, 1e-6)

/* 10 ms of work a frame, of which a tenth of the run was sampled. */
static struct fake_program *sampled_game(void)
{
    struct fake_program *game = fake_start("game", 1);
    fake_frames(game, "main", 100, 20, 10);
    fake_calls(game, "main", "/Step", 100, 10, 8);
    fake_calls(game, "main", "/Step>/Step/Solve", 100, 2, 2);
    fake_calls(game, "main", "/Wait~", 100, 10, 10);
    fake_samples(game, "audio", "", "mix>resample", 30);
    fake_samples(game, "main", "/Step", "step>Solve", 60);
    fake_samples(game, "main", "/Step", "step", 20);
    fake_samples(game, "main", "/Step>/Step/Solve", "solve", 20);
    fake_samples(game, "main", "/Wait~", "wait>nanosleep", 100);
    fake_publish(game);
    fake_summary(game)->sampled_ns = fake_summary(game)->uptime_ns / 10;
    return game;
}

static struct figures unfold(struct fake_program *program, enum tree_kind tree, uint32_t thread)
{
    struct figures figures = {0};
    assert_true(figures_compute(&figures, fake_summary(program),
                                (struct figures_request){tree, thread, HALF_CUT, true}));
    return figures;
}

static const struct row *find(const struct figures *figures, const char *path)
{
    const struct row *found = NULL;
    ARRAY_FOR_EACH (row, &figures->rows) {
        struct text text = {0};
        figures_row_path_write(figures, row, &text);
        found = strcmp(text_string(&text), path) == 0 ? row : found;
        text_free(&text);
    }
    return found;
}

static void samples_share_out_the_measured_self_time(void **state)
{
    (void)state;
    struct fake_program *game = sampled_game();
    for (enum tree_kind tree = TREE_PATHS; tree <= TREE_FLAT; tree++) {
        struct figures figures = unfold(game, tree, NO_INDEX), plain = {0};
        const struct row *step = find(&figures, "/Step > step");
        const struct row_figures *solve = find(&figures, "/Step > step > Solve")->in;
        assert_true(row_is_estimate(step));
        assert_about(step->in->share_percent, 80);
        assert_about(step->in->frame_self_ms, 2);
        assert_about(solve->total_ms, 600);
        assert_about(solve->share_percent, 75);
        assert_about(solve->work_percent, 60);
        assert_about(solve->frame_ms, 6);
        assert_about(solve->half_cut_fps, 1000 / 7.0);
        assert_true(isnan(solve->count) && isnan(solve->avg_ms));
        assert_true(isnan(find(&figures, "/Wait > wait > nanosleep")->in->half_cut_fps));

        assert_true(figures_compute(&plain, figures.summary,
                                    (struct figures_request){tree, NO_INDEX, HALF_CUT, false}));
        for (size_t i = 0; i < plain.rows.count; i++)
            assert_memory_equal(plain.rows.items[i].in, figures.rows.items[i].in, sizeof step->in);
        figures_free(&plain);
        figures_free(&figures);
    }
    fake_free(game);
}

static void a_thread_with_no_scope_has_a_row(void **state)
{
    (void)state;
    struct fake_program *game = sampled_game();
    struct figures figures = unfold(game, TREE_PATHS, NO_INDEX);
    const struct row_figures *audio = find(&figures, "audio (no scope)")->in;
    assert_about(audio->total_ms, 30);
    assert_about(audio->frame_ms, 3);
    assert_true(isnan(audio->share_percent));
    assert_about(audio->speedup_best, 1);
    assert_about(audio->speedup_high, 10 / 8.5);
    assert_about(find(&figures, "audio (no scope) > mix > resample")->in->share_percent, 100);
    figures_free(&figures);

    figures = unfold(game, TREE_PATHS, fake_thread(game, "main"));
    assert_null(find(&figures, "audio (no scope)"));
    figures_free(&figures);
    fake_free(game);

    game = fake_start("bare", 1);
    fake_samples(game, "main", "", "main", 30);
    figures = unfold(game, TREE_FLAT, NO_INDEX);
    assert_about(find(&figures, "main (no scope) > main")->in->self_ms, 30);
    figures_free(&figures);
    fake_free(game);
}

static void a_window_has_its_own_proportions_if_it_has_samples(void **state)
{
    (void)state;
    struct fake_program *game = sampled_game();
    struct figures before = unfold(game, TREE_PATHS, NO_INDEX);
    uint64_t id = find(&before, "/Step > step > Solve")->id;
    fake_frames(game, "main", 10, 20, 10);
    fake_calls(game, "main", "/Step", 10, 10, 8);
    fake_calls(game, "main", "/Step>/Step/Solve", 10, 2, 2);
    fake_samples(game, "main", "/Step", "step>collide", 4);
    struct figures figures = unfold(game, TREE_PATHS, NO_INDEX);
    assert_about(find(&figures, "/Step > step > collide")->in[SPAN_RECENT].frame_ms, 8);
    assert_about(find(&figures, "/Step > step > Solve")->in[SPAN_RECENT].frame_ms, 0);
    assert_about(find(&figures, "/Step/Solve > solve")->in[SPAN_RECENT].frame_ms, 2);
    assert_int_equal(find(&figures, "/Step > step > Solve")->id, id);
    figures_free(&before);
    figures_free(&figures);
    fake_free(game);
}

static double recent_ms_of_rare(double usual_ms, double last_ms)
{
    struct fake_program *game = fake_start("game", 1);
    for (int window = 0; window < 10; window++) {
        double ms = window < 9 ? usual_ms : last_ms;
        fake_frames(game, "main", 20, 25, ms);
        fake_calls(game, "main", "/Step", 20, ms, ms);
        fake_samples(game, "main", "/Step", window < 9 ? "draw" : "rare", 20 * ms);
        fake_publish(game);
    }
    struct figures figures = unfold(game, TREE_PATHS, NO_INDEX);
    double ms = find(&figures, "/Step > rare")->in[SPAN_RECENT].frame_ms;
    figures_free(&figures);
    fake_free(game);
    return ms;
}

static void a_few_samples_speak_only_for_an_unusual_window(void **state)
{
    (void)state;
    assert_about(recent_ms_of_rare(0.4, 0.4), 0.04);
    assert_about(recent_ms_of_rare(0.4, 1), 1);
}

static void under_four_samples_speak_only_for_a_window_that_is_mostly_excess(void **state)
{
    (void)state;
    assert_about(recent_ms_of_rare(0.2, 0.3), 0.3 * 0.3 / 2.1);
    assert_about(recent_ms_of_rare(0.2, 0.1), 0.1 * 0.1 / 1.9);
    assert_about(recent_ms_of_rare(0.1, 0.4), 0.4);
}

/* Each of so many threads has this much time in the scope, and samples of this weight. */
static bool has_functions(int threads, double self_ms, double sampled_ms, double coverage)
{
    struct fake_program *game = fake_start("game", 1);
    for (char name[] = "a"; name[0] < 'a' + threads; name[0]++) {
        fake_calls(game, name, "/Step", 1, self_ms, self_ms);
        fake_samples(game, name, "/Step", "step>solve", sampled_ms);
    }
    fake_publish(game);
    fake_summary(game)->sampled_ns = (uint64_t)(coverage * (double)fake_summary(game)->uptime_ns);
    struct figures figures = unfold(game, TREE_PATHS, NO_INDEX);
    bool has = figures.rows.count > 1;
    figures_free(&figures);
    fake_free(game);
    return has;
}

static void a_row_with_under_four_samples_has_no_functions(void **state)
{
    (void)state;
    assert_false(has_functions(1, 10, 12, 1));
    assert_false(has_functions(1, 5, 40, 1));
    assert_false(has_functions(3, 2, 4, 1));
    assert_true(has_functions(4, 2, 4, 1));
    assert_false(has_functions(1, 400, 4, 0.01));
    assert_true(has_functions(1, 400, 400, 0.01));
}

static double frame_ms_of_lucky(double sampled_ms)
{
    struct fake_program *game = fake_start("game", 1);
    fake_frames(game, "main", 100, 20, 1);
    fake_calls(game, "main", "/Assets", 100, 1, 1);
    fake_samples(game, "main", "/Assets", "load", 500);
    fake_samples(game, "main", "/Assets", "lucky", sampled_ms);
    fake_publish(game);
    ARRAY_FOR_EACH (sample, &fake_summary(game)->samples)
        sample->unframed_ns = sample->self_ns[SPAN_RUN] == 500000000 ? 500000000 : 0;
    struct figures figures = unfold(game, TREE_PATHS, NO_INDEX);
    double ms = find(&figures, "/Assets > lucky")->in[SPAN_RUN].frame_ms;
    figures_free(&figures);
    fake_free(game);
    return ms;
}

static void samples_of_loading_do_not_make_up_for_too_few_in_frames(void **state)
{
    (void)state;
    assert_about(frame_ms_of_lucky(4), 0);
    assert_about(frame_ms_of_lucky(40), 1);
}

static void functions_stay_under_their_scope_in_a_flat_list(void **state)
{
    (void)state;
    struct fake_program *game = sampled_game();
    struct figures figures = unfold(game, TREE_FLAT, NO_INDEX);
    row_order order = {0};
    struct text names = {0};
    assert_true(column_sort_rows(&figures, COLUMN_SELF, &order));
    ARRAY_FOR_EACH (row, &order)
        text_addf(&names, "%s ", figures.rows.items[*row].name);
    assert_string_equal(text_string(&names),
                        "Wait wait nanosleep Step step Solve Solve solve audio mix resample ");
    text_free(&names);
    array_free(&order);
    figures_free(&figures);
    fake_free(game);
}

static void a_ring_of_holders_is_a_deadlock(void **state)
{
    (void)state;
    static const struct {
        uint32_t holder;
        const char *words;
    } threads[] = {
        {2, "deadlock: waits for a mutex held by t 2, which waits for t 3, which waits for this "
            "thread"},
        {3, NULL},
        {1, NULL},
        {1, "waits for a mutex held by t 1, which is deadlocked"},
        {5, "deadlock: waits for a mutex that it holds itself"},
        {7, "waits for a mutex held by t 7"},
        {0, "blocked in read on /a\\nb"},
        {99, "waits for a mutex held by thread 99"},
    };
    struct fake_program *game = fake_start("game", 1);
    struct summary *summary = fake_summary(game);
    for (uint32_t i = 0; i < COUNT_OF(threads); i++)
        *pushed(&summary->stacks) = (struct summary_stack){.thread = fake_thread(game, "t"),
                                                           .tid = i + 1,
                                                           .call = "read",
                                                           .target = "/a\nb",
                                                           .holder_tid = threads[i].holder};
    for (size_t i = 0; i < COUNT_OF(threads); i++) {
        struct text words = {0};
        assert_true(stall_wait_write(summary, &summary->stacks.items[i], &words));
        if (threads[i].words)
            assert_string_equal(text_string(&words), threads[i].words);
        assert_int_equal(stall_is_deadlock(summary, &summary->stacks.items[i]), i < 3 || i == 4);
        text_free(&words);
    }
    fake_free(game);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(samples_share_out_the_measured_self_time),
        cmocka_unit_test(a_thread_with_no_scope_has_a_row),
        cmocka_unit_test(a_window_has_its_own_proportions_if_it_has_samples),
        cmocka_unit_test(a_few_samples_speak_only_for_an_unusual_window),
        cmocka_unit_test(under_four_samples_speak_only_for_a_window_that_is_mostly_excess),
        cmocka_unit_test(a_row_with_under_four_samples_has_no_functions),
        cmocka_unit_test(samples_of_loading_do_not_make_up_for_too_few_in_frames),
        cmocka_unit_test(functions_stay_under_their_scope_in_a_flat_list),
        cmocka_unit_test(a_ring_of_holders_is_a_deadlock),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* What the gate puts down to the machine, and what it still holds against the code. */
#include "tests/unit/comparison_rig.h"

static const char *const scopes[] = {"/A", "/B", "/C", "/D", "/E"};
static double factors[COUNT_OF(scopes)]; /* of each scope's calls on the second side */
static double wander;                    /* the part by which the windows differ */

static void play_scopes(struct fake_program *game, bool after, int window)
{
    double work_ms = 0;
    for (size_t i = 0; i < COUNT_OF(scopes); i++) {
        double ms = (after ? factors[i] : 1) * (1 + wander * (window % 2));
        leaf(game, "main", scopes[i], FRAMES, ms);
        work_ms += ms;
    }
    fake_frames(game, "main", FRAMES, 20, work_ms);
}

static bool scopes_fail(const double wanted[COUNT_OF(scopes)], double wanted_wander)
{
    memcpy(factors, wanted, sizeof factors);
    wander = wanted_wander;
    compare(play_scopes);
    return fails();
}

static void many_scopes_growing_on_an_unsteady_machine_pass(void **state)
{
    (void)state;
    assert_false(scopes_fail((double[]){1, 1.3, 1.3, 1.35, 1.35}, 0.15));
    assert_string_equal(compared_scope_excuse(programs.items, find("/E"), 10),
                        "a slower or busier machine could explain it");
    assert_null(compared_scope_excuse(programs.items, find("/A"), 10));
    assert_true(scopes_fail((double[]){1, 1, 1.3, 1.3, 1.3}, 0.15));
    assert_true(scopes_fail((double[]){1, 1, 1, 1, 1.2}, 0.15));
    assert_true(scopes_fail((double[]){1.2, 1.2, 1.2, 1.2, 2}, 0.15));
    assert_true(scopes_fail((double[]){1.3, 1.3, 1.3, 1.3, 1.3}, 0));
}

static struct parallel {
    double hand_over_ms; /* the self time of the scope that starts the jobs */
    double core_wait_ms, wait_ms, main_job_ms, worker_job_ms;
} parallel[2];

static void play_parallel(struct fake_program *game, bool after, int window)
{
    (void)window;
    struct parallel side = parallel[after];
    double ms = side.hand_over_ms + side.main_job_ms + side.wait_ms;
    fake_calls(game, "main", "/Physics", FRAMES, ms, side.hand_over_ms);
    leaf(game, "main", "/Physics>/Physics/Job", FRAMES, side.main_job_ms);
    leaf(game, "main", "/Physics>/Physics/WaitForJobs", FRAMES, side.wait_ms);
    leaf(game, "main", "/Draw", FRAMES, side.main_job_ms);
    leaf(game, "worker", "/Job", FRAMES, side.worker_job_ms);
    fake_frames(game, "main", FRAMES, 20, ms + side.main_job_ms);
    fake_summary(game)->core_wait_ns += (uint64_t)(1e6 * FRAMES * side.core_wait_ms);
}

static bool parallel_fails(struct parallel before, struct parallel after)
{
    parallel[0] = before;
    parallel[1] = after;
    compare(play_parallel);
    return fails();
}

static const struct parallel usual = {0.1, 0, 0.5, 2, 2};

static void threads_that_share_a_core_pass(void **state)
{
    (void)state;
    struct parallel shared = {2.1, 2, 0.1, 2, 2};
    assert_false(parallel_fails(usual, shared));
    assert_true(parallel_fails(usual, (struct parallel){2.1, 0, 0.1, 2, 2}));
    assert_true(parallel_fails(usual, (struct parallel){2.1, 2, 0.1, 2, 3}));
}

static void a_wait_follows_the_speeds_of_the_threads(void **state)
{
    (void)state;
    assert_false(parallel_fails((struct parallel){0.1, 0, 0.2, 2.4, 2}, usual));
    assert_true(parallel_fails((struct parallel){0.1, 0, 0.2, 2, 2}, usual));
}

int main(void)
{
#define TEST(name) cmocka_unit_test_teardown(name, tear_down)
    const struct CMUnitTest tests[] = {
        TEST(many_scopes_growing_on_an_unsteady_machine_pass),
        TEST(threads_that_share_a_core_pass),
        TEST(a_wait_follows_the_speeds_of_the_threads),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

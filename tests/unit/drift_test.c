/* A scope that is slower for a part of a run fails the gate; a busy spell of the machine does not.
 */
#include "tests/support/noise.h"
#include "tests/unit/comparison_rig.h"

static struct spell {
    int from, to;         /* windows of the second side; the first side's start at `from_before` */
    int from_before;      /* or 0 for none */
    double solve, others; /* the factors of the calls */
    bool ramps, spares_one; /* call in each window */
    bool waits_known;
    double waited; /* the part of what /Solve gains in which it waits for a core */
    double base_ms;
} spell;

static struct noise noise;

static void play_spell(struct fake_program *game, bool after, int window)
{
    bool in_spell = window < spell.to && (after ? window >= spell.from
                                                : spell.from_before && window >= spell.from_before);
    double part = spell.ramps ? (double)window / spell.to : 1;
    double base_ms = (spell.base_ms > 0 ? spell.base_ms : 1) * noise_next(&noise);
    double ms = base_ms * (in_spell ? 1 + (spell.solve - 1) * part : 1);
    double other_ms = noise_next(&noise) * (in_spell ? fmax(spell.others, 1) : 1);
    leaf(game, "main", "/Solve", FRAMES - 1, ms);
    leaf(game, "main", "/Solve", 1, spell.spares_one ? base_ms : ms);
    leaf(game, "main", "/Draw", FRAMES, other_ms);
    leaf(game, "main", "/Sound", FRAMES, other_ms);
    fake_frames(game, "main", FRAMES, 20, ms + 2 * other_ms);
    if (spell.waits_known)
        fake_summary(game)->core_wait_ns +=
            (uint64_t)(1e6 * FRAMES * (0.01 + spell.waited * (ms - base_ms)));
}

static bool spell_fails(int windows, struct spell wanted)
{
    spell = wanted;
    noise = (struct noise){noise.seed + 1, 0.03, .state = NAN};
    compare_replicas(play_spell, (uint32_t[]){1, 1}, windows);
    return fails();
}

static void a_step_in_one_scope_fails(void **state)
{
    (void)state;
    for (int windows = 10; windows <= 80; windows += 5) {
        for (int times = 3; times <= 10; times += 7) {
            assert_true(
                spell_fails(windows, (struct spell){windows * 3 / 5, windows, .solve = times}));
            assert_string_equal(verdict("/Solve"), "slower");
        }
    }
}

static void so_does_a_plateau_or_a_ramp(void **state)
{
    (void)state;
    assert_true(spell_fails(30, (struct spell){8, 20, .solve = 3}));
    assert_true(spell_fails(30, (struct spell){0, 30, .solve = 10, .ramps = true}));
}

static void a_short_burst_passes(void **state)
{
    (void)state;
    assert_false(spell_fails(30, (struct spell){10, 14, .solve = 10}));
}

static void a_phase_that_both_sides_have_passes(void **state)
{
    (void)state;
    assert_false(spell_fails(30, (struct spell){15, 30, .from_before = 22, .solve = 10}));
}

static void a_spell_that_slows_all_scopes_passes(void **state)
{
    (void)state;
    for (int known = 0; known < 2; known++) {
        assert_false(
            spell_fails(30, (struct spell){18, 30, .solve = 3, .others = 2, .waits_known = known}));
        assert_string_equal(verdict("/Solve"), "noise");
    }
    assert_true(
        spell_fails(30, (struct spell){18, 30, .solve = 10, .others = 2, .waits_known = true}));
    assert_false(spell_fails(30, (struct spell){18, 30, .solve = 10, .others = 2}));
}

static void waits_for_a_core_may_all_fall_in_one_scope(void **state)
{
    (void)state;
    assert_false(spell_fails(30, (struct spell){18, 30, .solve = 10, .spares_one = true}));
    struct spell long_calls = {18, 30, .solve = 3, .base_ms = 8};
    assert_false(spell_fails(30, long_calls));
    long_calls.waits_known = true;
    assert_true(spell_fails(30, long_calls));
    long_calls.waited = 1;
    assert_false(spell_fails(30, long_calls));
}

static bool rushes;

/* Both sides have as many requests in all. The last worker's lock is slower towards the end. */
static void play_lock(struct fake_program *server, bool after, int window)
{
    bool late = after && window >= 18;
    uint64_t count = !after || !rushes ? 100 : late ? 175 : 50;
    double ms = late && replica == 1 ? 1 : 0.1;
    fake_calls(server, "main", "/Get!", count, 0.1 + ms, 0.1);
    leaf(server, "main", "/Get!>/Get/Lock", count, ms);
    fake_requests(server, count, 0.1 + ms, 0.1 + ms);
}

static void a_step_in_one_worker_fails_unless_the_traffic_has_it_too(void **state)
{
    (void)state;
    for (int i = 0; i < 2; i++) {
        rushes = i;
        compare_replicas(play_lock, (uint32_t[]){2, 2}, 30);
        assert_int_equal(fails(), !rushes);
    }
}

int main(void)
{
#define TEST(name) cmocka_unit_test_teardown(name, tear_down)
    const struct CMUnitTest tests[] = {
        TEST(a_step_in_one_scope_fails),
        TEST(so_does_a_plateau_or_a_ramp),
        TEST(a_short_burst_passes),
        TEST(a_phase_that_both_sides_have_passes),
        TEST(a_spell_that_slows_all_scopes_passes),
        TEST(waits_for_a_core_may_all_fall_in_one_scope),
        TEST(a_step_in_one_worker_fails_unless_the_traffic_has_it_too),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

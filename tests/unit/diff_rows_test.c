/* No row that diff prints contradicts itself, whatever the two programs did. */
#include "tests/support/noise.h"
#include "tests/unit/comparison_rig.h"
#include "viewer/export/differences.h"

#include <limits.h>

enum {
    TRIALS = 600
};

static uint64_t seed;
static bool serves, shares_scope; /* the worker runs one of the loop's own paths */

static struct random_side {
    double ms[4];       /* of a call of each scope */
    uint64_t calls[4];  /* in a frame */
    double hitch_ms;    /* what a busy machine adds to one call in some windows */
    uint64_t long_ones; /* windows that have a long frame */
    double long_ms;
    enum off_cpu_reason reason; /* of the first of those, which is the longest */
    struct noise noise;
} random_sides[2];

static double random_factor(void)
{
    return random_below(&seed, 2) ? 1 : exp(3 * pow(2 * random_unit(&seed) - 1, 3));
}

static void choose_sides(void)
{
    serves = random_below(&seed, 2);
    shares_scope = random_below(&seed, 2);
    for (struct random_side *side = random_sides; side < random_sides + 2; side++) {
        for (size_t i = 0; i < COUNT_OF(side->ms); i++) {
            side->ms[i] = 0.1 * random_factor();
            side->calls[i] = random_below(&seed, 3) ? 2 : random_below(&seed, 5);
        }
        side->hitch_ms = random_below(&seed, 2) ? 0 : 100 * random_unit(&seed);
        side->long_ones = random_below(&seed, 2) * random_below(&seed, WINDOWS);
        side->long_ms = 100 * random_factor();
        side->reason = random_below(&seed, 2) ? REASON_NO_CORE : REASON_BLOCKED;
        side->noise = noise_usual(random_next(&seed));
    }
}

static void add_long_frame(struct fake_program *program, const struct random_side *side, bool first)
{
    struct summary *summary = fake_summary(program);
    double ms = 16 + side->long_ms * (first ? 10 : 1);
    fake_frames_with_lengths(program, "main", 1, ms, 1);
    *or_die(array_push(&summary->slow_frames)) =
        (struct summary_slow_frame){.id = ++summary->slow_frame_count,
                                    .length_ns = (uint64_t)(1e6 * ms),
                                    .usual_length_ns = 16000000,
                                    .reason = first ? side->reason : REASON_BLOCKED};
}

static void play_random(struct fake_program *program, bool after, int window)
{
    static const char *const chains[2][4] = {{"/A", "/B", "/Physics/Job", "/Job"},
                                             {"/GET!", "/SET!", "/write", "/write"}};
    struct random_side *side = &random_sides[after];
    double work_ms = 0;
    for (size_t i = 0; i < COUNT_OF(side->ms); i++) {
        uint64_t count = FRAMES * side->calls[i];
        const char *thread = i == 3 ? "worker" : "main",
                   *chain = chains[serves][i == 3 && shares_scope ? 2 : i];
        double ms = side->ms[i] * noise_next(&side->noise);
        double last_ms = ms + (window % 5 == (int)i ? side->hitch_ms : 0);
        if (!count)
            continue;
        leaf(program, thread, chain, count - 1, ms);
        leaf(program, thread, chain, 1, last_ms);
        work_ms += i == 3 ? 0 : (double)(count - 1) * ms + last_ms;
        if (serves && i < 2) {
            fake_requests(program, count - 1, ms, ms);
            fake_requests(program, 1, last_ms, last_ms);
        }
    }
    if (serves)
        return;
    fake_frames_with_lengths(program, "main", FRAMES, 16, work_ms / FRAMES + 0.01);
    fake_summary(program)->threads.items[fake_thread(program, "main")].paced = true;
    if ((uint64_t)window < side->long_ones)
        add_long_frame(program, side, window == 0);
}

/* What stands under a title, whose figures end where it does; NaN if nothing. */
static double cell(const char *titles, const char *title, const char *row)
{
    const char *place = strstr(titles, title);
    size_t end = place ? (size_t)(place - titles) + strlen(title) : 0, start = end;
    if (!place || end > strlen(row))
        return NAN;
    while (row[start - 1] != ' ')
        start--;
    char *unit;
    double value = strtod(row + start, &unit);
    if (start == end || unit == row + start)
        return NAN;
    const char *prefixes = "num.k", *prefix = strchr(prefixes, *unit ? *unit : '.');
    return prefix ? value * pow(1000, (double)(prefix - prefixes) - 3) : value;
}

static void check_row(const char *titles, const char *row, enum verdict verdict)
{
    double a = cell(titles, " A", row), b = cell(titles, " B", row), fps = cell(titles, "fps", row);
    double change = cell(titles, "change", row), noise = cell(titles, "noise", row);
    double sign = verdict == VERDICT_SLOWER ? 1 : -1;
    bool holds = strstr(row, verdict_name(verdict)) &&
                 !(fabs(b / a - 1 - change / 100) > 0.02 * fmax(b / a, 1));
    if (verdict_is_change(verdict))
        holds &= sign * change > 0 && !(fabs(change) < noise) && !(sign * fps > 0) &&
                 !strstr(row, sign > 0 ? "faster" : "slower") &&
                 !strstr(row, sign > 0 ? "fewer" : "more");
    else if (verdict == VERDICT_NOISE)
        holds &= !(fabs(change) > noise);
    else if (verdict == VERDICT_NEW || verdict == VERDICT_VANISHED)
        holds &= isnan(verdict == VERDICT_NEW ? a : b) && isnan(change);
    else
        holds &= !(fabs(change) < noise) && isnan(fps);
    if (!holds)
        fail_msg("\n%s\n%s", titles, row);
}

static void every_verdict_agrees_with_its_figures(void **state)
{
    (void)state;
    unsigned verdicts[VERDICT_LOAD + 1] = {0}, bases[BY_NET + 1] = {0};
    for (uint64_t trial = 0; trial < TRIALS; trial++) {
        seed = hash_mix(trial + 1);
        choose_sides();
        compare(play_random);
        char *printed = NULL;
        size_t size;
        FILE *out = or_die(open_memstream(&printed, &size));
        differences_print(&programs, out);
        fclose(out);
        char *rest = strstr(printed, "SCOPE"), *titles = strsep(&rest, "\n");
        for (size_t i = 0; titles && i < programs.items[0].scopes.count; i++) {
            const struct change *change = &programs.items[0].scopes.items[i].change;
            if (change->verdict != VERDICT_NONE)
                check_row(titles, strsep(&rest, "\n"), change->verdict);
            verdicts[change->verdict]++;
            bases[change->basis.kind]++;
        }
        free(printed);
    }
    for (enum verdict verdict = VERDICT_NOISE; verdict <= VERDICT_LOAD; verdict++)
        assert_in_range(verdicts[verdict], 10, UINT_MAX);
    assert_true(bases[BY_FASTEST_CALL] >= 10 && bases[BY_NET] >= 10);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(every_verdict_agrees_with_its_figures, tear_down),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

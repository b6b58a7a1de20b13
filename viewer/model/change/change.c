/* Tells a change in cost from noise, by the mean and then by the shortest call. */
#include "viewer/model/change/change.h"

#include <math.h>

/* Memory layout and clock speed make two runs differ by this much, however steady each is. */
#define LEAST_NOISE 0.02
/* Between runs, a processor's clock alone can change the shortest call by some percent. */
#define MIN_CALL_NOISE 0.1
/* Calls for each frame that differ by no more than this part count as the same. */
#define CALL_RATE_TOLERANCE 0.05
/* A request runs after a sleep, on whatever its neighbours have left in the caches, and that
 * differs from run to run. The mean of a call moves by up to the first of these; the shortest
 * call by one miss, and by a part of itself while it is short. */
#define COLD_CALL_MS 0.001
#define CACHE_MISS_MS 0.00007
#define COLD_MIN_CALL_NOISE 0.25
/* An explanation of a smaller part is not worth a mention, unless it changes the verdict. */
#define LEAST_EXPLAINED 0.01

static double calls_per_unit(const struct cost_stats *stats)
{
    return stats->calls / stats->sum.units;
}

/* What differs from one run to the next, which neither run can show. Cold caches at most double a
 * server's call; but a few calls also meet page faults and code that has never run. */
static double cold_noise_ms(const struct cost_stats *before, const struct cost_stats *after)
{
    double calls = fmin(before->calls, after->calls);
    if (cost_unit(before->sum) != PER_REQUEST || calls == 0)
        return 0;
    double lesser_ms = fmin(cost_mean_ms(before->sum), cost_mean_ms(after->sum));
    double rare_ms = calls < STATS_ENOUGH_CALLS ? 2 * lesser_ms / sqrt(calls) : 0;
    return fmax(rare_ms, fmin(lesser_ms, COLD_CALL_MS * fmin(calls_per_unit(before), 1)));
}

static double min_call_noise_ms(const struct cost_stats *before, const struct cost_stats *after)
{
    double ms = fmin(before->min_call.typical_ms, after->min_call.typical_ms);
    if (cost_unit(before->sum) != PER_REQUEST)
        return MIN_CALL_NOISE * ms;
    return fmax(MIN_CALL_NOISE * ms, fmin(COLD_MIN_CALL_NOISE * ms, 2 * COLD_CALL_MS)) +
           CACHE_MISS_MS;
}

static enum verdict verdict_of(double delta_ms, double noise_ms)
{
    if (fabs(delta_ms) <= noise_ms)
        return VERDICT_NOISE;
    return delta_ms > 0 ? VERDICT_SLOWER : VERDICT_FASTER;
}

static void judge_by_mean(struct change *change)
{
    change->verdict = verdict_of(change->delta_ms, change->noise_ms);
    change->judged_ms = change->delta_ms;
    change->judged_noise_ms = change->noise_ms;
    change->basis =
        (struct change_basis){BY_MEAN, change->before_ms, change->after_ms, change->noise_ms};
}

/* Where the mean is too noisy, the shortest call may show a change. That counts only if the scope
 * is called as often as before, and if the mean could have changed by as much. */
static void judge_by_min_call(struct change *change, const struct cost_stats *before,
                              const struct cost_stats *after)
{
    struct min_call was = before->min_call, is = after->min_call;
    if (!(fabs(calls_per_unit(after) / calls_per_unit(before) - 1) <= CALL_RATE_TOLERANCE) ||
        was.ms == 0 || is.ms == 0)
        return;
    double call_ms = is.ms - was.ms, noise_ms = min_call_noise_ms(before, after);
    change->min_call_held = call_ms < noise_ms / 2;
    enum verdict verdict = verdict_of(call_ms, noise_ms);
    /* One call alone may have been lucky, so the lower quartile must clearly go the same way. */
    bool confirmed = call_ms > 0 ? is.quartile_low_ms > was.quartile_high_ms
                                 : was.quartile_low_ms > is.quartile_high_ms;
    if (verdict == VERDICT_NOISE || !confirmed)
        return;

    /* The other calls changed in proportion, or at least by as much. */
    double scale = change->before_ms / was.typical_ms;
    double low_ms = change->delta_ms - change->noise_ms;
    double high_ms = change->delta_ms + change->noise_ms;
    double possible_scale = (call_ms > 0 ? high_ms : low_ms) / call_ms;
    if (possible_scale < fmin(scale, calls_per_unit(before)))
        return;
    scale = fmin(scale, possible_scale);
    change->sure_rise_ms = fmax(scale * (call_ms - noise_ms), 0);
    if (change->verdict != VERDICT_NOISE)
        return;
    change->verdict = verdict;
    change->judged_ms = scale * call_ms;
    change->judged_noise_ms = scale * noise_ms;
    change->basis = (struct change_basis){BY_FASTEST_CALL, was.ms, is.ms, noise_ms};
}

struct change change_unjudged(double before_ms, double after_ms)
{
    double delta_ms = after_ms - before_ms;
    return (struct change){
        .before_ms = before_ms,
        .after_ms = after_ms,
        .delta_ms = delta_ms,
        .percent = before_ms > 0 ? 100 * delta_ms / before_ms : NAN,
        .noise_ms = NAN,
        .judged_ms = delta_ms,
        .base_ms = before_ms,
        .judged_noise_ms = NAN,
        .basis = {BY_MEAN, before_ms, after_ms, NAN},
    };
}

struct change change_between(const struct cost_stats *before, const struct cost_stats *after)
{
    struct change change = change_unjudged(cost_mean_ms(before->sum), cost_mean_ms(after->sum));
    if (!before->batch_count || !after->batch_count ||
        cost_unit(before->sum) != cost_unit(after->sum)) {
        change.delta_ms = change.percent = change.judged_ms = NAN;
        if (!before->batch_count != !after->batch_count)
            change.verdict = after->batch_count ? VERDICT_NEW : VERDICT_VANISHED;
        return change;
    }

    double direction = change.delta_ms < 0 ? -1 : 1;
    double within_runs_ms =
        hypot(cost_stats_noise_ms(before, direction), cost_stats_noise_ms(after, -direction));
    change.noise_ms =
        fmax(hypot(within_runs_ms, cold_noise_ms(before, after)), LEAST_NOISE * change.before_ms);
    judge_by_mean(&change);
    judge_by_min_call(&change, before, after);
    return change;
}

double change_basis_percent(const struct change *change)
{
    const struct change_basis *basis = &change->basis;
    return basis->before_ms > 0 ? 100 * (basis->after_ms / basis->before_ms - 1) : NAN;
}

static double part_within(double delta_ms, struct delta_range range)
{
    return fmin(fmax(delta_ms, range.low_ms), range.high_ms);
}

/* False, with the mean back in charge, unless the rest is a change too. */
static bool explain_min_call(struct change *change, struct delta_range range)
{
    double explained_ms = part_within(change->judged_ms, range);
    if (verdict_of(change->judged_ms - explained_ms, change->judged_noise_ms) != change->verdict) {
        judge_by_mean(change);
        return false;
    }
    change->judged_ms -= explained_ms;
    change->base_ms += explained_ms;
    return true;
}

void change_explain(struct change *change, struct delta_range range, enum verdict explanation)
{
    if (isnan(change->noise_ms) ||
        (change->basis.kind == BY_FASTEST_CALL && explain_min_call(change, range)))
        return;
    double explained_ms = part_within(change->delta_ms, range);
    double base_ms = change->before_ms + explained_ms, rest_ms = change->after_ms - base_ms;
    /* The first side's error grows with its cost, but the second's has already. */
    double growth = sqrt(fmin(fmax(base_ms / change->before_ms, 1), 2));
    double noise_ms = fmax(growth * change->noise_ms, LEAST_NOISE * base_ms);
    enum verdict verdict = verdict_of(rest_ms, noise_ms);
    if (verdict == change->verdict && fabs(explained_ms) <= LEAST_EXPLAINED * change->before_ms)
        return;

    change->judged_ms = rest_ms;
    change->judged_noise_ms = noise_ms;
    change->base_ms = base_ms;
    if (verdict == VERDICT_NOISE && change->verdict == VERDICT_NOISE)
        return;
    change->verdict = verdict == VERDICT_NOISE ? explanation : verdict;
    if (change->verdict != VERDICT_MOVED && change->verdict != VERDICT_LOAD)
        change->basis = (struct change_basis){BY_NET, base_ms, change->after_ms, noise_ms};
}

const char *verdict_name(enum verdict verdict)
{
    static const char *const names[] = {
        [VERDICT_NONE] = "",         [VERDICT_NOISE] = "noise", [VERDICT_SLOWER] = "slower",
        [VERDICT_FASTER] = "faster", [VERDICT_NEW] = "new",     [VERDICT_VANISHED] = "vanished",
        [VERDICT_MOVED] = "moved",   [VERDICT_LOAD] = "load",
    };
    return names[verdict];
}

const char *basis_name(enum basis_kind kind)
{
    static const char *const names[] = {
        [BY_MEAN] = "mean", [BY_FASTEST_CALL] = "fastest", [BY_NET] = "net"};
    return names[kind];
}

/* Tells a change in cost from noise and from what is allowed: by the mean, and then by the fastest
 * call. */
#include "viewer/model/change/change.h"

#include <math.h>

/* Memory layout and clock speed make two runs differ by this much, however steady each is. */
#define LEAST_NOISE 0.02
#define LEAST_FASTEST_NOISE 0.05
/* Calls for each frame that differ by no more than this part count as the same. */
#define CALL_RATE_TOLERANCE 0.05
/* What others leave in the caches differs from run to run. That moves the fastest call by a part of
 * itself while it is short, a request's by a miss more, and the mean by up to COLD_CALL_MS. */
#define SHORT_CALL_NOISE 0.25
#define SHORT_CALL_MS 0.008
#define CACHE_MISS_MS 0.00007
#define COLD_CALL_MS 0.001
/* An allowance of a smaller part is not worth a mention, unless it changes the verdict. */
#define LEAST_ALLOWED 0.01

static double calls_per_unit(const struct cost_stats *stats)
{
    return stats->calls / stats->sum.units;
}

static double clamp_to(double value, double least, double most)
{
    return fmin(fmax(value, least), most);
}

static enum verdict verdict_of(double delta_ms, double noise_ms)
{
    if (fabs(delta_ms) <= noise_ms)
        return VERDICT_NOISE;
    return delta_ms > 0 ? VERDICT_SLOWER : VERDICT_FASTER;
}

/* What differs from one run to the next, which neither run can show. Cold caches at most double a
 * call; but a few requests also meet page faults and code that has never run. */
static double cold_noise_ms(const struct cost_stats *before, const struct cost_stats *after)
{
    double calls = fmin(before->calls, after->calls);
    enum cost_unit unit = cost_unit(before->sum);
    if (unit == PER_CALL || calls == 0)
        return 0;
    double lesser_ms = fmin(cost_mean_ms(before->sum), cost_mean_ms(after->sum));
    bool is_rare = unit == PER_REQUEST && calls < STATS_ENOUGH_CALLS;
    double rare_ms = is_rare ? 2 * lesser_ms / sqrt(calls) : 0;
    return fmax(rare_ms, fmin(lesser_ms, COLD_CALL_MS * fmin(calls_per_unit(before), 1)));
}

static double mean_noise_ms(const struct cost_stats *before, const struct cost_stats *after)
{
    double direction = cost_mean_ms(after->sum) < cost_mean_ms(before->sum) ? -1 : 1;
    double within_runs_ms =
        hypot(cost_stats_noise_ms(before, direction), cost_stats_noise_ms(after, -direction));
    return fmax(hypot(within_runs_ms, cold_noise_ms(before, after)),
                LEAST_NOISE * cost_mean_ms(before->sum));
}

static void judge_by_mean(struct change *change, struct allowance allowance)
{
    change->verdict = verdict_of(change->delta_ms, change->noise_ms);
    change->basis.noise_ms = change->judged_noise_ms = change->noise_ms;

    double allowed_ms =
        clamp_to(change->delta_ms, allowance_least_ms(allowance), allowance_most_ms(allowance));
    double base_ms = change->before_ms + allowed_ms, rest_ms = change->after_ms - base_ms;
    /* The first side's error grows with its cost, but the second's has already. */
    double growth = sqrt(clamp_to(base_ms / change->before_ms, 1, 2));
    double noise_ms = fmax(growth * change->noise_ms, LEAST_NOISE * base_ms);
    enum verdict verdict = verdict_of(rest_ms, noise_ms);
    if (verdict == change->verdict && fabs(allowed_ms) <= LEAST_ALLOWED * change->before_ms)
        return;
    change->judged_ms = rest_ms;
    change->judged_noise_ms = noise_ms;
    change->base_ms = base_ms;
    if (verdict == VERDICT_NOISE && change->verdict == VERDICT_NOISE)
        return;
    change->verdict = verdict == VERDICT_NOISE ? allowance.verdict : verdict;
    if (!verdict_is_explained(change->verdict))
        change->basis = (struct change_basis){BY_NET, base_ms, change->after_ms, noise_ms};
}

/* `colder_ms` is above 0 if the slower side has the colder caches, and below if the warmer. */
static double fastest_noise_ms(const struct cost_stats *faster, double colder_ms)
{
    const struct fastest_call *call = &faster->fastest;
    double noise_ms = fmax(LEAST_FASTEST_NOISE * call->typical_ms,
                           SHORT_CALL_NOISE * fmin(call->typical_ms, SHORT_CALL_MS));
    if (cost_unit(faster->sum) == PER_REQUEST && colder_ms >= 0) {
        /* One that is far below the other calls found in the caches what they all missed. */
        noise_ms *= call->typical_ms > call->ms ? 2 : 1;
        noise_ms += (colder_ms > 0 ? 3 : 1) * CACHE_MISS_MS;
    }
    return fmax(noise_ms, call->luck_ms);
}

/* Where the mean is too noisy, the fastest call may show a change. That counts only if the scope is
 * called as often as before, and if the mean could have changed by as much. */
static void judge_by_fastest(struct change *change, const struct cost_stats *before,
                             const struct cost_stats *after, struct allowance allowance)
{
    struct fastest_call was = before->fastest, is = after->fastest;
    if (!(fabs(calls_per_unit(after) / calls_per_unit(before) - 1) <= CALL_RATE_TOLERANCE) ||
        was.ms == 0 || is.ms == 0)
        return;
    double call_ms = is.ms - was.ms;
    if (call_ms * allowance.quieter > 0) /* it has had colder caches, and fewer tries */
        return;
    double noise_ms = fastest_noise_ms(call_ms > 0 ? before : after, call_ms * allowance.cold_ms);
    double before_ms = change->before_ms + allowance.shift_ms,
           delta_ms = change->after_ms - before_ms;
    double mean_ms = call_ms > 0 ? delta_ms + change->noise_ms - fmin(allowance.cold_ms, 0)
                                 : delta_ms - change->noise_ms - fmax(allowance.cold_ms, 0);
    /* The other calls changed in proportion, or at least by as much. */
    double scale = fmin(before_ms / was.typical_ms, mean_ms / call_ms);
    if (!(call_ms * (is.usual_ms - was.usual_ms) > 0) ||
        scale < fmin(before_ms / was.typical_ms, calls_per_unit(before)))
        return;

    double allowed_ms =
        clamp_to(scale * call_ms, fmin(allowance.low_ms, 0), fmax(allowance.high_ms, 0));
    double rest_ms = scale * call_ms - allowed_ms;
    enum verdict verdict = verdict_of(rest_ms, scale * noise_ms);
    change->sure_rise_ms = fmax(rest_ms - scale * noise_ms, 0);
    if (verdict == VERDICT_NOISE || verdict_is_change(change->verdict))
        return;
    change->verdict = verdict;
    change->judged_ms = rest_ms;
    change->judged_noise_ms = scale * noise_ms;
    change->base_ms = before_ms + allowed_ms;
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

struct change change_beyond(const struct cost_stats *before, const struct cost_stats *after,
                            struct allowance allowance)
{
    struct change change = change_unjudged(cost_mean_ms(before->sum), cost_mean_ms(after->sum));
    if (!before->batch_count || !after->batch_count ||
        cost_unit(before->sum) != cost_unit(after->sum)) {
        change.delta_ms = change.percent = change.judged_ms = NAN;
        if (!before->batch_count != !after->batch_count)
            change.verdict = after->batch_count ? VERDICT_NEW : VERDICT_VANISHED;
        return change;
    }
    change.noise_ms = mean_noise_ms(before, after);
    judge_by_mean(&change, allowance);
    judge_by_fastest(&change, before, after, allowance);
    return change;
}

struct change change_between(const struct cost_stats *before, const struct cost_stats *after)
{
    return change_beyond(before, after, (struct allowance){.verdict = VERDICT_NOISE});
}

double change_basis_percent(const struct change *change)
{
    const struct change_basis *basis = &change->basis;
    return basis->before_ms > 0 ? 100 * (basis->after_ms / basis->before_ms - 1) : NAN;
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

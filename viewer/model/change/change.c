/* Tells a change in cost from noise, by the method of batch means and then by the shortest call. */
#include "viewer/model/change/change.h"

#include <math.h>

/* Memory layout and clock speed make two runs differ by this much, however steady each is. */
#define LEAST_NOISE 0.02
/* The relative spread assumed of a call, or a sample, when there is only one to go by. */
#define DEFAULT_SPREAD 0.1
/* Consecutive calls are correlated: this many count as one independent call. */
#define CORRELATED_CALLS 4.0
/* Between runs, a processor's clock alone can change the shortest call by some percent. */
#define LEAST_MIN_CALL_RATIO 1.1
#define QUARTILE 0.25
/* Two runs' intervals of so many standard errors overlap by chance 99 times in 100. */
#define QUARTILE_ERRORS 2.0
/* Calls for each frame that differ by no more than this part count as the same. */
#define CALL_RATE_TOLERANCE 0.05

enum {
    ENOUGH_BATCHES = 4,
    ENOUGH_CALLS = 20,
};

static void open_batch(struct cost_stats *stats)
{
    if (stats->batch_count == STATS_BATCHES) {
        stats->batch_count /= 2;
        stats->doublings++;
        for (size_t i = 0; i < stats->batch_count; i++) {
            const struct sample_batch *pair = &stats->batches[2 * i];
            stats->batches[i] =
                (struct sample_batch){pair[0].ms + pair[1].ms, pair[0].units + pair[1].units};
        }
    }
    stats->batches[stats->batch_count++] = (struct sample_batch){0};
    stats->room = 1U << stats->doublings;
}

void cost_stats_add(struct cost_stats *stats, struct cost sample)
{
    if (!(sample.units > 0))
        return;
    if (cost_unit(sample) != cost_unit(stats->sum))
        *stats = (struct cost_stats){0};
    if (!stats->room)
        open_batch(stats);
    stats->room--;
    stats->batches[stats->batch_count - 1].ms += (float)sample.ms;
    stats->batches[stats->batch_count - 1].units += (float)sample.units;
    cost_add(&stats->sum, sample);
}

void cost_stats_merge(struct cost_stats *stats, const struct cost_stats *other)
{
    /* A run that ended before its first frame must not displace the runs that had frames. */
    if (!other->batch_count || cost_unit(other->sum) < cost_unit(stats->sum))
        return;
    if (!stats->batch_count || cost_unit(other->sum) > cost_unit(stats->sum)) {
        *stats = *other;
        return;
    }
    struct cost exact = stats->sum;
    cost_add(&exact, other->sum);
    for (const struct sample_batch *batch = other->batches;
         batch < other->batches + other->batch_count; batch++)
        cost_stats_add(stats, (struct cost){batch->ms, batch->units, other->sum.loop});
    stats->sum = exact;
    stats->call_error = fmaxf(stats->call_error, other->call_error);
    stats->calls += other->calls;
    if (other->min_call.ms > 0 &&
        (stats->min_call.ms == 0 || other->min_call.ms < stats->min_call.ms))
        stats->min_call = other->min_call;
}

void cost_stats_rebase(struct cost_stats *stats, double units, uint64_t loop)
{
    for (size_t i = 0; i < stats->batch_count; i++)
        stats->batches[i].units *= (float)(units / stats->sum.units);
    stats->sum = (struct cost){stats->sum.ms, units, loop};
}

void cost_stats_note_calls(struct cost_stats *stats, const struct histogram *calls, double min_ms)
{
    double count = (double)calls->total, sum = 0, squares = 0;
    for (unsigned bucket = calls->first; bucket < calls->end; bucket++) {
        double ns = histogram_value_ns(bucket);
        sum += ns * (double)calls->counts[bucket];
        squares += ns * ns * (double)calls->counts[bucket];
    }
    if (sum <= 0)
        return;
    double variance = fmax(squares * count / (sum * sum) - 1, 0) + pow(DEFAULT_SPREAD, 2) / count;
    stats->call_error = (float)sqrt(variance / fmax(count / CORRELATED_CALLS, 1));
    stats->calls = count;

    if (count < ENOUGH_CALLS || !(histogram_quantile_ns(calls, QUARTILE) / 1e6 < 2 * min_ms))
        return;
    double reach = QUARTILE_ERRORS * sqrt(QUARTILE * (1 - QUARTILE) / count);
    stats->min_call =
        (struct min_call){min_ms, histogram_quantile_ns(calls, QUARTILE - reach) / 1e6,
                          histogram_quantile_ns(calls, QUARTILE + reach) / 1e6};
}

/* The standard error of the mean, widened for the correlation between neighbouring batches. */
static double batch_error_ms(const struct cost_stats *stats)
{
    double mean = cost_mean_ms(stats->sum), squares = 0, products = 0, previous = 0;
    for (size_t i = 0; i < stats->batch_count; i++) {
        const struct sample_batch *batch = &stats->batches[i];
        double residual = (batch->ms / batch->units - mean) * sqrt((double)batch->units);
        squares += residual * residual;
        products += residual * previous;
        previous = residual;
    }
    if (stats->batch_count < 2 || squares == 0)
        return 0;
    /* A short series understates its own correlation by about 2/n. */
    double count = stats->batch_count;
    double correlation = fmin(fmax(products / squares + 2 / count, 0), 0.7);
    return sqrt(squares / (count - 1) / stats->sum.units * (1 + correlation) / (1 - correlation));
}

static int double_compare(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* One disturbed stretch widens the standard error both ways, yet the true mean cannot lie far below
 * the lowest batch, nor far above the highest. `direction` is -1 or 1. */
static double batch_reach_ms(const struct cost_stats *stats, double direction)
{
    double offsets[STATS_BATCHES];
    for (size_t i = 0; i < stats->batch_count; i++)
        offsets[i] =
            direction * (stats->batches[i].ms / stats->batches[i].units - cost_mean_ms(stats->sum));
    qsort(offsets, stats->batch_count, sizeof *offsets, double_compare);
    double farthest = offsets[stats->batch_count - 1];
    return 2 * farthest - offsets[stats->batch_count / 2];
}

/* How far the mean's 99% confidence interval reaches in one direction. */
static double noise_ms_towards(const struct cost_stats *stats, double direction)
{
    double error = batch_error_ms(stats);
    if (stats->batch_count < ENOUGH_BATCHES) {
        double relative =
            stats->call_error > 0 ? stats->call_error : DEFAULT_SPREAD / stats->batch_count;
        error = fmax(error, relative * cost_mean_ms(stats->sum));
    }
    /* Student's t, to first order. */
    double noise = error * (2.58 + 4.9 / fmax(stats->batch_count - 1.0, ENOUGH_BATCHES));
    return stats->batch_count < STATS_BATCHES / 2 ? noise
                                                  : fmin(noise, batch_reach_ms(stats, direction));
}

/* One call alone may have been lucky, so the lower quartile must clearly go the same way. */
static bool is_clearly_slower(struct min_call slower, struct min_call faster)
{
    return faster.ms > 0 && slower.ms >= LEAST_MIN_CALL_RATIO * faster.ms &&
           slower.quartile_low_ms > faster.quartile_high_ms;
}

bool min_call_rose(const struct cost_stats *before, const struct cost_stats *after)
{
    return before->min_call.ms > 0 &&
           after->min_call.ms >= sqrt(LEAST_MIN_CALL_RATIO) * before->min_call.ms;
}

/* Where the mean is too noisy, the shortest call may show a change. That counts only if the scope
 * is called as often as before, and if the mean could have changed by as much. */
static void judge_by_min_call(struct change *change, const struct cost_stats *before,
                              const struct cost_stats *after)
{
    double calls_ratio = (after->calls / after->sum.units) / (before->calls / before->sum.units);
    if (!(fabs(calls_ratio - 1) <= CALL_RATE_TOLERANCE))
        return;
    struct min_call was = before->min_call, is = after->min_call;
    change->min_call_held = is.ms > 0 && was.ms > 0 && !min_call_rose(before, after);
    if (change->verdict != VERDICT_NOISE ||
        !(is_clearly_slower(is, was) || is_clearly_slower(was, is)))
        return;
    double percent = 100 * (is.ms / was.ms - 1), delta_ms = percent / 100 * change->before_ms;
    if (fabs(delta_ms - change->delta_ms) > change->noise_ms)
        return;
    change->verdict = percent > 0 ? VERDICT_SLOWER : VERDICT_FASTER;
    change->min_call_percent = percent;
    change->judged_ms = delta_ms;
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
        .min_call_percent = NAN,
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
    change.noise_ms =
        fmax(hypot(noise_ms_towards(before, direction), noise_ms_towards(after, -direction)),
             LEAST_NOISE * change.before_ms);
    if (fabs(change.delta_ms) <= change.noise_ms)
        change.verdict = VERDICT_NOISE;
    else
        change.verdict = change.delta_ms > 0 ? VERDICT_SLOWER : VERDICT_FASTER;
    judge_by_min_call(&change, before, after);
    return change;
}

void change_explain(struct change *change, struct delta_range range, enum verdict explanation)
{
    double explained_ms = fmin(fmax(change->judged_ms, range.low_ms), range.high_ms);
    if (change->verdict == VERDICT_NONE || !(fabs(explained_ms) > 0))
        return;
    change->judged_ms -= explained_ms;
    change->base_ms += explained_ms;
    /* The first side's error grows with its cost, but the second's has already. */
    change->noise_ms *= sqrt(fmin(fmax(change->base_ms / change->before_ms, 1), 2));
    /* The fastest call has no noise to stand clear of. */
    bool by_min_call = !isnan(change->min_call_percent);
    double least_ms = by_min_call ? (LEAST_MIN_CALL_RATIO - 1) * change->base_ms
                                  : fmax(change->noise_ms, LEAST_NOISE * change->base_ms);
    if (fabs(change->judged_ms) > least_ms) {
        change->verdict = change->judged_ms > 0 ? VERDICT_SLOWER : VERDICT_FASTER;
    } else if (change->verdict != VERDICT_NOISE) {
        change->verdict = explanation;
        change->min_call_percent = NAN;
    }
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

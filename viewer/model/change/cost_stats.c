/* The mean of a cost and its noise, by the method of batch means. */
#include "viewer/model/change/cost_stats.h"

#include <math.h>

/* The relative spread assumed of a call, or a sample, when there is only one to go by. */
#define DEFAULT_SPREAD 0.1
/* Consecutive calls are correlated: this many count as one independent call. */
#define CORRELATED_CALLS 4.0
/* The fast calls are those that the lower quarter may hold, but no more than this many. */
#define MOST_FAST_CALLS 200.0

enum {
    ENOUGH_BATCHES = 4
};

static void add_batch(struct sample_batch *sum, struct sample_batch more, float part)
{
    sum->ms += part * more.ms;
    sum->units += part * more.units;
    sum->drift_ms += part * more.drift_ms;
}

static void open_batch(struct cost_stats *stats)
{
    if (stats->batch_count == STATS_BATCHES) {
        stats->batch_count /= 2;
        stats->doublings++;
        for (size_t i = 0; i < stats->batch_count; i++) {
            stats->batches[i] = stats->batches[2 * i];
            add_batch(&stats->batches[i], stats->batches[2 * i + 1], 1);
        }
    }
    stats->batches[stats->batch_count++] = (struct sample_batch){0};
    stats->room = 1U << stats->doublings;
}

static void add_sample(struct cost_stats *stats, struct sample_batch sample)
{
    if (!stats->room)
        open_batch(stats);
    stats->room--;
    add_batch(&stats->batches[stats->batch_count - 1], sample, 1);
}

void cost_stats_add(struct cost_stats *stats, struct cost sample)
{
    if (!(sample.units > 0))
        return;
    if (cost_unit(sample) != cost_unit(stats->sum))
        *stats = (struct cost_stats){0};
    add_sample(stats, (struct sample_batch){(float)sample.ms, (float)sample.units, 0});
    cost_add(&stats->sum, sample);
}

void cost_stats_add_total(struct cost_stats *stats, struct cost total)
{
    struct cost had = cost_unit(total) == cost_unit(stats->sum) ? stats->sum : (struct cost){0};
    cost_stats_add(stats,
                   (struct cost){fmax(total.ms - had.ms, 0), total.units - had.units, total.loop});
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
    for (size_t i = 0; i < other->batch_count; i++)
        add_sample(stats, other->batches[i]);
    cost_add(&stats->sum, other->sum);
    stats->call_error = fmaxf(stats->call_error, other->call_error);
    stats->calls += other->calls;
    if (other->fastest.ms > 0 && (stats->fastest.ms == 0 || other->fastest.ms < stats->fastest.ms))
        stats->fastest = other->fastest;
}

/* Each of the fewer batches is spread over those of the other side that it covers. */
void cost_stats_join(struct cost_stats *stats, const struct cost_stats *other)
{
    struct cost_stats more = *stats, fewer = *other;
    cost_stats_merge(stats, other);
    if (!more.batch_count || !fewer.batch_count || cost_unit(more.sum) != cost_unit(fewer.sum))
        return;
    if (more.batch_count < fewer.batch_count) {
        fewer = more;
        more = *other;
    }
    for (uint32_t step = 0; step < more.batch_count * fewer.batch_count; step++)
        add_batch(&more.batches[step / fewer.batch_count], fewer.batches[step / more.batch_count],
                  1 / (float)more.batch_count);
    memcpy(stats->batches, more.batches, sizeof stats->batches);
    stats->batch_count = more.batch_count;
    stats->doublings = more.doublings;
    stats->room = more.room;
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

    double quartile_ms = histogram_quantile_ns(calls, 0.25) / 1e6;
    bool is_typical = quartile_ms < 2 * min_ms;
    if (count < STATS_ENOUGH_CALLS || !(min_ms > 0) ||
        (!is_typical && cost_unit(stats->sum) != PER_REQUEST))
        return;
    double fast_ns =
        histogram_quantile_ns(calls, fmin(0.25 + 1 / sqrt(count), MOST_FAST_CALLS / count));
    double luck_ms = histogram_floor_ns(histogram_bucket((uint64_t)fast_ns)) / 1e6 - min_ms;
    stats->fastest =
        (struct fastest_call){min_ms, quartile_ms, is_typical ? min_ms : quartile_ms, luck_ms};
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

int double_compare(const void *a, const void *b)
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

double cost_stats_noise_ms(const struct cost_stats *stats, double direction)
{
    struct cost_stats steady = *stats;
    for (size_t i = 0; i < stats->batch_count && direction < 0; i++)
        steady.batches[i].ms -= stats->batches[i].drift_ms;
    double error = batch_error_ms(&steady);
    if (stats->batch_count < ENOUGH_BATCHES) {
        double relative =
            stats->call_error > 0 ? stats->call_error : DEFAULT_SPREAD / stats->batch_count;
        error = fmax(error, relative * cost_mean_ms(stats->sum));
    }
    /* Student's t, to first order. */
    double noise = error * (2.58 + 4.9 / fmax(stats->batch_count - 1.0, ENOUGH_BATCHES));
    return stats->batch_count < STATS_BATCHES / 2 ? noise
                                                  : fmin(noise, batch_reach_ms(&steady, direction));
}

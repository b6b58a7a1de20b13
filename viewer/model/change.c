/* Tells a change in cost from noise, by the method of batch means. */
#include "viewer/model/change.h"

#include "protocol/containers/map.h"

#include <math.h>

/* Memory layout and clock speed make two runs differ by this much, however steady each is. */
#define LEAST_NOISE 0.02
/* The relative spread assumed of a call, or a window, when there is only one to go by. */
#define LONE_SPREAD 0.1
/* Calls in a row are alike: this many tell as much as one independent call. */
#define CALLS_ALIKE 4.0
#define NEGLIGIBLE_SHARE 0.0005
/* Cold caches move a scope by a few microseconds, which matters only in a very short frame. */
#define TINY_MS 0.005
#define TINY_SHARE 0.01

enum {
    ENOUGH_BATCHES = 4
};

static struct cost cost_per_frame(const struct summary *summary, uint32_t thread, double frame_ms,
                                  double frames)
{
    return (struct cost){frame_ms * frames, frames,
                         hash_text(0, summary->threads.items[thread].name) | 1};
}

struct cost cost_of_row(const struct figures *figures, const struct row *row, enum span span)
{
    const struct row_figures *in = &row->in[span];
    if (row->loop == NO_INDEX || !(row->in[SPAN_RUN].frame_ms > 0))
        return in->count > 0 ? (struct cost){in->avg_ms * in->count, in->count, 0}
                             : (struct cost){0};
    if (isnan(in->frame_ms))
        return (struct cost){0};
    uint64_t frames = figures->summary->threads.items[row->loop].frames[span].work.count;
    return cost_per_frame(figures->summary, row->loop, in->frame_ms, (double)frames);
}

struct cost cost_of_loop(const struct summary *summary, uint32_t thread, enum span span)
{
    struct loop_figures loop = loop_figures(summary, thread, span);
    return loop.frames > 0 ? cost_per_frame(summary, thread, loop.work_ms, loop.frames)
                           : (struct cost){0};
}

struct cost cost_since(struct cost now, struct cost earlier)
{
    if (earlier.units == 0 || (now.loop && !earlier.loop))
        return now;
    if (now.loop != earlier.loop || now.units <= earlier.units)
        return (struct cost){0};
    return (struct cost){fmax(now.ms - earlier.ms, 0), now.units - earlier.units, now.loop};
}

double cost_mean_ms(struct cost cost)
{
    return cost.units > 0 ? cost.ms / cost.units : NAN;
}

static void tally_open_batch(struct tally *tally)
{
    if (tally->batch_count == TALLY_BATCHES) {
        tally->batch_count /= 2;
        tally->doublings++;
        for (size_t i = 0; i < tally->batch_count; i++) {
            const struct tally_batch *pair = &tally->batches[2 * i];
            tally->batches[i] =
                (struct tally_batch){pair[0].ms + pair[1].ms, pair[0].units + pair[1].units};
        }
    }
    tally->batches[tally->batch_count++] = (struct tally_batch){0};
    tally->room = 1U << tally->doublings;
}

void tally_add(struct tally *tally, struct cost window)
{
    if (!(window.units > 0))
        return;
    if (!window.loop != !tally->sum.loop)
        *tally = (struct tally){0};
    if (!tally->room)
        tally_open_batch(tally);
    tally->room--;
    tally->batches[tally->batch_count - 1].ms += (float)window.ms;
    tally->batches[tally->batch_count - 1].units += (float)window.units;
    tally->sum =
        (struct cost){tally->sum.ms + window.ms, tally->sum.units + window.units, window.loop};
}

void tally_merge(struct tally *tally, const struct tally *other)
{
    /* A run that ended before its first frame must not displace the runs that had frames. */
    if (!other->batch_count || (tally->sum.loop && !other->sum.loop))
        return;
    if (!tally->batch_count || (!tally->sum.loop && other->sum.loop)) {
        *tally = *other;
        return;
    }
    struct cost exact = {tally->sum.ms + other->sum.ms, tally->sum.units + other->sum.units,
                         other->sum.loop};
    for (const struct tally_batch *batch = other->batches;
         batch < other->batches + other->batch_count; batch++)
        tally_add(tally, (struct cost){batch->ms, batch->units, other->sum.loop});
    tally->sum = exact;
    tally->call_error = fmaxf(tally->call_error, other->call_error);
}

void tally_note_calls(struct tally *tally, const struct histogram *calls)
{
    double count = (double)calls->total, sum = 0, squares = 0;
    for (unsigned bucket = calls->first; bucket < calls->end; bucket++) {
        double ns = histogram_value_ns(bucket);
        sum += ns * (double)calls->counts[bucket];
        squares += ns * ns * (double)calls->counts[bucket];
    }
    if (sum <= 0)
        return;
    double variance = fmax(squares * count / (sum * sum) - 1, 0) + pow(LONE_SPREAD, 2) / count;
    tally->call_error = (float)sqrt(variance / fmax(count / CALLS_ALIKE, 1));
}

/* The standard error of the mean, widened by however alike neighbouring batches still are. */
static double batch_error_ms(const struct tally *tally)
{
    double mean = cost_mean_ms(tally->sum), squares = 0, products = 0, previous = 0;
    for (size_t i = 0; i < tally->batch_count; i++) {
        const struct tally_batch *batch = &tally->batches[i];
        double residual = (batch->ms / batch->units - mean) * sqrt((double)batch->units);
        squares += residual * residual;
        products += residual * previous;
        previous = residual;
    }
    if (tally->batch_count < 2 || squares == 0)
        return 0;
    /* A short series understates its own correlation by about 2/n. */
    double count = tally->batch_count;
    double correlation = fmin(fmax(products / squares + 2 / count, 0), 0.7);
    return sqrt(squares / (count - 1) / tally->sum.units * (1 + correlation) / (1 - correlation));
}

static int double_compare(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* One bad patch widens the standard error both ways, yet the true mean cannot lie far below the
 * lowest batch, nor far above the highest. `direction` is -1 or 1. */
static double batch_reach_ms(const struct tally *tally, double direction)
{
    double offsets[TALLY_BATCHES];
    for (size_t i = 0; i < tally->batch_count; i++)
        offsets[i] =
            direction * (tally->batches[i].ms / tally->batches[i].units - cost_mean_ms(tally->sum));
    qsort(offsets, tally->batch_count, sizeof *offsets, double_compare);
    double farthest = offsets[tally->batch_count - 1];
    return 2 * farthest - offsets[tally->batch_count / 2];
}

/* How far the mean's 99% confidence interval reaches in one direction. */
static double tally_noise_ms(const struct tally *tally, double direction)
{
    double error = batch_error_ms(tally);
    if (tally->batch_count < ENOUGH_BATCHES) {
        double relative =
            tally->call_error > 0 ? tally->call_error : LONE_SPREAD / tally->batch_count;
        error = fmax(error, relative * cost_mean_ms(tally->sum));
    }
    /* Student's t, to first order. */
    double noise = error * (2.58 + 4.9 / fmax(tally->batch_count - 1.0, ENOUGH_BATCHES));
    return tally->batch_count < TALLY_BATCHES / 2 ? noise
                                                  : fmin(noise, batch_reach_ms(tally, direction));
}

struct change change_between(const struct tally *before, const struct tally *after)
{
    struct change change = {
        VERDICT_NONE, cost_mean_ms(before->sum), cost_mean_ms(after->sum), NAN, NAN, NAN};
    if (!before->batch_count || !after->batch_count) {
        if (before->batch_count || after->batch_count)
            change.verdict = after->batch_count ? VERDICT_NEW : VERDICT_VANISHED;
        return change;
    }
    if (!before->sum.loop != !after->sum.loop)
        return change;

    change.delta_ms = change.after_ms - change.before_ms;
    if (change.before_ms > 0)
        change.percent = 100 * change.delta_ms / change.before_ms;
    double direction = change.delta_ms < 0 ? -1 : 1;
    change.noise_ms =
        fmax(hypot(tally_noise_ms(before, direction), tally_noise_ms(after, -direction)),
             LEAST_NOISE * change.before_ms);
    if (fabs(change.delta_ms) <= change.noise_ms)
        change.verdict = VERDICT_NOISE;
    else
        change.verdict = change.delta_ms > 0 ? VERDICT_SLOWER : VERDICT_FASTER;
    return change;
}

bool change_negligible(double delta_ms, double work_ms)
{
    return fabs(delta_ms) < (fabs(delta_ms) < TINY_MS ? TINY_SHARE : NEGLIGIBLE_SHARE) * work_ms;
}

const char *verdict_name(enum verdict verdict)
{
    static const char *const names[] = {
        [VERDICT_NONE] = "",         [VERDICT_NOISE] = "noise", [VERDICT_SLOWER] = "slower",
        [VERDICT_FASTER] = "faster", [VERDICT_NEW] = "new",     [VERDICT_VANISHED] = "vanished",
    };
    return names[verdict];
}

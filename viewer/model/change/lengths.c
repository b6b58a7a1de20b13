/* The mean length is compared as any cost is, and the tail by its ranks: the longest frame is one
 * draw, so it takes several to tell two runs apart. */
#include "viewer/model/change/lengths.h"

#include <math.h>
#include <sys/param.h>

/* The same long frame takes up to this much longer while others use the memory and the core. */
#define LEAST_RATIO 1.5
/* Two runs' intervals of so many standard errors overlap by chance 99 times in 100. */
#define RANK_ERRORS 2.0

enum {
    LEAST_LONG_FRAMES = 2,
    MOST_LONG_FRAMES = 16, /* looking at more says nothing that the p99 does not */
};

double slow_frame_disturbed_ms(const struct summary_slow_frame *frame)
{
    double excess_ns = (double)slow_frame_ns(frame) - (double)slow_frame_usual_ns(frame);
    return slow_frame_is_disturbed(frame) ? fmax(excess_ns, 0) / 1e6 : 0;
}

void lengths_add_summary(struct lengths *lengths, const struct summary *summary, uint32_t thread)
{
    const struct summary_thread *loop = &summary->threads.items[thread];
    const struct frame_counters *frames = &loop->frames[SPAN_RUN];
    struct cost total = {frames->length_ns / 1e6, (double)frames->work.count, COST_OF_ANY_FRAMES};
    lengths->paced_frames += loop->paced ? fmax(total.units - lengths->mean.sum.units, 0) : 0;
    cost_stats_add_total(&lengths->mean, total);
    lengths->max_ms = (double)frames->max_length_ns / 1e6;
    histogram_clear(&lengths->all);
    if (frames->length_histogram)
        histogram_add_packed(&lengths->all, frames->length_histogram);

    ARRAY_FOR_EACH (frame, &summary->slow_frames) {
        if (frame->thread != thread || frame->id <= lengths->last_slow_frame)
            continue;
        lengths->last_slow_frame = frame->id;
        if (!slow_frame_is_disturbed(frame))
            continue;
        histogram_add(&lengths->disturbed, histogram_bucket(frame->length_ns), 1);
        lengths->disturbed_ms += slow_frame_disturbed_ms(frame);
    }
}

static void add_histogram(struct histogram *sum, const struct histogram *more)
{
    for (unsigned bucket = more->first; bucket < more->end; bucket++)
        if (more->counts[bucket])
            histogram_add(sum, bucket, more->counts[bucket]);
}

void lengths_merge(struct lengths *lengths, const struct lengths *other)
{
    struct cost_stats mean = other->mean;
    cost_stats_note_calls(&mean, &other->all, NAN);
    cost_stats_merge(&lengths->mean, &mean);
    add_histogram(&lengths->all, &other->all);
    add_histogram(&lengths->disturbed, &other->disturbed);
    lengths->max_ms = fmax(lengths->max_ms, other->max_ms);
    lengths->disturbed_ms += other->disturbed_ms;
    lengths->paced_frames += other->paced_frames;
}

bool lengths_are_paced(const struct lengths *lengths)
{
    return lengths->all.total && lengths->paced_frames > lengths->mean.sum.units / 2;
}

/* Of the frames that were not disturbed, with 1 for the longest. NaN if there are too few. */
static double ranked_ms(const struct lengths *lengths, double rank)
{
    const uint64_t *all = lengths->all.counts, *disturbed = lengths->disturbed.counts;
    double count = 0;
    for (unsigned bucket = lengths->all.end; bucket-- > lengths->all.first;) {
        count += (double)(all[bucket] - MIN(disturbed[bucket], all[bucket]));
        if (count >= fmax(rank, 1))
            return fmin(histogram_value_ns(bucket) / 1e6, lengths->max_ms);
    }
    return NAN;
}

/* How far `rank` frames of one side pass the other's longest, or 0 if that could be chance. In a
 * tail that falls with the square of the length, chance gives that ratio once in 100 times. */
static double excess_ms(const struct lengths *longer, const struct lengths *other, double rank)
{
    double frames_ratio = (double)longer->all.total / (double)other->all.total;
    double ratio = fmax(sqrt(frames_ratio * (pow(100, 1 / rank) - 1)), LEAST_RATIO);
    double ms = ranked_ms(longer, rank), longest_ms = ranked_ms(other, 1);
    return ms > ratio * longest_ms ? ms - longest_ms : 0;
}

static double worst_excess_ms(const struct lengths *longer, const struct lengths *other)
{
    double ms = 0;
    for (int rank = LEAST_LONG_FRAMES; rank <= MOST_LONG_FRAMES; rank++)
        ms = fmax(ms, excess_ms(longer, other, rank));
    return ms;
}

static double rank_of(const struct lengths *lengths, enum length_figure figure)
{
    return figure == LENGTH_P99 ? floor((double)lengths->all.total / 100) + 1 : 1;
}

static double p99_excess_ms(const struct lengths *longer, const struct lengths *other)
{
    double rank = rank_of(longer, LENGTH_P99), other_rank = rank_of(other, LENGTH_P99);
    double low_ms = ranked_ms(longer, rank + RANK_ERRORS * sqrt(rank));
    double high_ms = ranked_ms(other, other_rank - RANK_ERRORS * sqrt(other_rank));
    return fmax(low_ms > LEAST_RATIO * high_ms ? low_ms - high_ms : 0,
                excess_ms(longer, other, fmax(rank, LEAST_LONG_FRAMES)));
}

static double shown_ms(const struct lengths *lengths, enum length_figure figure)
{
    if (figure == LENGTH_WORST || lengths->all.total < 100)
        return lengths->max_ms;
    return fmin(histogram_quantile_ns(&lengths->all, 0.99) / 1e6, lengths->max_ms);
}

struct change lengths_change(const struct lengths *before, const struct lengths *after,
                             enum length_figure figure)
{
    if (figure == LENGTH_MEAN)
        return change_beyond(&before->mean, &after->mean,
                             (struct allowance){-before->disturbed_ms / before->mean.sum.units,
                                                after->disturbed_ms / after->mean.sum.units,
                                                .verdict = VERDICT_NOISE});
    struct change change = change_unjudged(shown_ms(before, figure), shown_ms(after, figure));
    double (*excess)(const struct lengths *, const struct lengths *) =
        figure == LENGTH_P99 ? p99_excess_ms : worst_excess_ms;
    change.judged_ms = excess(after, before) - excess(before, after);
    change.verdict = VERDICT_NOISE;
    if (change.judged_ms != 0)
        change.verdict = change.judged_ms > 0 ? VERDICT_SLOWER : VERDICT_FASTER;
    /* A disturbed frame can make the plain figures go the other way. */
    if (change.judged_ms != 0 && change.judged_ms * change.delta_ms <= 0)
        change.basis = (struct change_basis){BY_NET, ranked_ms(before, rank_of(before, figure)),
                                             ranked_ms(after, rank_of(after, figure)), NAN};
    change.base_ms = fmin(change.before_ms, ranked_ms(before, 1));
    return change;
}

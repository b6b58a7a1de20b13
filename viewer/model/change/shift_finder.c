/* Change points by binary segmentation in a sliding window: the least-squares split of the
 * median-filtered logarithms proposes one, and a test on winsorized means accepts it. */
#include "viewer/model/change/shift_finder.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define LEAST_RATIO 1.1
#define LEAST_STANDARD_ERRORS 5.0
/* A window is too short to estimate the samples' correlation well, so the estimate is clamped. */
#define LEAST_CORRELATION 0.5
#define MOST_CORRELATION 0.8
/* Added to every sample, so that a scope that did not run has a logarithm. */
#define NANOSECOND_MS 1e-6

enum {
    TEST_EVERY = 4,
    WINSORIZED_ONE_IN = 10,
};

static float smaller(float a, float b)
{
    return a < b ? a : b;
}

static float larger(float a, float b)
{
    return a > b ? a : b;
}

static float median_of_five(const float *five)
{
    float low = larger(smaller(five[0], five[1]), smaller(five[2], five[3]));
    float high = smaller(larger(five[0], five[1]), larger(five[2], five[3]));
    return larger(smaller(low, high), smaller(larger(low, high), five[4]));
}

/* Four sums at once, since one would wait for each addition. */
static double sum_of(const float *values, unsigned count)
{
    float sums[4] = {0};
    for (; count >= 4; count -= 4)
        for (unsigned i = 0; i < 4; i++)
            sums[i] += *values++;
    while (count-- > 0)
        sums[0] += *values++;
    return sums[0] + sums[1] + sums[2] + sums[3];
}

/* Whether any split from `first` to `last` leaves levels far enough apart to be worth a test.
 * Most windows have none. */
static bool has_step(const float *medians, unsigned count, unsigned first, unsigned last)
{
    double mean = sum_of(medians, count) / count, least = log(LEAST_RATIO) / 2 / count;
    double excess = sum_of(medians, first) - first * mean;
    for (unsigned split = first; split <= last; excess += medians[split++] - mean)
        if (fabs(excess) > least * (split * (count - split)))
            return true;
    return false;
}

/* Where two levels fit best. */
static unsigned split_propose(const float *medians, unsigned count)
{
    unsigned best = 0;
    double mean = sum_of(medians, count) / count, excess = 0, best_gain = 0;
    for (unsigned split = 1; split < count; split++) {
        excess += medians[split - 1] - mean;
        double gain = excess * excess / (split * (count - split));
        best = gain > best_gain ? split : best;
        best_gain = gain > best_gain ? gain : best_gain;
    }
    return best;
}

static int float_compare(const void *a, const void *b)
{
    return (*(const float *)a > *(const float *)b) - (*(const float *)a < *(const float *)b);
}

struct level {
    double mean_log, ms;
    double squares, products; /* of the residuals, and of neighbouring ones */
};

/* Fills `winsorized` with the samples, their highest and lowest tenth clamped to the rest. */
static struct level level_fit(const float *logs, unsigned count, float *winsorized)
{
    memcpy(winsorized, logs, count * sizeof *logs);
    qsort(winsorized, count, sizeof *winsorized, float_compare);
    unsigned tail = (count + WINSORIZED_ONE_IN - 1) / WINSORIZED_ONE_IN;
    float low = winsorized[tail], high = winsorized[count - 1 - tail];

    struct level level = {0};
    for (unsigned i = 0; i < count; i++) {
        winsorized[i] = smaller(larger(logs[i], low), high);
        level.mean_log += (double)winsorized[i] / count;
        level.ms += (double)expf(winsorized[i]) / count;
    }
    level.ms = level.ms < 2 * NANOSECOND_MS ? 0 : level.ms - NANOSECOND_MS;
    for (unsigned i = 0; i < count; i++) {
        level.squares += pow(winsorized[i] - level.mean_log, 2);
        if (i)
            level.products +=
                (winsorized[i] - level.mean_log) * (winsorized[i - 1] - level.mean_log);
    }
    return level;
}

/* The squared residuals about the best straight line. */
static double line_squares(const float *values, unsigned count)
{
    double sum = 0, squares = 0, moment = 0, spread = 0;
    for (unsigned i = 0; i < count; i++) {
        double value = values[i] - values[0], x = i - (count - 1) / 2.0;
        sum += value;
        squares += value * value;
        moment += x * value;
        spread += x * x;
    }
    return squares - sum * sum / count - moment * moment / spread;
}

/* A shift is large, stands clear of the noise, and fits better than a steady drift. */
static bool split_accept(const struct shift_finder *finder, unsigned split, struct shift *shift)
{
    unsigned count = finder->count, rest = count - split;
    float winsorized[SHIFT_WINDOW];
    struct level before = level_fit(finder->logs, split, winsorized);
    struct level after = level_fit(finder->logs + split, rest, winsorized + split);

    double squares = before.squares + after.squares;
    double correlation = squares > 0 ? (before.products + after.products) / squares : 0;
    correlation = fmin(fmax(correlation, LEAST_CORRELATION), MOST_CORRELATION);
    double variance = fmax(squares / count * (1.0 / split + 1.0 / rest),
                           before.squares / split / split + after.squares / rest / rest);
    double error = sqrt(variance * (1 + correlation) / (1 - correlation));

    *shift = (struct shift){
        finder->marks[0], finder->marks[split], finder->marks[count - 1], split, rest, before.ms,
        after.ms};
    return fmax(before.ms, after.ms) > LEAST_RATIO * fmin(before.ms, after.ms) &&
           fabs(after.mean_log - before.mean_log) > LEAST_STANDARD_ERRORS * error &&
           squares < line_squares(winsorized, count);
}

static void finder_drop(struct shift_finder *finder, unsigned oldest)
{
    finder->count -= oldest;
    memmove(finder->logs, finder->logs + oldest, finder->count * sizeof *finder->logs);
    memmove(finder->medians, finder->medians + oldest, finder->count * sizeof *finder->medians);
    memmove(finder->marks, finder->marks + oldest, finder->count * sizeof *finder->marks);
}

static bool finder_test(struct shift_finder *finder, unsigned least_after, struct shift *shift)
{
    if (finder->count < SHIFT_LEAST + least_after)
        return false;
    /* Splits in the older half of a full window were tested earlier, with more samples before. */
    unsigned first = finder->count == SHIFT_WINDOW ? SHIFT_WINDOW / 2 : SHIFT_LEAST;
    unsigned last = finder->count - least_after;
    if (!has_step(finder->medians, finder->count, first, last))
        return false;
    unsigned split = split_propose(finder->medians, finder->count);
    if (split < first || split > last || !split_accept(finder, split, shift))
        return false;
    finder_drop(finder, split);
    return true;
}

bool shift_finder_add(struct shift_finder *finder, double ms, uint64_t mark, struct shift *shift)
{
    if (finder->count == SHIFT_WINDOW)
        finder_drop(finder, TEST_EVERY);
    finder->logs[finder->count] = (float)log(ms + NANOSECOND_MS);
    finder->marks[finder->count++] = mark;
    if (finder->count >= 5) {
        /* The samples at either end take the nearest median that there is. */
        float median = median_of_five(finder->logs + finder->count - 5);
        for (unsigned i = finder->count == 5 ? 0 : finder->count - 3; i < finder->count; i++)
            finder->medians[i] = median;
    }
    return finder->count % TEST_EVERY == 0 && finder_test(finder, SHIFT_CONFIRM, shift);
}

bool shift_finder_end(struct shift_finder *finder, struct shift *shift)
{
    return finder_test(finder, SHIFT_LEAST, shift);
}

double shift_finder_mean_ms(const struct shift_finder *finder)
{
    double sum_ms = 0;
    for (unsigned i = 0; i < finder->count; i++)
        sum_ms += expf(finder->logs[i]);
    return sum_ms / finder->count;
}

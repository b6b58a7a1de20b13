/* Change points by binary segmentation in a sliding window: the least-squares split of the
 * median-filtered logarithms proposes one, and a test on winsorized means accepts it. */
#include "viewer/model/change/shift_finder.h"

#include "viewer/base/or_die.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define LEAST_STANDARD_ERRORS 5.0
/* A window is too short to estimate the samples' correlation well, so the estimate is clamped. */
#define LEAST_CORRELATION 0.5
#define MOST_CORRELATION 0.8
/* Added to every sample, so that a scope that did not run has a logarithm. */
#define NANOSECOND_MS 1e-6

enum {
    TEST_EVERY = 4,
    GROW_BY = 8,
    WINSORIZED_ONE_IN = 10,
};

/* A finder's samples, as a test needs them. */
struct window {
    float logs[2 + SHIFT_WINDOW + 2]; /* the first sample's is at 2 */
    float medians[SHIFT_WINDOW];      /* of the five logarithms around each */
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

static void window_fill(struct window *window, const struct shift_finder *finder)
{
    memcpy(window->logs, finder->dropped_logs, sizeof finder->dropped_logs);
    for (unsigned i = 0; i < finder->count; i++)
        window->logs[2 + i] = finder->samples[i].log;
    /* A loop of fixed length lets the compiler do several at once. */
    for (size_t i = 0; i < SHIFT_WINDOW; i++)
        window->medians[i] = median_of_five(&window->logs[i]);

    /* The samples at either end of the series take the nearest median that there is. */
    if (!finder->has_dropped)
        window->medians[0] = window->medians[1] = window->medians[2];
    float *last = &window->medians[finder->count - 1];
    last[0] = last[-1] = last[-2];
}

static uint64_t mark_of(const struct shift_finder *finder, unsigned sample)
{
    uint64_t mark = finder->last_mark;
    for (unsigned i = sample + 1; i < finder->count; i++)
        mark -= finder->samples[i].gap;
    return mark;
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
    double mean = sum_of(medians, count) / count, least = log(SHIFT_LEAST_RATIO) / 2 / count;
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
static bool split_accept(const struct shift_finder *finder, const float *logs, unsigned split,
                         struct shift *shift)
{
    unsigned count = finder->count, rest = count - split;
    float winsorized[SHIFT_WINDOW];
    struct level before = level_fit(logs, split, winsorized);
    struct level after = level_fit(logs + split, rest, winsorized + split);

    double squares = before.squares + after.squares;
    double correlation = squares > 0 ? (before.products + after.products) / squares : 0;
    correlation = fmin(fmax(correlation, LEAST_CORRELATION), MOST_CORRELATION);
    double variance = fmax(squares / count * (1.0 / split + 1.0 / rest),
                           before.squares / split / split + after.squares / rest / rest);
    double error = sqrt(variance * (1 + correlation) / (1 - correlation));

    *shift = (struct shift){mark_of(finder, 0),
                            mark_of(finder, split),
                            finder->last_mark,
                            split,
                            rest,
                            before.ms,
                            after.ms};
    return fmax(before.ms, after.ms) > SHIFT_LEAST_RATIO * fmin(before.ms, after.ms) &&
           fabs(after.mean_log - before.mean_log) > LEAST_STANDARD_ERRORS * error &&
           squares < line_squares(winsorized, count);
}

/* Drops at least two. */
static void finder_drop(struct shift_finder *finder, unsigned oldest)
{
    finder->has_dropped = true;
    finder->dropped_logs[0] = finder->samples[oldest - 2].log;
    finder->dropped_logs[1] = finder->samples[oldest - 1].log;
    finder->count -= oldest;
    memmove(finder->samples, finder->samples + oldest, finder->count * sizeof *finder->samples);
}

static bool finder_test(struct shift_finder *finder, unsigned least_after, struct shift *shift)
{
    if (finder->count < SHIFT_LEAST + least_after)
        return false;
    /* Splits in the older half of a full window were tested earlier, with more samples before. */
    unsigned first = finder->count == SHIFT_WINDOW ? SHIFT_WINDOW / 2 : SHIFT_LEAST;
    unsigned last = finder->count - least_after;
    struct window window = {0};
    window_fill(&window, finder);
    if (!has_step(window.medians, finder->count, first, last))
        return false;
    unsigned split = split_propose(window.medians, finder->count);
    if (split < first || split > last || !split_accept(finder, window.logs + 2, split, shift))
        return false;
    finder_drop(finder, split);
    return true;
}

bool shift_finder_add(struct shift_finder *finder, double ms, uint64_t mark, struct shift *shift)
{
    uint64_t gap = mark - finder->last_mark;
    if (gap > UINT32_MAX)
        shift_finder_free(finder);
    if (finder->count == SHIFT_WINDOW)
        finder_drop(finder, TEST_EVERY);
    if (finder->count == finder->capacity) {
        finder->capacity += GROW_BY;
        finder->samples =
            or_die(reallocarray(finder->samples, finder->capacity, sizeof *finder->samples));
    }
    finder->samples[finder->count++] =
        (struct finder_sample){(float)log(ms + NANOSECOND_MS), (uint32_t)gap};
    finder->last_mark = mark;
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
        sum_ms += expf(finder->samples[i].log);
    return sum_ms / finder->count;
}

struct shift_finder shift_finder_copy(const struct shift_finder *finder)
{
    struct shift_finder copy = *finder;
    size_t size = finder->capacity * sizeof *finder->samples;
    if (size)
        copy.samples = memcpy(or_die(malloc(size)), finder->samples, size);
    return copy;
}

struct shift_finder shift_finder_copy_as_zeros(const struct shift_finder *finder)
{
    struct shift_finder copy = shift_finder_copy(finder);
    copy.has_dropped = false;
    for (unsigned i = 0; i < copy.count; i++)
        copy.samples[i].log = (float)log(NANOSECOND_MS);
    return copy;
}

void shift_finder_free(struct shift_finder *finder)
{
    free(finder->samples);
    *finder = (struct shift_finder){0};
}

/* A scope's level is the running median of its batches, which follows a step or a ramp but no short
 * burst. The rest of the run is then looked at where that level is low, and where it is high. */
#include "viewer/model/change/drift.h"

#include "viewer/base/or_die.h"

#include <math.h>
#include <sys/param.h>

/* Busy neighbours slow some scopes this much more than others. */
#define LEAST_RATIO 1.75
/* What wanders by less has stayed as it was. So much is assumed of a scope that has no others. */
#define STEADY_RATIO 1.5
/* With more requests a second, the traffic has changed and not the scope. */
#define MOST_RATE_RATIO 1.25

enum {
    MEDIAN_OF = 5
};

/* Its batches are each at their level. */
static struct cost_stats levels_of(const struct cost_stats *stats)
{
    struct cost_stats levels = {0};
    for (size_t i = 0; i < stats->batch_count; i++) {
        size_t first = MIN(i - MIN(i, MEDIAN_OF / 2), stats->batch_count - MEDIAN_OF);
        double means[MEDIAN_OF], units = stats->batches[i].units;
        for (size_t j = 0; j < MEDIAN_OF; j++)
            means[j] = stats->batches[first + j].ms / stats->batches[first + j].units;
        qsort(means, MEDIAN_OF, sizeof *means, double_compare);
        cost_stats_add(&levels, (struct cost){means[MEDIAN_OF / 2] * units, units, 0});
    }
    return levels;
}

/* What lies between two fractions of the units. */
static struct cost part_between(const struct cost_stats *stats, double from, double to)
{
    double ms = 0, start = 0, all = stats->sum.units;
    for (size_t i = 0; i < stats->batch_count; i++) {
        double units = stats->batches[i].units;
        ms += stats->batches[i].ms *
              fmax(fmin(start + units, to * all) - fmax(start, from * all), 0) / units;
        start += units;
    }
    return (struct cost){ms, (to - from) * all, 0};
}

struct contrast {
    struct cost low, high;
};

/* Of any cost, by where the levels are above their mean. */
static struct contrast contrast_of(const struct cost_stats *stats, const struct cost_stats *levels)
{
    struct contrast contrast = {0};
    double from = 0;
    for (size_t i = 0; i < levels->batch_count; i++) {
        const struct sample_batch *level = &levels->batches[i];
        double to = from + level->units / levels->sum.units;
        bool is_high = level->ms / level->units > cost_mean_ms(levels->sum);
        cost_add(is_high ? &contrast.high : &contrast.low, part_between(stats, from, to));
        from = to;
    }
    return contrast;
}

static double ratio_of(struct contrast contrast)
{
    return cost_mean_ms(contrast.high) / cost_mean_ms(contrast.low);
}

/* The median of the other scopes' ratios, and of two the lower. But if the waits for a core are
 * unknown, any one of them may be all that shows those. */
static double others_ratio(const struct cost_stats *stats, const struct cost_stats *levels,
                           const struct run_course *course)
{
    ARRAY(double) ratios = {0};
    ARRAY_FOR_EACH (witness, &course->witnesses)
        if (*witness != stats)
            *or_die(array_push(&ratios)) = fmax(ratio_of(contrast_of(*witness, levels)), 1);
    array_sort(&ratios, double_compare);
    double ratio = ratios.count ? ratios.items[(ratios.count - 1) / 2] : STEADY_RATIO;
    if (course->core_wait->sum.ms == 0 && ratios.count &&
        ratios.items[ratios.count - 1] > STEADY_RATIO)
        ratio = INFINITY;
    array_free(&ratios);
    return ratio;
}

/* A busy machine need not hit scopes alike: all its delays may fall in the one that sleeps. But it
 * spares some calls; or if they outlast a time slice, it shows as waits for a core. */
static bool is_own(const struct cost_stats *stats, const struct cost_stats *levels,
                   const struct cost_stats *floor, const struct run_course *course)
{
    struct contrast own = contrast_of(levels, levels),
                    waits = contrast_of(course->core_wait, levels);
    own.high.ms -= fmax(waits.high.ms - cost_mean_ms(waits.low) * waits.high.units, 0);
    struct cost_stats floor_levels = levels_of(floor);
    return ratio_of(own) > LEAST_RATIO * others_ratio(stats, levels, course) &&
           ratio_of(contrast_of(&floor_levels, levels)) > STEADY_RATIO &&
           !(ratio_of(contrast_of(course->served, levels)) < 1 / MOST_RATE_RATIO);
}

struct cost_stats drift_find(const struct cost_stats *stats, const struct cost_stats *floor,
                             double fastest_ms, const struct run_course *course)
{
    struct cost_stats found = *stats;
    if (MIN(stats->batch_count, floor->batch_count) < MEDIAN_OF ||
        (fastest_ms > TIME_SLICE_MS && course->core_wait->sum.ms == 0))
        return found;
    struct cost_stats levels = levels_of(stats);
    if (!is_own(stats, &levels, floor, course))
        return found;
    for (size_t i = 0; i < found.batch_count; i++)
        found.batches[i].drift_ms =
            (float)(levels.batches[i].ms - cost_mean_ms(levels.sum) * levels.batches[i].units);
    return found;
}

/* The trend of one scope's recorded samples. */
#include "viewer/model/scope_samples.h"

#include "viewer/base/or_die.h"

#include <math.h>

/* Gives each sample's start on an axis that skips the time between runs. Returns its length. */
static double lay_out(const scope_samples *samples, double *starts_ms)
{
    double length_ms = 0, skipped_ms = 0;
    for (size_t i = 0; i < samples->count; i++) {
        const struct sample *sample = &samples->items[i].time;
        double start_ms = (double)samples->items[i].run->started_ms + sample->from_ms;
        if (!i || start_ms - skipped_ms > length_ms)
            skipped_ms = start_ms - length_ms;
        starts_ms[i] = fmax(start_ms - skipped_ms, 0);
        length_ms = fmax(length_ms, starts_ms[i] + sample->to_ms - sample->from_ms);
    }
    return length_ms;
}

double scope_samples_trend(const scope_samples *samples, double *means_ms, size_t count)
{
    double *starts_ms = or_die(calloc(samples->count + 1, sizeof *starts_ms));
    struct cost *steps = or_die(calloc(count, sizeof *steps));
    double step_ms = lay_out(samples, starts_ms) / (double)count;

    for (size_t i = 0; i < samples->count && step_ms > 0; i++) {
        const struct sample *sample = &samples->items[i].time;
        struct cost cost = samples->items[i].cost;
        double from = starts_ms[i] / step_ms;
        double to = from + (sample->to_ms - sample->from_ms) / step_ms;
        for (size_t step = (size_t)from; step < count && (double)step < to && from < to; step++) {
            double part = (fmin(to, (double)step + 1) - fmax(from, (double)step)) / (to - from);
            steps[step].ms += cost.ms * part;
            steps[step].units += cost.units * part;
        }
    }
    for (size_t step = 0; step < count; step++)
        means_ms[step] = cost_mean_ms(steps[step]);
    free(steps);
    free(starts_ms);
    return step_ms;
}

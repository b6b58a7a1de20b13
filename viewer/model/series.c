/* What recorded scopes cost sample by sample, and their trend. */
#include "viewer/model/series.h"

#include "viewer/base/or_die.h"

#include <math.h>

void series_add_scope(struct series *series, int64_t id, const char *path, bool idle)
{
    *or_die(array_push(&series->scopes)) =
        (struct series_scope){.id = id, .path = or_die(strdup(path)), .idle = idle};
}

void series_free(struct series *series)
{
    ARRAY_FOR_EACH (scope, &series->scopes) {
        free(scope->path);
        array_free(&scope->costs);
    }
    array_free(&series->scopes);
    array_free(&series->samples);
}

struct cost series_cost(const struct series_scope *scope, size_t sample)
{
    struct cost cost = scope->costs.items[sample];
    return scope->per_frame && !cost.loop ? (struct cost){0} : cost;
}

/* Gives each sample's start on an axis that skips the time between runs. Returns its length. */
static double lay_out(const struct series *series, double *starts_ms)
{
    double length_ms = 0, skipped_ms = 0;
    for (size_t i = 0; i < series->samples.count; i++) {
        const struct sample *sample = &series->samples.items[i];
        double start_ms = (double)sample->run->started_ms + sample->from_ms;
        if (!i || start_ms - skipped_ms > length_ms)
            skipped_ms = start_ms - length_ms;
        starts_ms[i] = fmax(start_ms - skipped_ms, 0);
        length_ms = fmax(length_ms, starts_ms[i] + sample->to_ms - sample->from_ms);
    }
    return length_ms;
}

double series_trend(const struct series *series, const struct series_scope *scope, double *means_ms,
                    size_t count)
{
    double *starts_ms = or_die(calloc(series->samples.count + 1, sizeof *starts_ms));
    struct cost *steps = or_die(calloc(count, sizeof *steps));
    double step_ms = lay_out(series, starts_ms) / (double)count;

    for (size_t i = 0; i < series->samples.count && step_ms > 0; i++) {
        const struct sample *sample = &series->samples.items[i];
        struct cost cost = series_cost(scope, i);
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

/* Finds the shifts in a recorded series. Roll-up leaves its samples of very different lengths, so
 * it is searched at several scales, from the finest, with short samples merged up to each. */
#include "viewer/model/series_shifts.h"

#include "viewer/base/or_die.h"

#include <math.h>

enum {
    FINEST_SCALE_MS = 1000,
    SCALE_FACTOR = 4,
    LOCATED_WITHIN = 5, /* samples */
};

struct search {
    const struct series *series;
    const struct series_scope *scope;
    uint64_t loop; /* the scope's latest, as in a cost */
    ARRAY(struct shift) found;
    size_t found_finer; /* how many of them come from finer scales than the current one */
};

/* A scope that a run of the same loop never entered cost that run nothing. */
static struct cost sample_cost(const struct search *search, size_t sample)
{
    struct cost cost = series_cost(search->scope, sample);
    struct cost frame = search->series->scopes.items[0].costs.items[sample];
    if (cost.units == 0 && search->loop && frame.loop == search->loop)
        return (struct cost){0, frame.units, frame.loop};
    return cost;
}

static double samples_length_ms(const struct series *series, uint64_t from, uint64_t to)
{
    double length_ms = 0;
    for (; from < to; from++)
        length_ms += series->samples.items[from].to_ms - series->samples.items[from].from_ms;
    return length_ms;
}

/* A long sample takes in spikes that count as outliers among short ones. So where the lengths on
 * the two sides differ, the long samples may be higher without any change. */
static bool is_made_by_lengths(const struct series *series, const struct shift *shift)
{
    double before_ms = samples_length_ms(series, shift->first, shift->at) / shift->before_count;
    double after_ms = samples_length_ms(series, shift->at, shift->last) / (shift->after_count - 1);
    return shift->after_ms > shift->before_ms ? after_ms > 1.5 * before_ms
                                              : before_ms > 1.5 * after_ms;
}

static bool is_known(const struct search *search, const struct shift *shift)
{
    for (size_t i = 0; i < search->found_finer; i++) {
        const struct shift *finer = &search->found.items[i];
        if (finer->at >= shift->first && finer->at <= shift->last &&
            (finer->after_ms > finer->before_ms) == (shift->after_ms > shift->before_ms))
            return true;
    }
    return false;
}

static bool is_negligible(const struct search *search, const struct shift *shift)
{
    struct cost work = {0};
    for (uint64_t i = shift->first; i <= shift->last && search->scope->per_frame; i++) {
        work.ms += search->series->scopes.items[0].costs.items[i].ms;
        work.units += search->series->scopes.items[0].costs.items[i].units;
    }
    return change_negligible(shift->after_ms - shift->before_ms, cost_mean_ms(work));
}

static void consider(struct search *search, const struct shift *shift)
{
    if (!is_made_by_lengths(search->series, shift) && !is_known(search, shift) &&
        !is_negligible(search, shift))
        *or_die(array_push(&search->found)) = *shift;
}

/* Whether the samples from `first` to `last` are too short for the scale, and their run goes on. */
static bool takes_more(const struct series *series, size_t first, size_t last, double scale_ms)
{
    const struct sample *samples = series->samples.items;
    return last + 1 < series->samples.count && samples[last + 1].run == samples[last].run &&
           samples[last].to_ms - samples[first].from_ms < 0.75 * scale_ms;
}

/* Old samples are long, and a scale that merges none of them would find nothing new there. */
static size_t first_to_search(const struct series *series, double scale_ms)
{
    size_t first = 0;
    while (first < series->samples.count && !takes_more(series, first, first, scale_ms))
        first++;
    return first > SHIFT_WINDOW ? first - SHIFT_WINDOW : 0;
}

static void search_scale(struct search *search, size_t first, double scale_ms)
{
    struct shift_finder finder = {0};
    struct shift shift;
    struct cost merged = {0};
    search->found_finer = search->found.count;
    for (size_t i = first; i < search->series->samples.count; i++) {
        struct cost cost = sample_cost(search, i);
        merged.ms += cost.ms;
        merged.units += cost.units;
        if (takes_more(search->series, first, i, scale_ms))
            continue;
        if (merged.units > 0 && shift_finder_add(&finder, cost_mean_ms(merged), first, &shift))
            consider(search, &shift);
        merged = (struct cost){0};
        first = i + 1;
    }
    if (shift_finder_end(&finder, &shift))
        consider(search, &shift);
}

static void search_all_scales(struct search *search)
{
    const struct series *series = search->series;
    double longest_run_ms = 0;
    ARRAY_FOR_EACH (sample, &series->samples)
        longest_run_ms = fmax(longest_run_ms, sample->to_ms);
    search_scale(search, 0, FINEST_SCALE_MS);
    for (int64_t finer_ms = FINEST_SCALE_MS; (double)finer_ms < longest_run_ms;
         finer_ms *= SCALE_FACTOR) {
        double scale_ms = (double)finer_ms * SCALE_FACTOR;
        search_scale(search, first_to_search(series, scale_ms), scale_ms);
    }
}

/* The label that the runs had up to this sample; NULL unless it changes there. */
static const char *label_before(const struct series *series, uint64_t sample, run_label *label)
{
    if (sample == 0 || sample >= series->samples.count)
        return NULL;
    const char *earlier = label(series->samples.items[sample - 1].run);
    return strcmp(earlier, label(series->samples.items[sample].run)) != 0 ? earlier : NULL;
}

static bool is_deployment(const struct series *series, uint64_t sample)
{
    return label_before(series, sample, run_build) || label_before(series, sample, run_host);
}

/* A new build or host as near as the method can tell is where the shift is. */
static uint64_t snap_to_deployment(const struct series *series, const struct shift *shift)
{
    uint64_t reach = LOCATED_WITHIN * (shift->at - shift->first) / shift->before_count;
    for (uint64_t distance = 0; distance <= reach; distance++) {
        if (is_deployment(series, shift->at + distance))
            return shift->at + distance;
        if (is_deployment(series, shift->at - distance))
            return shift->at - distance;
    }
    return shift->at;
}

void series_find_shifts(const struct series *series, const struct series_scope *scope,
                        scope_shift_taker *take, void *context)
{
    struct search search = {.series = series, .scope = scope};
    ARRAY_FOR_EACH (cost, &scope->costs)
        search.loop = cost->loop ? cost->loop : search.loop;
    search_all_scales(&search);

    ARRAY_FOR_EACH (shift, &search.found) {
        uint64_t at = snap_to_deployment(series, shift);
        const struct sample *sample = &series->samples.items[at];
        const struct past_run *run = sample->run;
        take(context, &(struct scope_shift){run->program, scope->path, run->host, run->build,
                                            label_before(series, at, run_host),
                                            label_before(series, at, run_build), sample->time_ms,
                                            shift->before_ms, shift->after_ms, scope->per_frame});
    }
    array_free(&search.found);
}

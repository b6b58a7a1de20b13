/* Searches every scope at several scales, with short samples merged up to each. That finds shifts
 * in work that comes only now and then, and in samples that roll-up has left of mixed lengths. */
#include "viewer/model/change/shift_search.h"

#include "viewer/base/or_die.h"

#include <math.h>

enum {
    FINEST_SAMPLE_MS = 750, /* a second, less some jitter */
    LOCATED_WITHIN = 5,     /* samples */
    CLOCK_STEP_MS = 50,
    MOST_SEGMENTS = 1024,
};

/* A run, or its part after the wall clock has stepped. */
struct segment {
    uint64_t mark;
    int64_t time_ms;
    char *host, *build;
};

struct searched_scope {
    struct scope_at_scale {
        struct cost merged;
        struct shift_finder finder;
    } * at[SEARCH_SCALES]; /* as in `scales`; all are NULL while it is not searched */
    uint32_t loop;         /* that of its series, as of the latest sample */
    enum cost_unit unit;
    unsigned runs_absent;
    struct reported_shift {
        uint64_t at;
        int scale;
    } latest[2]; /* down, and up */
};

static struct scope_at_scale *copy_at_scale(const struct scope_at_scale *original)
{
    if (!original)
        return NULL;
    struct scope_at_scale *copy = or_die(malloc(sizeof *copy));
    *copy = (struct scope_at_scale){original->merged, shift_finder_copy(&original->finder)};
    return copy;
}

static void add_segment(struct shift_search *search, int64_t time_ms, const char *host,
                        const char *build)
{
    struct segment added = {(uint64_t)llround(search->length_ms), time_ms, or_die(strdup(host)),
                            or_die(strdup(build))};
    struct segment *oldest = search->segments.items;
    if (search->segments.count == MOST_SEGMENTS) {
        free(oldest->host);
        free(oldest->build);
        memmove(oldest, oldest + 1, --search->segments.count * sizeof *oldest);
    }
    *or_die(array_push(&search->segments)) = added;
}

static const char *if_changed(const char *earlier, const char *later)
{
    return strcmp(earlier, later) != 0 ? earlier : NULL;
}

/* Gives a shift its time, host and build. It moves to a new build or host, if there is one within
 * the precision of the method. */
static void locate(const struct shift_search *search, const struct shift *shift,
                   struct scope_shift *out)
{
    double reach_ms = LOCATED_WITHIN * (double)(shift->at - shift->first) / shift->before_count +
                      FINEST_SAMPLE_MS;
    const struct segment *first = search->segments.items, *within = first, *deployment = NULL;
    for (const struct segment *each = first + 1; each < first + search->segments.count; each++) {
        double distance_ms = fabs((double)each->mark - (double)shift->at);
        within = each->mark <= shift->at ? each : within;
        if (distance_ms <= reach_ms &&
            (if_changed(each[-1].host, each->host) || if_changed(each[-1].build, each->build))) {
            deployment = each;
            reach_ms = distance_ms;
        }
    }
    out->time_ms = (int64_t)((uint64_t)within->time_ms + shift->at - within->mark);
    if (deployment) {
        within = deployment;
        out->time_ms = deployment->time_ms;
        out->earlier_host = if_changed(deployment[-1].host, deployment->host);
        out->earlier_build = if_changed(deployment[-1].build, deployment->build);
    }
    out->host = within->host;
    out->build = within->build;
}

/* A long sample takes in spikes that count as outliers among short ones. So where the lengths on
 * the two sides differ, the long samples may be higher without any change. */
static bool is_due_to_lengths(const struct shift *shift)
{
    double before_ms = (double)(shift->at - shift->first) / shift->before_count;
    double after_ms = (double)(shift->last - shift->at) / (shift->after_count - 1);
    return shift->after_ms > shift->before_ms ? after_ms > 1.5 * before_ms
                                              : before_ms > 1.5 * after_ms;
}

/* NULL for a scope that is measured per call. */
static const struct scope_at_scale *loop_at_scale(const struct shift_search *search,
                                                  const struct searched_scope *scope, int scale)
{
    return scope->loop == NO_INDEX ? NULL : search->scopes.items[scope->loop].at[scale];
}

/* Against the recent work of the scope's own loop. */
static bool is_negligible(const struct shift_search *search, const struct searched_scope *scope,
                          int scale, const struct shift *shift)
{
    const struct scope_at_scale *loop = loop_at_scale(search, scope, scale);
    return loop && cost_is_negligible(shift->after_ms - shift->before_ms,
                                      shift_finder_mean_ms(&loop->finder));
}

/* What is left of it must still be large enough for a shift. */
static bool is_due_to_load(const struct shift_search *search, size_t index,
                           const struct shift *shift)
{
    struct allowance allowance = load_log_allows(&search->loads, &search->series, index, shift);
    if (shift->after_ms > shift->before_ms)
        return shift->after_ms <=
               SHIFT_LEAST_RATIO * (shift->before_ms + allowance_most_ms(allowance));
    return SHIFT_LEAST_RATIO * shift->after_ms >= shift->before_ms + allowance_least_ms(allowance);
}

static void consider(struct shift_search *search, size_t index, int scale,
                     const struct shift *shift)
{
    struct searched_scope *scope = &search->scopes.items[index];
    struct reported_shift *latest = &scope->latest[shift->after_ms > shift->before_ms];
    bool found_at_other_scale = latest->at && latest->at >= shift->first && latest->scale != scale;
    if (found_at_other_scale || is_due_to_lengths(shift) ||
        is_negligible(search, scope, scale, shift) || is_due_to_load(search, index, shift))
        return;
    *latest = (struct reported_shift){shift->at, scale};

    struct scope_shift reported = {.program = search->program,
                                   .path = search->series.scopes.items[index].path,
                                   .before_ms = shift->before_ms,
                                   .after_ms = shift->after_ms,
                                   .unit = scope->unit};
    locate(search, shift, &reported);
    search->listener.take(search->listener.context, &reported);
}

static void end_merged_sample(struct shift_search *search, int index)
{
    struct scale *scale = &search->scales[index];
    if (!scale->merged_count)
        return;

    for (size_t i = 0; i < search->scopes.count; i++) {
        struct scope_at_scale *scope = search->scopes.items[i].at[index];
        if (!scope || scope->merged.units == 0)
            continue;
        struct shift shift;
        if (shift_finder_add(&scope->finder, cost_mean_ms(scope->merged), scale->mark, &shift))
            consider(search, i, index, &shift);
        scope->merged = (struct cost){0};
    }
    scale->mark = (uint64_t)llround(search->length_ms);
    scale->merged_count = 0;
}

/* Scales that have merged the same samples so far share one state. When the finest of them ends a
 * sample that is still too short for a coarser one, that one gets a copy. */
static void end_sample_if_long_enough(struct shift_search *search, int index)
{
    if (!search->scales[index].in_use)
        return;
    double merged_ms = search->length_ms - (double)search->scales[index].mark;
    int coarser = index;
    while (coarser < SEARCH_SCALES && merged_ms >= ldexp(FINEST_SAMPLE_MS, 2 * coarser) &&
           (coarser == index || !search->scales[coarser].in_use))
        coarser++;
    if (coarser == index)
        return;
    if (coarser < SEARCH_SCALES && !search->scales[coarser].in_use) {
        search->scales[coarser] = search->scales[index];
        ARRAY_FOR_EACH (scope, &search->scopes)
            scope->at[coarser] = copy_at_scale(scope->at[index]);
    }
    end_merged_sample(search, index);
}

static void scope_stop(struct searched_scope *scope)
{
    for (int scale = 0; scale < SEARCH_SCALES; scale++) {
        if (scope->at[scale])
            shift_finder_free(&scope->at[scale]->finder);
        free(scope->at[scale]);
    }
    *scope = (struct searched_scope){0};
}

static enum cost_unit unit_of(const struct shift_search *search, const struct series *series)
{
    if (series->loop == NO_INDEX)
        return PER_CALL;
    return cost_unit((struct cost){.loop = search->series.scopes.items[series->loop].key});
}

/* A scope that is new to its loop cost nothing in that loop's earlier samples. One that goes from
 * frames to requests or back, or to another loop, has no earlier samples. */
static void scope_start(struct shift_search *search, struct searched_scope *scope,
                        const struct series *series)
{
    bool is_new = scope->unit == PER_CALL;
    scope_stop(scope);
    scope->loop = series->loop;
    scope->unit = unit_of(search, series);
    for (int scale = 0; scale < SEARCH_SCALES; scale++) {
        if (!search->scales[scale].in_use)
            continue;
        struct scope_at_scale *at = scope->at[scale] = or_die(calloc(1, sizeof *at));
        const struct scope_at_scale *loop = loop_at_scale(search, scope, scale);
        if (loop && is_new) {
            at->finder = shift_finder_copy_as_zeros(&loop->finder);
            at->merged.units = loop->merged.units;
        }
    }
}

static void merge_sample(struct shift_search *search)
{
    const struct series *all = search->series.scopes.items;
    or_die(array_resize(&search->scopes, search->series.scopes.count));
    for (size_t i = 0; i < search->scopes.count; i++) {
        struct searched_scope *scope = &search->scopes.items[i];
        if (all[i].idle || all[i].total.units == 0)
            continue;
        bool changed_loops = scope->unit == PER_FRAME && scope->loop != all[i].loop;
        if (!scope->at[0] || scope->unit != unit_of(search, &all[i]) || changed_loops)
            scope_start(search, scope, &all[i]);
        scope->loop = all[i].loop;
        scope->runs_absent = 0;
    }
    for (int scale = 0; scale < SEARCH_SCALES; scale++) {
        if (!search->scales[scale].in_use)
            continue;
        search->scales[scale].merged_count++;
        for (size_t i = 0; i < search->scopes.count; i++)
            if (search->scopes.items[i].at[scale] && !all[i].idle &&
                cost_unit(all[i].sample) == search->scopes.items[i].unit)
                cost_add(&search->scopes.items[i].at[scale]->merged, all[i].sample);
    }
}

void shift_search_start_run(struct shift_search *search, const struct past_run *run)
{
    if (!search->program) {
        search->program = or_die(strdup(run->program));
        search->scales[0].in_use = true;
    }
    for (int scale = 0; scale < SEARCH_SCALES; scale++)
        end_merged_sample(search, scale);
    /* A scope that so many runs lacked has only zeros in its windows, so it can be freed. */
    ARRAY_FOR_EACH (scope, &search->scopes)
        if (++scope->runs_absent > SHIFT_WINDOW)
            scope_stop(scope);
    add_segment(search, run->started_ms, run->host, run->build);
}

void shift_search_add(struct shift_search *search, const struct sample *sample)
{
    struct segment *segment = &search->segments.items[search->segments.count - 1];
    double into_segment_ms = search->length_ms - (double)segment->mark;
    if (into_segment_ms < 1)
        segment->time_ms = sample->time_ms;
    else if (fabs((double)sample->time_ms - (double)segment->time_ms - into_segment_ms) >
             CLOCK_STEP_MS)
        add_segment(search, sample->time_ms, segment->host, segment->build);

    merge_sample(search);
    search->sample_count++;
    uint64_t from = (uint64_t)llround(search->length_ms);
    search->length_ms += fmax(sample->to_ms - sample->from_ms, 0);
    load_log_add(&search->loads, &search->series, from, (uint64_t)llround(search->length_ms));
    for (int scale = 0; scale < SEARCH_SCALES; scale++)
        end_sample_if_long_enough(search, scale);
}

void shift_search_end(struct shift_search *search)
{
    for (int scale = 0; scale < SEARCH_SCALES; scale++) {
        end_merged_sample(search, scale);
        for (size_t i = 0; i < search->scopes.count; i++) {
            struct scope_at_scale *scope = search->scopes.items[i].at[scale];
            struct shift shift;
            if (scope && shift_finder_end(&scope->finder, &shift))
                consider(search, i, scale, &shift);
        }
    }
    ARRAY_FOR_EACH (scope, &search->scopes)
        scope_stop(scope);
    ARRAY_FOR_EACH (segment, &search->segments) {
        free(segment->host);
        free(segment->build);
    }
    array_free(&search->scopes);
    array_free(&search->segments);
    load_log_free(&search->loads);
    series_table_free(&search->series);
    free(search->program);
}

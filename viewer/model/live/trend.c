/* How one process's paths, gauges and frames went, window by window. */
#include "viewer/model/live/trend.h"

#include "viewer/base/or_die.h"
#include "viewer/model/live/worst_frame.h"

#include <math.h>

enum {
    MAX_SERIES = 1 << 16, /* twice what the library's limit on paths can ask for */
    GAUGE_SEED = COLUMN_END,
};

static enum column_id column_of(const struct row *row)
{
    return row->loop == NO_INDEX ? COLUMN_TOTAL : COLUMN_FRAME;
}

static uint64_t series_of_path(const struct summary *summary, const struct row *row, uint32_t path)
{
    uint64_t series = column_of(row);
    for (; path != NO_INDEX; path = summary->paths.items[path].parent)
        series = hash_text(series, summary->paths.items[path].name);
    return series;
}

uint64_t trend_of_gauge(const struct summary_gauge *gauge)
{
    return hash_text(GAUGE_SEED, gauge->name);
}

/* The point has room for every series that is known, and for all that its summary may add. */
static void point_set(struct trend *trend, float *point, uint64_t series, double value)
{
    const uint64_t *known = map_find(&trend->indexes, series);
    size_t index = known ? *known : trend->indexes.count;
    if (index >= MAX_SERIES)
        return;
    if (!known)
        or_die(map_put(&trend->indexes, series, index));
    point[index] = (float)value;
}

void trend_add(struct trend *trend, const struct figures *figures)
{
    const struct summary *summary = figures->summary;
    if (summary->window_ns > summary->uptime_ns ||
        thinned_list_count_until(&trend->points, summary->uptime_ns) < trend->points.entries.count)
        return;

    size_t room = trend->indexes.count + 1 + figures->rows.count + summary->gauges.count;
    float *point = or_die(malloc(room * sizeof *point));
    for (size_t i = 0; i < room; i++)
        point[i] = NAN;
    point_set(trend, point, TREND_WORST_FRAME,
              worst_frame(summary, headline_loop(summary), SPAN_RECENT).ms);
    /* A long window fills several steps of a trend, and each gets its part of a total. */
    double periods = fmax((double)summary->window_ns / 1e6 / SUMMARY_PERIOD_MS, 1);
    ARRAY_FOR_EACH (row, &figures->rows) {
        const struct row_figures *recent = &row->in[SPAN_RECENT];
        point_set(trend, point, series_of_path(summary, row, row->path),
                  column_of(row) == COLUMN_FRAME ? recent->frame_ms : recent->total_ms / periods);
    }
    ARRAY_FOR_EACH (gauge, &summary->gauges)
        point_set(trend, point, trend_of_gauge(gauge), gauge->value);

    size_t size = trend->indexes.count * sizeof *point;
    thinned_list_add(&trend->points,
                     (struct thinned_entry){.from_ns = summary->uptime_ns - summary->window_ns,
                                            .to_ns = summary->uptime_ns,
                                            .data = or_die(realloc(point, size)),
                                            .size = size});
}

void trend_read(const struct trend *trend, uint64_t series, uint64_t end_ns, uint64_t step_ns,
                double *values, size_t count)
{
    for (size_t i = 0; i < count; i++)
        values[i] = NAN;
    const uint64_t *index = map_find(&trend->indexes, series);
    if (!index)
        return;

    size_t until = thinned_list_count_until(&trend->points, end_ns);
    if (until < trend->points.entries.count && trend->points.entries.items[until].from_ns < end_ns)
        until++;
    while (until--) {
        const struct thinned_entry *point = &trend->points.entries.items[until];
        /* In steps before the end, rounded, since windows keep only roughly to their period. */
        double nearest = round(fmax(0, (double)end_ns - (double)point->to_ns) / (double)step_ns);
        double farthest = round((double)(end_ns - point->from_ns) / (double)step_ns);
        if (nearest >= (double)count || *index >= point->size / sizeof(float))
            break;
        size_t stop = (size_t)fmin(fmax(farthest, nearest + 1), (double)count);
        for (size_t back = (size_t)nearest; back < stop; back++) {
            double *value = &values[count - 1 - back];
            *value = fmax(*value, ((const float *)point->data)[*index]);
        }
    }
}

static bool has_several_loops(const struct summary *summary)
{
    size_t count = 0;
    ARRAY_FOR_EACH (thread, &summary->threads)
        count += thread->marks_frames;
    return count > 1;
}

void trend_read_row(const struct trend *trend, const struct figures *figures, const struct row *row,
                    uint64_t end_ns, uint64_t step_ns, double *values, size_t count)
{
    const struct summary *summary = figures->summary;
    trend_read(trend, series_of_path(summary, row, row->path), end_ns, step_ns, values, count);
    if (row->path_count == 1 && !row_is_estimate(row))
        return;
    /* A function has no trend. Paths may be measured in different frames, which do not add up. */
    if (row_is_estimate(row) || has_several_loops(summary)) {
        for (size_t i = 0; i < count; i++)
            values[i] = NAN;
        return;
    }
    struct map added = {0};
    double *more = or_die(calloc(count + 1, sizeof *more));
    for (uint32_t at = row->first_context; at != NO_INDEX; at = figures->next_context.items[at]) {
        uint32_t path = summary->contexts.items[at].path;
        if (path == row->path || map_find(&added, path))
            continue;
        or_die(map_put(&added, path, 0));
        trend_read(trend, series_of_path(summary, row, path), end_ns, step_ns, more, count);
        for (size_t i = 0; i < count; i++)
            values[i] = isnan(values[i]) ? more[i] : values[i] + fmax(more[i], 0);
    }
    free(more);
    map_free(&added);
}

void trend_merge_points(struct thinned_entry *later, const struct thinned_entry *earlier)
{
    /* Series are only ever added, so the later point has them all. */
    float *values = later->data;
    const float *older = earlier->data;
    for (size_t i = 0; i < earlier->size / sizeof *older; i++)
        values[i] = fmaxf(values[i], older[i]);
}

void trend_free(struct trend *trend)
{
    map_free(&trend->indexes);
    thinned_list_free(&trend->points);
}

/* A summary's whole-run figures as a flat list of loops and scopes. */
#include "viewer/model/reading.h"

#include "protocol/containers/map.h"
#include "viewer/base/or_die.h"

#include <math.h>

static struct row_figures figures_of_loop(const struct summary *summary, uint32_t thread)
{
    struct row_figures figures = absent_figures;
    struct loop_figures loop = loop_figures(summary, thread, SPAN_RUN);
    figures.count = loop.frames;
    figures.total_ms = figures.framed_work_ms = loop.work_ms * loop.frames;
    figures.avg_ms = figures.frame_ms = loop.work_ms;
    figures.min_ms = (double)summary->threads.items[thread].frames[SPAN_RUN].work.min_ns / 1e6;
    figures.p50_ms = loop.p50_ms;
    figures.p99_ms = loop.p99_ms;
    figures.max_ms = loop.worst_ms;
    return figures;
}

void reading_take(struct reading *reading, const struct summary *summary)
{
    or_die(figures_compute(&reading->figures, summary, FIGURES_DEFAULT));
    reading->scopes.count = 0;
    for (uint32_t thread = 0; thread < summary->threads.count; thread++) {
        struct cost cost = cost_of_loop(summary, thread, SPAN_RUN);
        if (cost.loop)
            *or_die(array_push(&reading->scopes)) = (struct scope_reading){
                .id = hash_text(0, reading_loop_path(reading, thread)),
                .loop = thread,
                .figures = figures_of_loop(summary, thread),
                .cost = cost,
            };
    }
    ARRAY_FOR_EACH (row, &reading->figures.rows) {
        struct cost cost = cost_of_row(&reading->figures, row, SPAN_RUN);
        *or_die(array_push(&reading->scopes)) = (struct scope_reading){
            row->id, row, cost.loop ? row->loop : NO_INDEX, row->idle, row->in[SPAN_RUN], cost};
    }
}

void reading_free(struct reading *reading)
{
    figures_free(&reading->figures);
    array_free(&reading->scopes);
    text_free(&reading->path);
}

const char *reading_loop_path(struct reading *reading, uint32_t thread)
{
    const struct summary *summary = reading->figures.summary;
    if (thread == headline_loop(summary))
        return FRAME_PATH;
    text_truncate(&reading->path, 0);
    text_addf(&reading->path, FRAME_PATH " %s", summary->threads.items[thread].name);
    or_die(!reading->path.failed);
    return text_string(&reading->path);
}

const char *reading_path(struct reading *reading, const struct scope_reading *scope)
{
    if (!scope->row)
        return reading_loop_path(reading, scope->loop);
    text_truncate(&reading->path, 0);
    summary_path_write(reading->figures.summary, scope->row->path, &reading->path);
    or_die(!reading->path.failed);
    return text_string(&reading->path);
}

void reading_histogram(const struct reading *reading, const struct scope_reading *scope,
                       struct histogram *histogram)
{
    histogram_clear(histogram);
    if (scope->row) {
        if (!figures_histogram(&reading->figures, scope->row, SPAN_RUN, histogram))
            histogram_clear(histogram);
        return;
    }
    const struct summary_thread *loop = &reading->figures.summary->threads.items[scope->loop];
    if (loop->frames[SPAN_RUN].work.histogram)
        histogram_add_packed(histogram, loop->frames[SPAN_RUN].work.histogram);
}

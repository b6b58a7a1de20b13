/* A summary's whole-run figures as a flat list of loops and scopes. */
#include "viewer/model/scope_list.h"

#include "protocol/containers/map.h"
#include "viewer/base/or_die.h"
#include "viewer/model/names.h"

#include <math.h>

static struct row_figures figures_of_loop(const struct summary *summary, uint32_t thread)
{
    struct row_figures figures = absent_figures;
    struct loop_figures loop = loop_figures(summary, thread, SPAN_RUN);
    figures.count = loop.frames;
    figures.total_ms = figures.calls_ms = figures.framed_work_ms = loop.work_ms * loop.frames;
    figures.avg_ms = figures.frame_ms = loop.work_ms;
    figures.min_ms = (double)summary->threads.items[thread].frames[SPAN_RUN].work.min_ns / 1e6;
    figures.rough_extremes = summary->skipped_ns;
    figures.p50_ms = loop.p50_ms;
    figures.p99_ms = loop.p99_ms;
    figures.max_ms = loop.worst_ms;
    return figures;
}

static const char *loop_path(struct scope_list *list, uint32_t thread)
{
    if (loop_is_requests(list->figures.summary, thread))
        return REQUEST_PATH;
    return thread == list->measures.leading ? FRAME_PATH : scope_list_named_loop_path(list, thread);
}

void scope_list_fill(struct scope_list *list, const struct summary *summary)
{
    or_die(figures_compute(&list->figures, summary, FIGURES_DEFAULT));
    measures_prepare(&list->measures, &list->figures);
    or_die(array_resize(&list->of_thread, summary->threads.count) &&
           array_resize(&list->of_path, summary->paths.count));
    list->scopes.count = 0;
    for (uint32_t thread = 0; thread < summary->threads.count; thread++) {
        if (!cost_of_loop(summary, thread).loop)
            continue;
        list->of_thread.items[thread] = (uint32_t)list->scopes.count;
        *or_die(array_push(&list->scopes)) = (struct listed_scope){
            .id = hash_text(0, loop_path(list, thread)),
            .thread = thread,
            .figures = figures_of_loop(summary, thread),
            .measure = measure_of_loop(&list->measures, thread),
        };
    }
    ARRAY_FOR_EACH (row, &list->figures.rows) {
        list->of_path.items[row->path] = (uint32_t)list->scopes.count;
        *or_die(array_push(&list->scopes)) =
            (struct listed_scope){row->id,           row,
                                  NO_INDEX,          row->idle,
                                  row->in[SPAN_RUN], measure_of_row(&list->measures, row)};
    }
}

void scope_list_free(struct scope_list *list)
{
    figures_free(&list->figures);
    measures_free(&list->measures);
    array_free(&list->scopes);
    array_free(&list->of_thread);
    array_free(&list->of_path);
    text_free(&list->path);
}

const struct listed_scope *scope_list_unit(const struct scope_list *list,
                                           const struct listed_scope *scope)
{
    const struct measure *measure = &scope->measure;
    if (!measure->cost.loop)
        return NULL;
    return &list->scopes.items[measure->kind == NO_INDEX ? list->of_thread.items[measure->thread]
                                                         : list->of_path.items[measure->kind]];
}

/* Of a row, or of its part in a loop. Start with NO_INDEX. */
static bool next_context(const struct scope_list *list, const struct listed_scope *scope,
                         uint32_t *context)
{
    const struct figures *figures = &list->figures;
    do
        *context = *context == NO_INDEX ? scope->row->first_context
                                        : figures->next_context.items[*context];
    while (*context != NO_INDEX && scope->thread != NO_INDEX &&
           figures->summary->contexts.items[*context].thread != scope->thread);
    return *context != NO_INDEX;
}

struct listed_scope scope_list_part(const struct scope_list *list, const struct listed_scope *scope,
                                    struct measure measure)
{
    struct listed_scope part = *scope;
    struct row_cost cost = figures_row_cost(&list->figures, scope->row, measure.thread, SPAN_RUN);
    part.thread = measure.thread;
    part.measure = measure;
    part.figures.self_ms = cost.self_ms;
    part.figures.framed_work_ms = cost.work_ms;
    part.figures.min_ms = NAN;
    for (uint32_t i = NO_INDEX; next_context(list, &part, &i);) {
        const struct durations *calls =
            &list->figures.summary->contexts.items[i].in[SPAN_RUN].calls;
        if (calls->count)
            part.figures.min_ms = fmin(part.figures.min_ms, (double)calls->min_ns / 1e6);
    }
    return part;
}

const char *scope_list_named_loop_path(struct scope_list *list, uint32_t thread)
{
    const struct summary *summary = list->figures.summary;
    text_truncate(&list->path, 0);
    text_addf(&list->path, FRAME_PATH " %s", summary->threads.items[thread].name);
    or_die(!list->path.failed);
    return text_string(&list->path);
}

const char *scope_list_path(struct scope_list *list, const struct listed_scope *scope)
{
    if (!scope->row)
        return loop_path(list, scope->thread);
    return path_string(list->figures.summary, scope->row->path, &list->path);
}

void scope_list_histogram(const struct scope_list *list, const struct listed_scope *scope,
                          struct histogram *histogram)
{
    histogram_clear(histogram);
    if (scope->row) {
        bool whole = true;
        for (uint32_t i = NO_INDEX; next_context(list, scope, &i);) {
            const struct durations *calls =
                &list->figures.summary->contexts.items[i].in[SPAN_RUN].calls;
            whole &= calls->histogram || !calls->count;
            histogram_add_packed(histogram, calls->histogram ? calls->histogram : "");
        }
        if (!whole)
            histogram_clear(histogram);
        return;
    }
    const struct summary_thread *loop = &list->figures.summary->threads.items[scope->thread];
    if (loop->frames[SPAN_RUN].work.histogram)
        histogram_add_packed(histogram, loop->frames[SPAN_RUN].work.histogram);
}

/* One row taken apart: by who calls it, and by the process that it runs in. */
#include "viewer/model/live/breakdown.h"

#include "protocol/containers/keyed.h"
#include "viewer/base/or_die.h"

#include <math.h>

static int compare_callers(const void *left, const void *right)
{
    const struct caller *a = left, *b = right;
    if (a->calls != b->calls)
        return a->calls < b->calls ? 1 : -1;
    return (a->path > b->path) - (a->path < b->path);
}

static void find_callers(struct breakdown *breakdown, const struct figures *figures,
                         const struct row *row)
{
    const struct summary_context *contexts = figures->summary->contexts.items;
    struct map indexes = {0};
    for (uint32_t i = row->first_context; i != NO_INDEX; i = figures->next_context.items[i]) {
        const struct summary_context *context = &contexts[i];
        uint32_t path = context->caller == NO_INDEX ? NO_INDEX : contexts[context->caller].path;
        struct caller *caller =
            or_die(keyed_item(&breakdown->callers, &indexes, hash_number(context->thread, path)));
        *caller = (struct caller){path, context->thread,
                                  caller->calls + context->in[SPAN_RUN].calls.count};
    }
    map_free(&indexes);
    array_sort(&breakdown->callers, compare_callers);
}

static double cost_ms_of(const struct process_cost *cost)
{
    const struct row_figures *figures = &cost->figures;
    return isnan(figures->frame_ms) ? fmax(figures->avg_ms, 0) : figures->frame_ms;
}

static int compare_costs(const void *left, const void *right)
{
    const struct process_cost *a = left, *b = right;
    if (cost_ms_of(a) != cost_ms_of(b))
        return cost_ms_of(a) < cost_ms_of(b) ? 1 : -1;
    return (a->process.id > b->process.id) - (a->process.id < b->process.id);
}

static void find_processes(struct breakdown *breakdown, const struct view_state *view,
                           uint64_t row_id)
{
    struct figures figures = {0};
    ARRAY_FOR_EACH (process, &view->processes) {
        struct figures_request request;
        if (!view_state_has_same_name(view, process) ||
            !view_state_request(view, process->summary, &request))
            continue;
        or_die(figures_compute(&figures, process->summary, request));
        const struct row *row = row_find(&figures, row_id);
        if (row)
            *or_die(array_push(&breakdown->processes)) =
                (struct process_cost){*process, row->in[view->span]};
    }
    figures_free(&figures);
    array_sort(&breakdown->processes, compare_costs);
}

void breakdown_compute(struct breakdown *breakdown, const struct view_state *view,
                       const struct row *row)
{
    breakdown->callers.count = breakdown->processes.count = 0;
    find_callers(breakdown, view->figures, row);
    if (view->same_name_count > 1)
        find_processes(breakdown, view, row->id);
}

void breakdown_free(struct breakdown *breakdown)
{
    array_free(&breakdown->callers);
    array_free(&breakdown->processes);
}

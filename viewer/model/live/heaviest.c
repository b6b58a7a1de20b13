/* What to optimise: the function or scope with the most self time in a loop's work. */
#include "viewer/model/live/heaviest.h"

#include "protocol/kinds.h"
#include "viewer/model/live/row_search.h"

#include <math.h>

static const double former_advantage = 1.1;

static bool is_work_of(const struct row *row, enum span span, uint32_t loop)
{
    double share = row->in[span].work_percent_best;
    /* While no frame ends, as in a stall, no row has a share. */
    bool counts = share > 0 || (isnan(share) && loop != NO_INDEX && row->path != NO_INDEX);
    return counts && !row->idle && (row->loop == NO_INDEX || row->loop == loop);
}

/* Without the time outside frames, such as loading. */
static double self_ms_of(const struct figures *figures, const struct row *row, enum span span)
{
    const struct row_figures *in = &row->in[span];
    return isnan(in->frame_self_ms)
               ? in->self_ms
               : in->frame_self_ms *
                     (double)figures->summary->threads.items[row->loop].frames[span].work.count;
}

/* The time of the IN_STEP_NAME rows down to so many levels below a row. No function is known
 * for that time. */
static double in_step_ms(const struct figures *figures, const struct row *row, enum span span,
                         int levels)
{
    const struct row *rows = figures->rows.items;
    double ms = 0;
    for (uint32_t i = row->first_child; levels && i != NO_INDEX && row_is_estimate(&rows[i]);
         i = rows[i].next_sibling)
        ms += strcmp(rows[i].name, IN_STEP_NAME) == 0
                  ? self_ms_of(figures, &rows[i], span)
                  : in_step_ms(figures, &rows[i], span, levels - 1);
    return ms;
}

/* False if all its samples fell outside the frames, or a quarter of its time has no function. */
static bool is_divided_into_functions(const struct figures *figures, const struct row *scope,
                                      enum span span)
{
    const struct row *rows = figures->rows.items;
    for (uint32_t i = scope->first_child; i != NO_INDEX && row_is_estimate(&rows[i]);
         i = rows[i].next_sibling)
        if (rows[i].in[span].frame_ms != 0)
            return !(in_step_ms(figures, scope, span, 2) > self_ms_of(figures, scope, span) / 4);
    return false;
}

static struct heaviest_rows find_in_span(const struct figures *figures, enum span span,
                                         uint32_t loop, uint64_t former_id)
{
    struct heaviest_rows heaviest = {.span = span};
    double most_ms = 0;
    ARRAY_FOR_EACH (row, &figures->rows) {
        double ms = self_ms_of(figures, row, span) *
                    (row->id == former_id && span == SPAN_RECENT ? former_advantage : 1);
        if (!(ms > most_ms) || !is_work_of(row, span, loop) ||
            (!row_is_estimate(row) && is_divided_into_functions(figures, row, span)))
            continue;
        if (!row_is_wait(figures, row)) {
            heaviest.work = row;
            most_ms = ms;
        } else if (!heaviest.wait || ms > self_ms_of(figures, heaviest.wait, span)) {
            heaviest.wait = row;
        }
    }
    if (heaviest.wait && self_ms_of(figures, heaviest.wait, span) <= most_ms)
        heaviest.wait = NULL;
    return heaviest;
}

/* The figures go by a window's own samples, however few, wherever a scope's time is unusual. That
 * is their best estimate, but the heaviest function would then change with every sample. */
static bool is_well_sampled(const struct figures *figures, const struct row *function)
{
    const struct row *scope = row_scope(figures, function);
    const struct row_figures *recent = &scope->in[SPAN_RECENT];
    return (scope->kind == ROW_THREAD ? recent->total_ms : recent->self_ms) >= WELL_SAMPLED_MS;
}

struct heaviest_rows heaviest_rows(const struct figures *figures, enum span span, uint32_t loop,
                                   uint64_t former_id)
{
    struct heaviest_rows rows = find_in_span(figures, span, loop, former_id);
    bool unsure = span == SPAN_RECENT && rows.work && row_is_estimate(rows.work) &&
                  !is_well_sampled(figures, rows.work);
    return unsure ? find_in_span(figures, SPAN_RUN, loop, former_id) : rows;
}

struct heaviest_suspension heaviest_suspension(const struct summary *summary, enum span span,
                                               uint32_t loop)
{
    struct heaviest_suspension none = {NO_INDEX, 0};
    if (!loop_is_requests(summary, loop))
        return none;
    struct request_kinds kinds = {0};
    request_kinds_find(&kinds, summary);
    uint32_t most = request_kinds_most_suspended(&kinds, span);
    double ns = most == NO_INDEX ? 0 : request_kinds_suspended_ns(&kinds, most, span);
    request_kinds_free(&kinds);
    const struct durations *work = &summary->threads.items[loop].frames[span].work;
    if (!work->count || ns <= work->sum_ns)
        return none;
    return (struct heaviest_suspension){summary->contexts.items[most].path,
                                        ns / 1e6 / (double)work->count};
}

struct heaviest_path heaviest_path(const struct figures *figures, enum span span)
{
    uint32_t loop = headline_loop(figures->summary);
    struct heaviest_suspension suspended = heaviest_suspension(figures->summary, span, loop);
    if (suspended.path != NO_INDEX) {
        double latency_ms = loop_figures(figures->summary, loop, span).frame_ms;
        return (struct heaviest_path){suspended.path, fmin(100 * suspended.ms / latency_ms, 100)};
    }
    struct heaviest_rows rows = find_in_span(figures, span, loop, 0);
    const struct row *row = rows.work ? rows.work : rows.wait;
    if (!row)
        return (struct heaviest_path){NO_INDEX, 0};
    const struct row_figures *own = &row->in[span];
    double percent = own->work_percent_best * own->self_ms / own->total_ms;
    return (struct heaviest_path){row->path, isnan(percent) ? own->self_root_percent : percent};
}

/* The definitions of the figures. docs/figures.md says the same in words. */
#include "protocol/figures.h"

#include "protocol/rows.h"

const struct row_figures absent_figures = {
#define COLUMN(id, member, ...) .member = NAN,
#include "protocol/column_list.h"
#undef COLUMN
};

/* A histogram is accurate to 6%, so its values are clamped to the exact minimum, mean and maximum.
 * `run` has the extremes for both spans. */
static void set_durations(struct row_figures *out, const struct durations *durations,
                          const struct durations *run, enum span span,
                          const struct histogram *histogram)
{
    if (!durations->count)
        return;
    double avg = durations->sum_ns / (double)durations->count;
    double min = (double)run->min_ns, max = (double)run->max_ns;
    double quantiles[] = {0, 0.50, 0.95, 0.99, 1};
    histogram_quantiles_ns(histogram, quantiles, COUNT_OF(quantiles));
    if (durations->count == 1) {
        min = max = avg;
    } else if (span == SPAN_RECENT) {
        min = clamp(quantiles[0], fmin(min, avg), avg);
        max = clamp(quantiles[4], avg, fmax(max, avg));
        out->rough_extremes = true;
    }
    out->calls_ms = durations->sum_ns / NS_PER_MS;
    out->avg_ms = avg / NS_PER_MS;
    out->min_ms = min / NS_PER_MS;
    out->max_ms = max / NS_PER_MS;
    out->p50_ms = clamp(quantiles[1], min, max) / NS_PER_MS;
    out->p95_ms = clamp(quantiles[2], min, max) / NS_PER_MS;
    out->p99_ms = clamp(quantiles[3], min, max) / NS_PER_MS;
}

bool figures_histogram(const struct figures *figures, const struct row *row, enum span span,
                       struct histogram *histogram)
{
    bool whole = true;
    for (uint32_t i = row->first_context; i != NO_INDEX; i = figures->next_context.items[i]) {
        const struct durations *calls = &figures->summary->contexts.items[i].in[span].calls;
        if (calls->histogram)
            histogram_add_packed(histogram, calls->histogram);
        else if (calls->count)
            whole = false;
    }
    return whole;
}

static struct context_counters own_counters(const struct figures *figures, const struct row *row,
                                            enum span span)
{
    struct context_counters own = {0};
    for (uint32_t i = row->first_context; i != NO_INDEX; i = figures->next_context.items[i])
        context_counters_add(&own, &figures->summary->contexts.items[i].in[span]);
    return own;
}

static void set_times(const struct figures *figures, struct row *row, enum span span,
                      const struct context_counters *own)
{
    struct row_figures *out = &row->in[span];
    double root_ms = figures->root_ms[span];
    double parent_ms =
        row->parent == NO_INDEX ? root_ms : figures->rows.items[row->parent].in[span].total_ms;
    bool called = row->first_context != NO_INDEX && !row_is_unscoped(figures, row);

    out->count = called ? (double)own->calls.count : NAN;
    out->calls_per_second =
        1e9 * ratio(out->count, (double)summary_span_ns(figures->summary, span));
    out->total_ms = row_time(figures, row, span).all_ns[BASIS_ALL] / NS_PER_MS;
    out->suspended_ms =
        own->suspended_ns > 0 ? ratio(own->suspended_ns, out->count) / NS_PER_MS : NAN;
    out->self_ms = row_is_estimate(row) ? out->self_ms : own->self_ns / NS_PER_MS;
    if (row->path == NO_INDEX) { /* the root has none of its time */
        root_ms = NAN;
        parent_ms = row->kind == ROW_THREAD ? NAN : parent_ms;
    }
    out->share_percent = clamp(100 * ratio(out->total_ms, parent_ms), 0, 100);
    out->root_percent = clamp(100 * ratio(out->total_ms, root_ms), 0, 100);
    out->self_root_percent = clamp(100 * ratio(out->self_ms, root_ms), 0, 100);
}

/* Those of a part of a run come from histograms. */
static void blur_extremes(struct row_figures *out, const struct histogram *histogram)
{
    out->rough_extremes = out->count > 1;
    if (out->rough_extremes && !histogram->total)
        out->min_ms = out->max_ms = NAN;
}

static void set_figures(struct figures *figures, const struct row_scratch *scratch)
{
    struct histogram histogram = {0};
    for (int span = 0; span < SPAN_COUNT; span++)
        figures->root_ms[span] = scratch->root[span].all_ns[BASIS_ALL] / NS_PER_MS;
    ARRAY_FOR_EACH (row, &figures->rows) {
        struct context_counters own[SPAN_COUNT];
        for (enum span span = SPAN_RUN; span < SPAN_COUNT; span++) {
            own[span] = own_counters(figures, row, span);
            if (!row_is_estimate(row))
                row->in[span] = absent_figures;
            set_times(figures, row, span, &own[span]);
            histogram_clear(&histogram);
            if (!figures_histogram(figures, row, span, &histogram))
                histogram_clear(&histogram);
            set_durations(&row->in[span], &own[span].calls, &own[SPAN_RUN].calls, span, &histogram);
            if (figures->summary->skipped_ns)
                blur_extremes(&row->in[span], &histogram);
        }
    }
    rows_set_gains(figures, scratch);
}

bool figures_compute(struct figures *figures, const struct summary *summary,
                     struct figures_request request)
{
    figures->summary = summary;
    figures->request = request;
    struct row_scratch scratch = {0};
    bool fits = rows_make(figures, &scratch) && rows_add_up(figures, &scratch);
    if (fits && request.functions && summary->samples.count)
        fits = rows_add_functions(figures, &scratch);
    if (fits)
        set_figures(figures, &scratch);
    array_free(&scratch.nodes);
    array_free(&scratch.uses);
    return fits;
}

void figures_free(struct figures *figures)
{
    array_free(&figures->rows);
    array_free(&figures->parts);
    array_free(&figures->row_of_context);
    array_free(&figures->next_context);
}

void figures_row_path_write(const struct figures *figures, const struct row *row, struct text *out)
{
    uint32_t functions[SUMMARY_MAX_DEPTH];
    size_t count = 0;
    for (; row->kind == ROW_FUNCTION; row = &figures->rows.items[row->parent])
        if (count < COUNT_OF(functions))
            functions[count++] = (uint32_t)(row - figures->rows.items);
    if (row->kind == ROW_THREAD)
        text_addf(out, "%s%s", row->name, row_remark(row));
    else if (row->path_count > 1)
        text_addf(out, "*/%s", row->name);
    else
        summary_path_write(figures->summary, row->path, out);
    while (count--)
        text_addf(out, " > %s", figures->rows.items[functions[count]].name);
}

void figures_row_threads_write(const struct figures *figures, const struct row *row, enum span span,
                               struct text *out)
{
    struct row_thread threads[2];
    size_t count = figures_row_threads(figures, row, span, threads, COUNT_OF(threads));
    for (size_t i = 0; i < count && i < COUNT_OF(threads); i++) {
        text_add(out, i ? ", " : "");
        text_add_printable(out, figures->summary->threads.items[threads[i].thread].name);
    }
    if (count > COUNT_OF(threads))
        text_addf(out, " +%zu", count - COUNT_OF(threads));
}

/* The histogram has a window's worst frame to 6%. If it was a slow one, it is known exactly. */
static double exact_worst_ms(const struct summary *summary, uint32_t thread, bool by_length,
                             double rough_ms)
{
    double exact_ms = 0;
    ARRAY_FOR_EACH (frame, &summary->slow_frames)
        if (slow_frame_is_in(summary, frame, thread, SPAN_RECENT))
            exact_ms =
                fmax(exact_ms, (double)(by_length ? frame->length_ns : frame->work_ns) / NS_PER_MS);
    return fabs(exact_ms - rough_ms) <= HISTOGRAM_ERROR * rough_ms ? exact_ms : rough_ms;
}

/* Frames are kept for their work, so where some idle, a longer one than those may not have been.
 * Nor is a request that is usual for its path; but where several are kept, the rest are their like.
 */
static bool has_kept_the_longest(const struct summary *summary, uint32_t thread,
                                 const struct histogram *lengths)
{
    const struct frame_counters *frames = &summary->threads.items[thread].frames[SPAN_RECENT];
    bool idles = frames->length_ns > frames->work.sum_ns;
    if (!lengths->total || (!idles && !loop_is_requests(summary, thread)))
        return true;
    uint64_t kept = 0;
    ARRAY_FOR_EACH (frame, &summary->slow_frames)
        kept += slow_frame_is_in(summary, frame, thread, SPAN_RECENT) &&
                histogram_bucket(frame->length_ns) >= lengths->end - 1;
    return kept >= lengths->counts[lengths->end - 1] || (!idles && kept > 1);
}

static const struct summary_thread *thread_or_none(const struct summary *summary, uint32_t thread)
{
    static const struct summary_thread no_thread;
    return thread == NO_INDEX ? &no_thread : &summary->threads.items[thread];
}

static void set_lengths(struct loop_figures *out, const struct summary *summary, uint32_t thread,
                        enum span span)
{
    const struct summary_thread *loop = thread_or_none(summary, thread);
    const struct frame_counters *frames = &loop->frames[span];
    struct histogram histogram = {0};
    if (frames->length_histogram)
        histogram_add_packed(&histogram, frames->length_histogram);
    double quantiles[] = {0.50, 0.99, 0.999, 1};
    histogram_quantiles_ns(&histogram, quantiles, COUNT_OF(quantiles));
    double max_ms = frames->max_length_ns ? (double)frames->max_length_ns : quantiles[3];
    max_ms = clamp(max_ms, 0, (double)loop->frames[SPAN_RUN].max_length_ns) / NS_PER_MS;
    if (span == SPAN_RECENT && !frames->max_length_ns && thread != NO_INDEX) {
        double kept_ms = exact_worst_ms(summary, thread, true, max_ms);
        max_ms =
            has_kept_the_longest(summary, thread, &histogram) ? kept_ms : fmax(kept_ms, max_ms);
    }
    out->frame_max_ms = max_ms = clamp(max_ms, out->frame_ms, INFINITY);
    out->frame_p50_ms = clamp(quantiles[0] / NS_PER_MS, 0, max_ms);
    out->frame_p99_ms = out->frames < 100 ? max_ms : clamp(quantiles[1] / NS_PER_MS, 0, max_ms);
    out->frame_p999_ms = out->frames < 1000 ? max_ms : clamp(quantiles[2] / NS_PER_MS, 0, max_ms);
}

struct loop_figures loop_figures(const struct summary *summary, uint32_t thread, enum span span)
{
    const struct summary_thread *loop = thread_or_none(summary, thread);
    const struct frame_counters *frames = &loop->frames[span];
    struct histogram histogram = {0};
    if (frames->work.histogram)
        histogram_add_packed(&histogram, frames->work.histogram);
    struct row_figures work = absent_figures;
    set_durations(&work, &frames->work, &loop->frames[SPAN_RUN].work, span, &histogram);

    if (span == SPAN_RECENT) {
        work.max_ms = exact_worst_ms(summary, thread, false, work.max_ms);
        work.p99_ms = frames->work.count < 100 ? work.max_ms : clamp(work.p99_ms, 0, work.max_ms);
        work.p50_ms = clamp(work.p50_ms, 0, work.max_ms);
    }

    double count = (double)frames->work.count;
    double length_ns = frames->length_ns, work_ns = frames->work.sum_ns;
    struct loop_figures figures = {
        .frames = count,
        .fps = 1e9 * ratio(count, length_ns),
        .per_second = 1e9 * ratio(count, frames->active_ns > 0 ? frames->active_ns : length_ns),
        .uncapped_fps = 1e9 * ratio(count, work_ns),
        .frame_ms = ratio(length_ns, count) / NS_PER_MS,
        .work_ms = work.avg_ms,
        .p50_ms = work.p50_ms,
        .p99_ms = work.p99_ms,
        .worst_ms = work.max_ms,
        .busy_percent = clamp(100 * ratio(work_ns, length_ns), 0, 100),
        .capped = work_ns < 0.99 * length_ns,
    };
    if (loop->requests && count == 1 && summary_is_child(summary)) /* it says nothing of a rate */
        figures.fps = figures.per_second = NAN;
    /* One over the latency is no rate; nor is that over the frames of one thread after another. */
    if (loop->requests || (loop->members == 1 && frames->active_ns > length_ns))
        figures.fps = figures.per_second;
    set_lengths(&figures, summary, thread, span);
    return figures;
}

double cost_percent(const struct summary *summary, enum span span)
{
    return 100 * ratio((double)summary->cost_ns[span], (double)summary_span_ns(summary, span));
}

bool summary_overflowed(const struct summary *summary)
{
    ARRAY_FOR_EACH (context, &summary->contexts) {
        const struct summary_path *path = &summary->paths.items[context->path];
        if (path->parent == NO_INDEX && strcmp(path->name, OVERFLOW_NAME) == 0)
            return true;
    }
    return false;
}

struct situation_figures situation_figures(const struct summary *summary,
                                           const struct summary_situation *situation)
{
    const struct durations *all = &summary->threads.items[situation->thread].frames[SPAN_RUN].work;
    double frames = (double)situation->frames, work_ns = situation->work_ns;
    double other_ns = fmax(all->sum_ns - work_ns, 0);
    return (struct situation_figures){
        .mean_ms = ratio(work_ns, frames) / NS_PER_MS,
        .worst_ms = situation->worst_ns ? (double)situation->worst_ns / NS_PER_MS : NAN,
        .elsewhere_ms = ratio(other_ns, (double)all->count - frames) / NS_PER_MS,
    };
}

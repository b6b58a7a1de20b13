/* Takes samples from a side's summaries as they are read, and adds up its runs' loops. */
#include "viewer/model/change/side.h"

#include "viewer/base/or_die.h"
#include "viewer/model/served_time.h"

#include <math.h>

static void release_samples(void *context, void *data)
{
    (void)context;
    struct run_samples *samples = data;
    series_table_free(&samples->series);
    array_free(&samples->lengths);
    free(samples);
}

struct fleet side_new(void)
{
    return (struct fleet){.release = release_samples, .unlimited = true};
}

static struct lost_time lost_time_of(const struct summary_slow_frame *frame)
{
    double known_ms = slow_frame_disturbed_ms(frame), doubtful_ms = 0;
    if (frame->reason == REASON_UNKNOWN && frame->work_ns > frame->cpu_ns)
        doubtful_ms = (double)(frame->work_ns - frame->cpu_ns) / 1e6;
    return (struct lost_time){known_ms, doubtful_ms, known_ms + doubtful_ms};
}

static void lost_time_add(struct lost_time *sum, struct lost_time more)
{
    sum->known_ms += more.known_ms;
    sum->doubtful_ms += more.doubtful_ms;
    sum->longest_ms = fmax(sum->longest_ms, more.longest_ms);
}

/* These go by the headline's frames or requests, as the scopes do; without any, by the clock. */
static void sample_course(struct run_samples *samples, const struct summary *summary)
{
    uint32_t headline = headline_loop(summary);
    struct cost total = cost_of_loop(summary, headline);
    total.units = total.loop ? total.units : (double)summary_run_ns(summary) / 1e6;
    total.ms = (double)summary->core_wait_ns / 1e6;
    cost_stats_add_total(&samples->core_wait, total);
    if (cost_unit(total) != PER_REQUEST)
        return;
    total.ms = summary->threads.items[headline].frames[SPAN_RUN].active_ns / 1e6;
    cost_stats_add_total(&samples->served, total);
}

void side_add_sample(struct process *process)
{
    if (!process)
        return;
    if (!process->data)
        process->data = or_die(calloc(1, sizeof(struct run_samples)));
    struct run_samples *samples = process->data;
    const struct summary *summary = process->summary;
    series_add_summary(&samples->series, summary, TREE_PATHS, true);
    sample_course(samples, summary);
    for (uint32_t thread = 0; thread < summary->threads.count; thread++) {
        if (!summary->threads.items[thread].frames[SPAN_RUN].work.count)
            continue;
        uint32_t number = loop_number(summary, thread);
        if (number >= samples->lengths.count)
            or_die(array_resize(&samples->lengths, number + 1));
        lengths_add_summary(&samples->lengths.items[number], summary, thread);
    }
    ARRAY_FOR_EACH (frame, &summary->slow_frames) {
        if (frame->id <= samples->last_slow_frame)
            continue;
        samples->last_slow_frame = frame->id;
        lost_time_add(&samples->lost, lost_time_of(frame));
    }
}

static double worker_ms(const struct summary *summary)
{
    double ns = 0;
    ARRAY_FOR_EACH (context, &summary->contexts)
        if (!context->idle && !summary->threads.items[context->thread].marks_frames)
            ns += context->in[SPAN_RUN].framed_self_ns;
    return ns / 1e6;
}

struct pool pool_of_runs(const side_runs *runs)
{
    struct pool pool = {.run_count = runs->count};
    struct frame_counters frames = {0}, requests = {0};
    struct histogram latencies = {0};
    served_spans spans = {0};
    double seconds = 0; /* of those frames */
    ARRAY_FOR_EACH (run, runs) {
        const struct summary *summary = pool.latest = (*run)->summary;
        const struct summary_thread *threads = summary->threads.items;
        enum cost_unit unit = cost_unit(cost_of_loop(summary, headline_loop(summary)));
        pool.uptime_ms += (double)summary_run_ns(summary) / 1e6;
        pool.worker_ms += worker_ms(summary);
        pool.core_wait_ms += (double)summary->core_wait_ns / 1e6;
        const struct run_samples *samples = (*run)->data;
        if (samples->lost.known_ms > 0)
            lost_time_add(&pool.lost, samples->lost);
        pool.unit = unit > pool.unit ? unit : pool.unit;
        uint32_t leading = leading_frame_loop(summary);
        struct loop_figures loop = loop_figures(summary, leading, SPAN_RUN);
        seconds += loop.frames > 0 ? loop.frames / loop.fps : 0;
        if (leading != NO_INDEX)
            frame_counters_add(&frames, &threads[leading].frames[SPAN_RUN]);
        if (requests_loop(summary) == NO_INDEX)
            continue;
        const struct frame_counters *served = &threads[requests_loop(summary)].frames[SPAN_RUN];
        frame_counters_add(&requests, served);
        pool.busy = fmax(pool.busy, process_busy_percent(summary, SPAN_RUN) / 100 *
                                        (double)summary_run_ns(summary) / served->active_ns);
        served_spans_add(&spans, summary);
        histogram_add_packed(&latencies, served->length_histogram ? served->length_histogram : "");
    }
    pool.frames = (double)frames.work.count;
    pool.fps = pool.frames / seconds;
    pool.uncapped_fps = 1e9 * pool.frames / frames.work.sum_ns;
    pool.requests = (double)requests.work.count;
    pool.per_second = 1e9 * pool.requests / served_spans_ns(&spans);
    pool.request_work_ms = requests.work.sum_ns / 1e6;
    double max_ns = latencies.total ? (double)requests.max_length_ns : NAN;
    pool.latency_p50_ms = fmin(histogram_quantile_ns(&latencies, 0.50), max_ns) / 1e6;
    pool.latency_p99_ms = fmin(histogram_quantile_ns(&latencies, 0.99), max_ns) / 1e6;
    return pool;
}

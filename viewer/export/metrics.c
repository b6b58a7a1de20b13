/* A fleet as Prometheus metrics. Only whole-run counters go out: Prometheus makes its own windows,
 * and a missed scrape loses nothing. */
#include "viewer/export/metrics.h"

#include "protocol/figures.h"
#include "viewer/base/or_die.h"
#include "viewer/export/exposition.h"
#include "viewer/model/scope_list.h"

#include <math.h>

/* The families that have code of their own. */
enum family_id {
    SERIES_LIMIT,
    SERIES_OMITTED,
    SUMMARIES_REFUSED,
    PROCESS_INFO,
    PROCESS_STATE,
    LOSSES,
    FRAME_WORK,
    SCOPE_DURATION,
    VALUE,
    FAMILY_COUNT,
};

static const struct family families[FAMILY_COUNT] = {
    [SERIES_LIMIT] = {"profview_series_limit", "gauge", "The most series that a scrape holds."},
    [SERIES_OMITTED] = {"profview_series_omitted", "gauge", "Series left out of this scrape."},
    [SUMMARIES_REFUSED] = {"profview_summaries_refused_total", "counter",
                           "Summaries of processes past the limit on their number."},
    [PROCESS_INFO] = {"libprof_process_info", "gauge", "A process's build and clock."},
    [PROCESS_STATE] = {"libprof_process_state", "gauge", "1 for the state that a process is in."},
    [LOSSES] = {"libprof_losses", "gauge", "What the library could not measure as asked."},
    [FRAME_WORK] = {"libprof_frame_work_seconds", "histogram",
                    "Each frame's length less its idle time."},
    [SCOPE_DURATION] = {"libprof_scope_duration_seconds", "histogram",
                        "Each ended call's duration."},
    [VALUE] = {"libprof_value", "gauge", "The latest number given to PROF_GAUGE."},
};

/* What a counter is of, which gives its labels and the struct that holds it. */
enum owner {
    OF_PROCESS,
    OF_LOOP,
    OF_SITUATION,
    OF_SCOPE,
    OF_SCOPE_IN_LOOP,
};

#define RECORD_OF_PROCESS struct summary
#define RECORD_OF_LOOP struct frame_counters
#define RECORD_OF_SITUATION struct summary_situation
#define RECORD_OF_SCOPE struct row_figures
#define RECORD_OF_SCOPE_IN_LOOP struct row_figures

/* clang-format off */
#define COUNTER(name, owner, member, divisor, help)                                        \
    {{"libprof_" name "_total", "counter", help}, owner, offsetof(RECORD_##owner, member), \
     _Generic(((RECORD_##owner *)NULL)->member, double: true, uint64_t: false), divisor}

static const struct counter {
    struct family family;
    enum owner owner;
    size_t offset;
    bool is_double;
    double divisor; /* to seconds */
} counters[] = {
    COUNTER("uptime_seconds", OF_PROCESS, uptime_ns, 1e9, "Time since profiling began."),
    COUNTER("cost_seconds", OF_PROCESS, cost_ns[SPAN_RUN], 1e9, "Estimated CPU time of profiling."),
    COUNTER("slow_frames", OF_PROCESS, slow_frame_count, 1, "Frames that were slow."),
    COUNTER("frame_seconds", OF_LOOP, length_ns, 1e9, "Length of ended frames."),
    COUNTER("situation_frames", OF_SITUATION, frames, 1, "Frames under one value of a tag."),
    COUNTER("situation_work_seconds", OF_SITUATION, work_ns, 1e9,
            "Work in the frames under one value of a tag."),
    COUNTER("scope_calls", OF_SCOPE, count, 1, "Ended calls of this path."),
    COUNTER("scope_seconds", OF_SCOPE, total_ms, 1e3, "Time at or under this path."),
    COUNTER("scope_self_seconds", OF_SCOPE, self_ms, 1e3,
            "Time with this path as the innermost scope."),
    COUNTER("scope_frame_work_seconds", OF_SCOPE_IN_LOOP, framed_work_ms, 1e3,
            "The loop's own work at or under this path, in ended frames."),
};
/* clang-format on */

enum {
    OWN_SERIES = SUMMARIES_REFUSED + 1,
    STATE_COUNT = PROCESS_GONE + 1,
};

/* From 1 us to 17 s in two steps to each doubling, and from 0.26 us to 4.3 s in one. */
static const struct bounds frame_bounds = {10 * HISTOGRAM_STEPS, 34 * HISTOGRAM_STEPS,
                                           HISTOGRAM_STEPS / 2};
static const struct bounds call_bounds = {8 * HISTOGRAM_STEPS, 32 * HISTOGRAM_STEPS,
                                          HISTOGRAM_STEPS};

struct scrape {
    struct series_budget *budget;
    struct text lines[FAMILY_COUNT + COUNT_OF(counters)]; /* of the families, then the counters */
    struct text labels;
    size_t process_labels_length; /* of the start of `labels`, which names the process */
    bool live;                    /* the process is running or stalled */
    struct figures figures;
};

/* Sets the labels to the process's, plus this one. */
static void label(struct scrape *scrape, const char *name, const char *value)
{
    text_truncate(&scrape->labels, scrape->process_labels_length);
    exposition_label(&scrape->labels, name, value);
}

/* A group is known by its rank, its size and its labels as written, so no two names can give one
 * series twice. */
static bool claim(struct scrape *scrape, size_t size, enum series_rank rank, double weight)
{
    uint64_t key = hash_text(hash_number(rank, size), text_string(&scrape->labels));
    return series_budget_claim(
        scrape->budget, (struct series_group){key, size, rank, weight, .live = scrape->live});
}

static void sample(struct scrape *scrape, enum family_id family, double value)
{
    exposition_sample(&scrape->lines[family], &families[family], &scrape->labels, value);
}

static size_t count_counters(enum owner owner)
{
    size_t count = 0;
    for (size_t i = 0; i < COUNT_OF(counters); i++)
        count += counters[i].owner == owner;
    return count;
}

static void write_counters(struct scrape *scrape, enum owner owner, const void *record)
{
    for (size_t i = 0; i < COUNT_OF(counters); i++) {
        const struct counter *counter = &counters[i];
        if (counter->owner != owner)
            continue;
        const void *member = (const char *)record + counter->offset;
        double value =
            counter->is_double ? *(const double *)member : (double)*(const uint64_t *)member;
        if (!isnan(value))
            exposition_sample(&scrape->lines[FAMILY_COUNT + i], &counter->family, &scrape->labels,
                              value / counter->divisor);
    }
}

static double seconds(uint64_t ns)
{
    return (double)ns / 1e9;
}

static void write_process(struct scrape *scrape, const struct summary *summary,
                          enum process_state state)
{
    size_t size = count_counters(OF_PROCESS) + 1 + STATE_COUNT + LOSS_COUNT;
    if (!claim(scrape, size, RANK_PROCESS, seconds(summary->uptime_ns)))
        return;
    write_counters(scrape, OF_PROCESS, summary);
    label(scrape, "build", summary->build);
    exposition_label(&scrape->labels, "clock", summary->clock);
    sample(scrape, PROCESS_INFO, 1);
    for (enum process_state each = 0; each <= PROCESS_GONE; each++) {
        label(scrape, "state", process_state_name(each));
        sample(scrape, PROCESS_STATE, each == state);
    }
    for (enum loss loss = 0; loss < LOSS_COUNT; loss++) {
        label(scrape, "kind", loss_kinds[loss].key);
        sample(scrape, LOSSES, (double)summary->losses[loss]);
    }
}

static void write_loop(struct scrape *scrape, const struct summary_thread *thread)
{
    const struct frame_counters *frames = &thread->frames[SPAN_RUN];
    label(scrape, "loop", thread->name);
    size_t size = count_counters(OF_LOOP) + exposition_histogram_size(frame_bounds);
    if (!claim(scrape, size, RANK_LOOP, frames->length_ns))
        return;
    /* The count is the number of frames, even if the summary left their histogram out. */
    struct histogram histogram = {0};
    if (frames->work.histogram)
        histogram_add_packed(&histogram, frames->work.histogram);
    histogram.total = frames->work.count;
    write_counters(scrape, OF_LOOP, frames);
    exposition_histogram(&scrape->lines[FRAME_WORK], &families[FRAME_WORK], &scrape->labels,
                         frame_bounds, &histogram, frames->work.sum_ns / 1e9);
}

static void write_situation(struct scrape *scrape, const struct summary *summary,
                            const struct summary_situation *situation)
{
    label(scrape, "loop", summary->threads.items[situation->thread].name);
    exposition_label(&scrape->labels, "tag", summary->tags.items[situation->tag].key);
    exposition_label(&scrape->labels, "value", summary->tags.items[situation->tag].value);
    if (claim(scrape, count_counters(OF_SITUATION), RANK_COUNTERS, INFINITY))
        write_counters(scrape, OF_SITUATION, situation);
}

static void write_scope_histogram(struct scrape *scrape, const struct row *row, double weight)
{
    const struct row_figures *run = &row->in[SPAN_RUN];
    struct histogram histogram = {0};
    if (run->count > 0 && figures_histogram(&scrape->figures, row, SPAN_RUN, &histogram) &&
        claim(scrape, exposition_histogram_size(call_bounds), RANK_HISTOGRAM, weight))
        exposition_histogram(&scrape->lines[SCOPE_DURATION], &families[SCOPE_DURATION],
                             &scrape->labels, call_bounds, &histogram, run->calls_ms / 1e3);
}

static void write_scope(struct scrape *scrape, const struct summary *summary, const struct row *row)
{
    const struct row_figures *run = &row->in[SPAN_RUN];
    double weight = fmax(run->root_percent, 0);
    struct text path = {0};
    label(scrape, "path", path_string(summary, row->path, &path));
    text_free(&path);

    write_scope_histogram(scrape, row, weight);
    /* Room for all, since a row may get calls or a loop later. */
    size_t size = count_counters(OF_SCOPE) + count_counters(OF_SCOPE_IN_LOOP);
    if (!claim(scrape, size, RANK_COUNTERS, weight))
        return;
    write_counters(scrape, OF_SCOPE, run);
    if (row->loop != NO_INDEX) {
        exposition_label(&scrape->labels, "loop", summary->threads.items[row->loop].name);
        write_counters(scrape, OF_SCOPE_IN_LOOP, run);
    }
}

/* An ended process's counters stay true, but its gauges would look current. */
static void write_gauge(struct scrape *scrape, const struct summary_gauge *gauge)
{
    label(scrape, "path", gauge->name);
    if (claim(scrape, 1, RANK_COUNTERS, INFINITY) && scrape->live)
        sample(scrape, VALUE, gauge->value);
}

/* Only `run` tells runs apart: a container's program has the same name, host and pid each time. */
static void label_process(struct scrape *scrape, const struct summary *summary)
{
    text_truncate(&scrape->labels, 0);
    exposition_label(&scrape->labels, "program", summary->name);
    exposition_label(&scrape->labels, "host", summary->host);
    text_addf(&scrape->labels, ",pid=\"%u\"", summary->pid);
    exposition_label(&scrape->labels, "run", summary->run);
    scrape->process_labels_length = text_length(&scrape->labels);
}

static void write_all_of(struct scrape *scrape, const struct process *process, uint64_t now_ns)
{
    const struct summary *summary = process->summary;
    enum process_state state = process_state(process, now_ns);
    scrape->live = state == PROCESS_RUNNING || state == PROCESS_STALLED;
    or_die(figures_compute(&scrape->figures, summary, FIGURES_DEFAULT));
    label_process(scrape, summary);
    write_process(scrape, summary, state);
    ARRAY_FOR_EACH (thread, &summary->threads)
        if (thread->marks_frames)
            write_loop(scrape, thread);
    ARRAY_FOR_EACH (situation, &summary->situations)
        write_situation(scrape, summary, situation);
    ARRAY_FOR_EACH (row, &scrape->figures.rows)
        write_scope(scrape, summary, row);
    ARRAY_FOR_EACH (gauge, &summary->gauges)
        write_gauge(scrape, gauge);
}

static void write_round(struct scrape *scrape, const struct fleet *fleet, uint64_t now_ns)
{
    for (size_t i = 0; i < COUNT_OF(scrape->lines); i++)
        text_truncate(&scrape->lines[i], 0);
    series_budget_begin(scrape->budget, OWN_SERIES);
    ARRAY_FOR_EACH (process, &fleet->processes)
        if ((*process)->recorded ||
            seconds(now_ns) - seconds((*process)->heard_ns) < METRICS_LINGER_SECONDS)
            write_all_of(scrape, *process, now_ns);

    text_truncate(&scrape->labels, 0);
    sample(scrape, SERIES_LIMIT, (double)scrape->budget->limit);
    sample(scrape, SERIES_OMITTED, (double)scrape->budget->omitted);
    sample(scrape, SUMMARIES_REFUSED, (double)fleet->refused);
}

void metrics_write(const struct fleet *fleet, struct series_budget *budget, uint64_t now_ns,
                   struct text *page)
{
    struct scrape scrape = {.budget = budget};
    write_round(&scrape, fleet, now_ns);
    if (series_budget_admit(budget))
        write_round(&scrape, fleet, now_ns);

    for (size_t i = 0; i < COUNT_OF(scrape.lines); i++) {
        exposition_family(page,
                          i < FAMILY_COUNT ? &families[i] : &counters[i - FAMILY_COUNT].family,
                          &scrape.lines[i]);
        text_free(&scrape.lines[i]);
    }
    text_free(&scrape.labels);
    figures_free(&scrape.figures);
}

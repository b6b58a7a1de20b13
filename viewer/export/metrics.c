/* A fleet as Prometheus metrics. Only whole-run counters go out: Prometheus makes its own windows,
 * and a missed scrape loses nothing. */
#include "viewer/export/metrics.h"

#include "protocol/figures.h"
#include "viewer/base/or_die.h"
#include "viewer/export/metric_families.h"
#include "viewer/model/names.h"

#include <math.h>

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
    struct text *lines; /* of each family */
    struct text labels;
    size_t process_labels_length; /* of the start of `labels`, which names the process */
    bool live;                    /* the process is running or stalled */
    struct figures figures;
    struct map children; /* from the key of a process to how many it has now */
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
    exposition_sample(&scrape->lines[family], family_of(family), &scrape->labels, value);
}

static void write_counters(struct scrape *scrape, enum owner owner, const void *record)
{
    counters_write(owner, record, &scrape->labels, scrape->lines);
}

static double seconds(uint64_t ns)
{
    return (double)ns / 1e9;
}

/* Of the process with this pid, in the place where the summary comes from. */
static uint64_t key_of(const struct summary *summary, uint32_t pid)
{
    return hash_text(hash_number(summary->pid_space, pid), summary->host);
}

static void write_process(struct scrape *scrape, const struct summary *summary,
                          enum process_state state)
{
    size_t size = counters_count(OF_PROCESS) + 2 + STATE_COUNT + LOSS_COUNT;
    if (!claim(scrape, size, RANK_PROCESS, seconds(summary->uptime_ns)))
        return;
    write_counters(scrape, OF_PROCESS, summary);
    const uint64_t *children = map_find(&scrape->children, key_of(summary, summary->pid));
    sample(scrape, CHILDREN, children ? (double)*children : 0);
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

/* The count is the number of frames, even if the summary left their histogram out. */
static void write_frames(struct scrape *scrape, enum family_id family, const char *packed,
                         uint64_t count, double sum_ns)
{
    struct histogram histogram = {0};
    if (packed)
        histogram_add_packed(&histogram, packed);
    histogram.total = count;
    exposition_histogram(&scrape->lines[family], family_of(family), &scrape->labels, frame_bounds,
                         &histogram, sum_ns / 1e9);
}

static void write_requests(struct scrape *scrape, const struct frame_counters *requests)
{
    size_t size = counters_count(OF_REQUESTS) + exposition_histogram_size(frame_bounds);
    if (!claim(scrape, size, RANK_LOOP, requests->length_ns))
        return;
    write_counters(scrape, OF_REQUESTS, requests);
    write_frames(scrape, REQUEST_DURATION, requests->length_histogram, requests->work.count,
                 requests->length_ns);
}

static void write_frame_loop(struct scrape *scrape, const struct summary_thread *loop)
{
    const struct frame_counters *frames = &loop->frames[SPAN_RUN];
    size_t histogram_size = exposition_histogram_size(frame_bounds), gauges = 2;
    if (frames->length_histogram && claim(scrape, histogram_size, RANK_COUNTERS, INFINITY))
        write_frames(scrape, FRAME_LENGTH, frames->length_histogram, frames->work.count,
                     frames->length_ns);
    if (!claim(scrape, counters_count(OF_LOOP) + histogram_size + gauges, RANK_LOOP,
               frames->length_ns))
        return;
    write_counters(scrape, OF_LOOP, frames);
    write_frames(scrape, FRAME_WORK, frames->work.histogram, frames->work.count,
                 frames->work.sum_ns);
    if (scrape->live) {
        sample(scrape, LOOP_THREADS, loop->alive);
        sample(scrape, LOOP_PACED, loop->paced);
    }
}

static void write_loop(struct scrape *scrape, const struct summary_thread *loop)
{
    label(scrape, "loop", loop->name);
    if (loop->worst_member.name && claim(scrape, 1, RANK_COUNTERS, INFINITY) && scrape->live)
        sample(scrape, LOOP_WORST_THREAD, seconds(loop->worst_member.work_ns));
    if (loop->requests)
        write_requests(scrape, &loop->frames[SPAN_RUN]);
    else
        write_frame_loop(scrape, loop);
}

static void write_situation(struct scrape *scrape, const struct summary *summary,
                            const struct summary_situation *situation)
{
    label(scrape, "loop", summary->threads.items[situation->thread].name);
    exposition_label(&scrape->labels, "tag", summary->tags.items[situation->tag].key);
    exposition_label(&scrape->labels, "value", summary->tags.items[situation->tag].value);
    if (claim(scrape, counters_count(OF_SITUATION), RANK_COUNTERS, INFINITY))
        write_counters(scrape, OF_SITUATION, situation);
}

static void write_scope_histogram(struct scrape *scrape, const struct row *row, double weight)
{
    const struct row_figures *run = &row->in[SPAN_RUN];
    struct histogram histogram = {0};
    if (run->count > 0 && figures_histogram(&scrape->figures, row, SPAN_RUN, &histogram) &&
        claim(scrape, exposition_histogram_size(call_bounds), RANK_HISTOGRAM, weight))
        exposition_histogram(&scrape->lines[SCOPE_DURATION], family_of(SCOPE_DURATION),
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
    size_t size = counters_count(OF_SCOPE) + counters_count(OF_SCOPE_IN_LOOP);
    if (!claim(scrape, size, RANK_COUNTERS, weight))
        return;
    write_counters(scrape, OF_SCOPE, run);
    if (row->loop != NO_INDEX) {
        exposition_label(&scrape->labels, "loop", summary->threads.items[row->loop].name);
        write_counters(scrape, OF_SCOPE_IN_LOOP, run);
    }
}

/* An ended process's counters and extremes stay true, but its gauges would look current. */
static void write_gauge(struct scrape *scrape, const struct summary_gauge *gauge)
{
    label(scrape, "path", gauge->name);
    if (claim(scrape, 1, RANK_COUNTERS, INFINITY) && scrape->live)
        sample(scrape, VALUE, gauge->value);
    if (!isnan(gauge->min) && claim(scrape, 2, RANK_COUNTERS, INFINITY)) {
        sample(scrape, VALUE_MIN, gauge->min);
        sample(scrape, VALUE_MAX, gauge->max);
    }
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
    scrape->live = process_state_is_live(state);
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
    for (size_t i = 0; i < family_count(); i++)
        text_truncate(&scrape->lines[i], 0);
    series_budget_begin(scrape->budget, OWN_SERIES);
    ARRAY_FOR_EACH (process, &fleet->processes)
        if (!summary_is_child((*process)->summary) &&
            ((*process)->recorded ||
             seconds(now_ns) - seconds((*process)->heard_ns) < METRICS_LINGER_SECONDS))
            write_all_of(scrape, *process, now_ns);

    text_truncate(&scrape->labels, 0);
    sample(scrape, SERIES_LIMIT, (double)scrape->budget->limit);
    sample(scrape, SERIES_OMITTED, (double)scrape->budget->omitted);
    sample(scrape, SUMMARIES_REFUSED, (double)fleet->refused);
}

/* Each child would bring series of its own for a few seconds, so they are only counted. */
static void count_children(struct scrape *scrape, const struct fleet *fleet, uint64_t now_ns)
{
    ARRAY_FOR_EACH (process, &fleet->processes) {
        const struct summary *summary = (*process)->summary;
        if (!summary_is_child(summary) || process_has_ended(*process, now_ns))
            continue;
        uint64_t parent = key_of(summary, summary->parent_pid);
        const uint64_t *count = map_find(&scrape->children, parent);
        or_die(map_put(&scrape->children, parent, count ? *count + 1 : 1));
    }
}

void metrics_write(const struct fleet *fleet, struct series_budget *budget, uint64_t now_ns,
                   struct text *page)
{
    struct scrape scrape = {budget, .lines = or_die(calloc(family_count(), sizeof(struct text)))};
    count_children(&scrape, fleet, now_ns);
    write_round(&scrape, fleet, now_ns);
    if (series_budget_admit(budget))
        write_round(&scrape, fleet, now_ns);

    for (size_t i = 0; i < family_count(); i++) {
        exposition_family(page, family_of(i), &scrape.lines[i]);
        text_free(&scrape.lines[i]);
    }
    free(scrape.lines);
    text_free(&scrape.labels);
    map_free(&scrape.children);
    figures_free(&scrape.figures);
}

/* Unfolds each row's self time into the functions that were sampled in it.
 *
 * Samples cover only the time in which sampling was on. So they give proportions, and each
 * context's measured self time is shared out by those. */
#include "protocol/rows.h"

#include "protocol/containers/map.h"

#define AS_USUAL 1.25 /* times, either way */

/* Fewer samples often all fall in one function by chance. */
#define LEAST_SAMPLES 4
#define SAMPLE_MS 3.75 /* of a scope's time, roughly */
#define LEAST_NS (LEAST_SAMPLES * SAMPLE_MS * NS_PER_MS)

struct sample_sum {
    double ns[SPAN_COUNT];
    double unframed_ns; /* of the run's */
    double chains;      /* of calls, each of which has had a sample */
};

struct unfolding {
    struct figures *figures;
    const struct row_scratch *scratch;
    ARRAY(struct sample_sum) of_sample; /* with its callees */
    ARRAY(struct sample_sum) of_context;
    ARRAY(double) samples_in_row; /* of a scope, in the whole run */
    ARRAY(uint32_t) row_of_sample;
    struct map row_of_id;
};

static struct sample_sum sum_of(const struct summary_sample *sample)
{
    double run_ns = (double)sample->self_ns[SPAN_RUN];
    return (struct sample_sum){
        {[SPAN_RUN] = run_ns, [SPAN_RECENT] = (double)sample->self_ns[SPAN_RECENT]},
        fmin((double)sample->unframed_ns, run_ns),
        run_ns > 0};
}

static void sum_add(struct sample_sum *sum, struct sample_sum more)
{
    for (int span = 0; span < SPAN_COUNT; span++)
        sum->ns[span] += more.ns[span];
    sum->unframed_ns += more.unframed_ns;
    sum->chains += more.chains;
}

static double sum_in(const struct sample_sum *sum, enum span span, bool framed)
{
    return sum->ns[span] - (framed && span == SPAN_RUN ? sum->unframed_ns : 0);
}

static void sum_samples(struct unfolding *unfolding)
{
    const struct summary *summary = unfolding->figures->summary;
    struct sample_sum *sums = unfolding->of_sample.items;
    for (size_t i = summary->samples.count; i--;) {
        const struct summary_sample *sample = &summary->samples.items[i];
        sum_add(&sums[i], sum_of(sample));
        if (sample->caller)
            sum_add(&sums[sample->caller - 1], sums[i]);
        else if (sample->context)
            sum_add(&unfolding->of_context.items[sample->context - 1], sums[i]);
    }
}

/* The part of a span in which sampling was on. */
static double coverage(const struct summary *summary, enum span span)
{
    uint64_t span_ns = summary_span_ns(summary, span);
    bool partial = summary->sampled_ns && summary->sampled_ns < span_ns;
    return partial ? (double)summary->sampled_ns / (double)span_ns : 1;
}

/* A summary has no counts. So this goes by the context's self time while sampling was on, of which
 * the weights tell little: one sample of a wait may weigh more than all of it. */
static double estimate_samples(const struct unfolding *unfolding, uint32_t context)
{
    const struct summary *summary = unfolding->figures->summary;
    const struct sample_sum *sum = &unfolding->of_context.items[context];
    double self_ns = summary->contexts.items[context].in[SPAN_RUN].self_ns;
    double ns = clamp(sum->ns[SPAN_RUN], self_ns * coverage(summary, SPAN_RUN), self_ns);
    return fmax(ns / (SAMPLE_MS * NS_PER_MS), sum->chains);
}

static void count_samples_by_row(struct unfolding *unfolding)
{
    const struct figures *figures = unfolding->figures;
    for (uint32_t i = 0; i < figures->summary->contexts.count; i++)
        if (figures->row_of_context.items[i] != NO_INDEX)
            unfolding->samples_in_row.items[figures->row_of_context.items[i]] +=
                estimate_samples(unfolding, i);
}

/* NO_INDEX when memory runs out. */
static uint32_t find_row(struct unfolding *unfolding, uint32_t parent, const char *name)
{
    struct figures *figures = unfolding->figures;
    struct row above =
        parent == NO_INDEX ? (struct row){.path = NO_INDEX} : figures->rows.items[parent];
    /* Unlike that of a scope with the same name and parent. */
    uint64_t id = hash_text(hash_number(above.id, ROW_FUNCTION), name);
    const uint64_t *known = map_find(&unfolding->row_of_id, id);
    if (known)
        return (uint32_t)*known;

    uint32_t index = (uint32_t)figures->rows.count;
    struct row *row = array_push(&figures->rows);
    if (!row || !map_put(&unfolding->row_of_id, id, index))
        return NO_INDEX;
    uint32_t *first =
        parent == NO_INDEX ? &figures->first_row : &figures->rows.items[parent].first_child;
    *row = (struct row){
        .id = id,
        .kind = parent == NO_INDEX ? ROW_THREAD : ROW_FUNCTION,
        .name = name,
        .path = above.path,
        .path_count = 1,
        .parent = parent,
        .first_child = NO_INDEX,
        .next_sibling = *first,
        .depth = parent == NO_INDEX ? 0 : above.depth + 1,
        .first_context = NO_INDEX,
        .first_part = NO_INDEX,
        .loop = NO_INDEX,
        .idle = above.idle,
        .in = {absent_figures, absent_figures},
    };
    row->in[SPAN_RUN].self_ms = row->in[SPAN_RECENT].self_ms = 0;
    *first = index;
    return index;
}

/* The span whose samples best tell what a context did in the recent window. A few of its own tell
 * less than the whole run's, unless its time shows that it did something else than usual. Under
 * LEAST_SAMPLES do so unless most of its time is beyond the usual. */
static enum span telling_span(const struct unfolding *unfolding, uint32_t index)
{
    const struct summary *summary = unfolding->figures->summary;
    const struct summary_context *context = &summary->contexts.items[index];
    double ns = context->in[SPAN_RECENT].self_ns;
    const struct context_counters *run = &context->in[SPAN_RUN];
    double usual_ns = (run->framed_self_ns > 0 ? run->framed_self_ns : run->self_ns) *
                      (double)summary->window_ns / (double)summary_run_ns(summary);
    bool is_usual =
        ns < LEAST_NS ? ns < 2 * usual_ns : ns < AS_USUAL * usual_ns && usual_ns < AS_USUAL * ns;
    bool has_none = !(unfolding->of_context.items[index].ns[SPAN_RECENT] > 0);
    return has_none || (is_usual && ns < WELL_SAMPLED_MS * NS_PER_MS) ? SPAN_RUN : SPAN_RECENT;
}

/* It has been sampled well, but only while loading. */
static bool has_few_in_frames(const struct sample_sum *whole)
{
    return whole->unframed_ns > 0 && sum_in(whole, SPAN_RUN, true) < LEAST_NS;
}

/* The time that some samples of a context stand for. Time in frames is shared out by the samples in
 * frames. */
static struct time_sums time_of(const struct unfolding *unfolding, uint32_t context, enum span span,
                                const struct sample_sum *part)
{
    const struct summary *summary = unfolding->figures->summary;
    struct time_sums time;
    if (context == NO_INDEX) {
        for (enum basis basis = 0; basis < BASIS_COUNT; basis++)
            time.all_ns[basis] = time.busy_ns[basis] =
                sum_in(part, span, basis == BASIS_FRAMES || basis == BASIS_EARLY_FRAMES) /
                (basis == BASIS_ALL ? 1 : coverage(summary, span));
        return time;
    }
    time = context_own_time(summary, unfolding->scratch, context, span);
    const struct sample_sum *whole = &unfolding->of_context.items[context];
    enum span sampled = span == SPAN_RUN ? span : telling_span(unfolding, context);
    bool without_loading = sampled != span && sum_in(whole, SPAN_RUN, true) > 0;
    for (enum basis basis = 0; basis < BASIS_COUNT; basis++) {
        bool framed = without_loading || counts_framed(summary, unfolding->scratch, context, basis);
        double whole_ns = sum_in(whole, sampled, framed);
        bool is_known =
            whole_ns > 0 && !(framed && sampled == SPAN_RUN && has_few_in_frames(whole));
        double share = is_known ? sum_in(part, sampled, framed) / whole_ns : 0;
        time.all_ns[basis] *= share;
        time.busy_ns[basis] *= share;
    }
    return time;
}

static bool add_time(struct unfolding *unfolding, uint32_t row_index, uint32_t index)
{
    struct figures *figures = unfolding->figures;
    const struct summary_sample *sample = &figures->summary->samples.items[index];
    uint32_t context = sample->context - 1;
    uint32_t loop = sample->context ? unfolding->scratch->uses.items[context].loop : NO_INDEX;
    struct row *row = &figures->rows.items[row_index];
    struct row_part *part = row_part_of(figures, row, sample->thread, loop);
    struct sample_sum own = sum_of(sample);
    for (enum span span = 0; part && span < SPAN_COUNT; span++) {
        struct time_sums time =
            time_of(unfolding, context, span, &unfolding->of_sample.items[index]);
        time_sums_add(&part->in[span], &time);
        if (sample->context)
            part->calls[span] +=
                (double)figures->summary->contexts.items[context].in[span].calls.count;
        if (row->kind == ROW_FUNCTION)
            row->in[span].self_ms +=
                time_of(unfolding, context, span, &own).all_ns[BASIS_ALL] / NS_PER_MS;
    }
    return part;
}

static bool is_shown(const struct unfolding *unfolding, const struct summary_sample *sample)
{
    const struct figures *figures = unfolding->figures;
    if (!sample->context)
        return figures->request.thread == NO_INDEX || figures->request.thread == sample->thread;
    uint32_t row = figures->row_of_context.items[sample->context - 1];
    return row != NO_INDEX && unfolding->samples_in_row.items[row] >= LEAST_SAMPLES;
}

static bool add_sample(struct unfolding *unfolding, uint32_t index)
{
    const struct figures *figures = unfolding->figures;
    const struct summary *summary = figures->summary;
    const struct summary_sample *sample = &summary->samples.items[index];
    if (!is_shown(unfolding, sample))
        return true;

    uint32_t parent;
    if (sample->caller) {
        parent = unfolding->row_of_sample.items[sample->caller - 1];
    } else if (sample->context) {
        parent = figures->row_of_context.items[sample->context - 1];
    } else {
        parent = find_row(unfolding, NO_INDEX, summary->threads.items[sample->thread].name);
        if (parent == NO_INDEX || !add_time(unfolding, parent, index))
            return false;
    }
    uint32_t row = find_row(unfolding, parent, summary->functions.items[sample->function]);
    unfolding->row_of_sample.items[index] = row;
    return row != NO_INDEX && add_time(unfolding, row, index);
}

static int compare_threads(const void *left, const void *right)
{
    const struct summary_sample *a = *(const struct summary_sample *const *)left;
    const struct summary_sample *b = *(const struct summary_sample *const *)right;
    if (a->thread != b->thread)
        return a->thread < b->thread ? -1 : 1;
    return (a > b) - (a < b);
}

bool rows_add_functions(struct figures *figures, const struct row_scratch *scratch)
{
    const struct summary *summary = figures->summary;
    struct unfolding unfolding = {.figures = figures, .scratch = scratch};
    ARRAY(const struct summary_sample *) by_thread = {0}; /* as row_part_of needs them */
    bool fits = array_resize(&by_thread, summary->samples.count) &&
                array_resize(&unfolding.of_sample, summary->samples.count) &&
                array_resize(&unfolding.row_of_sample, summary->samples.count) &&
                array_resize(&unfolding.of_context, summary->contexts.count + 1) &&
                array_resize(&unfolding.samples_in_row, figures->rows.count + 1);
    if (fits) {
        sum_samples(&unfolding);
        count_samples_by_row(&unfolding);
        for (size_t i = 0; i < by_thread.count; i++)
            by_thread.items[i] = &summary->samples.items[i];
        array_sort(&by_thread, compare_threads);
    }
    for (size_t i = 0; fits && i < by_thread.count; i++)
        fits = add_sample(&unfolding, (uint32_t)(by_thread.items[i] - summary->samples.items));
    array_free(&by_thread);
    array_free(&unfolding.of_sample);
    array_free(&unfolding.of_context);
    array_free(&unfolding.samples_in_row);
    array_free(&unfolding.row_of_sample);
    map_free(&unfolding.row_of_id);
    return fits;
}

/* Subtracts the counters, histograms and findings of an earlier summary from those of a later. */
#include "viewer/model/part/subtract.h"

#include "protocol/histogram.h"
#include "viewer/base/or_die.h"

#include <math.h>
#include <sys/param.h>

/* An extreme moves by less than this as the library learns its clock's rate. */
#define DRIFT 1.01

static void take_count(uint64_t *count, uint64_t earlier)
{
    *count -= MIN(*count, earlier);
}

static void take_sum(double *sum, double earlier)
{
    *sum = fmax(*sum - earlier, 0);
}

/* Leaves the difference in `left` too. It is empty, and NULL, if either side lacks its own. */
static void take_histogram(struct summary *summary, const char **packed, const char *earlier,
                           struct histogram *left)
{
    struct histogram now = {0}, before = {0};
    if (*packed && earlier) {
        histogram_add_packed(&now, *packed);
        histogram_add_packed(&before, earlier);
    }
    for (unsigned bucket = now.first; bucket < now.end; bucket++) {
        take_count(&now.counts[bucket], before.counts[bucket]);
        histogram_add(left, bucket, now.counts[bucket]);
    }
    struct text text = {0};
    histogram_pack(left, &text);
    or_die(!text.failed);
    *packed = left->total ? or_die(summary_keep(summary, text_string(&text))) : NULL;
    text_free(&text);
}

/* A new record is exact. Any other comes from the histogram, and is 0 without one. */
static uint64_t longest_since(uint64_t max_ns, uint64_t earlier_ns, const struct histogram *left,
                              double mean_ns)
{
    if ((double)max_ns > DRIFT * (double)earlier_ns)
        return max_ns;
    double rough_ns = left->total == 1 ? mean_ns : fmax(histogram_quantile_ns(left, 1), mean_ns);
    return left->total ? (uint64_t)fmin(rough_ns, (double)max_ns) : 0;
}

static uint64_t shortest_since(uint64_t min_ns, uint64_t earlier_ns, const struct histogram *left,
                               double mean_ns)
{
    if (DRIFT * (double)min_ns < (double)earlier_ns)
        return min_ns;
    double rough_ns = left->total == 1 ? mean_ns : fmin(histogram_quantile_ns(left, 0), mean_ns);
    return left->total ? (uint64_t)fmax(rough_ns, (double)min_ns) : 0;
}

static void take_durations(struct summary *summary, struct durations *now,
                           const struct durations *earlier)
{
    if (!earlier->count)
        return;
    struct histogram left = {0};
    take_histogram(summary, &now->histogram, earlier->histogram, &left);
    take_count(&now->count, earlier->count);
    take_sum(&now->sum_ns, earlier->sum_ns);
    if (!now->count) {
        *now = (struct durations){0};
        return;
    }
    double mean_ns = now->sum_ns / (double)now->count;
    now->min_ns = shortest_since(now->min_ns, earlier->min_ns, &left, mean_ns);
    now->max_ns = longest_since(now->max_ns, earlier->max_ns, &left, mean_ns);
}

static void take_frames(struct summary *summary, struct summary_thread *loop,
                        const struct frame_counters *earlier)
{
    struct frame_counters *now = &loop->frames[SPAN_RUN];
    if (!earlier->work.count)
        return;
    struct histogram left = {0};
    take_histogram(summary, &now->length_histogram, earlier->length_histogram, &left);
    take_durations(summary, &now->work, &earlier->work);
    take_sum(&now->length_ns, earlier->length_ns);
    take_sum(&now->active_ns, earlier->active_ns);
    if (!now->work.count) {
        *now = (struct frame_counters){0};
        return;
    }
    now->max_length_ns = longest_since(now->max_length_ns, earlier->max_length_ns, &left,
                                       now->length_ns / (double)now->work.count);
    /* The loop may have been silent for long before the part began. */
    uint32_t at_once = loop->moves ? 1 : MAX(loop->members, 1);
    double one_thread_ns = loop->requests ? 0 : now->length_ns / at_once;
    now->active_ns = fmin(now->active_ns, fmax((double)summary_run_ns(summary), one_thread_ns));
}

/* Another loop may have led then. What is early now came first, so it is taken first. */
static void take_framed(struct summary_context *now, const struct summary_context *earlier)
{
    uint64_t count = earlier->early.count + earlier->in[SPAN_RUN].framed_count;
    double ns = earlier->early.self_ns + earlier->in[SPAN_RUN].framed_self_ns;
    take_count(&now->in[SPAN_RUN].framed_count, count - MIN(count, now->early.count));
    take_sum(&now->in[SPAN_RUN].framed_self_ns, fmax(ns - now->early.self_ns, 0));
    take_count(&now->early.count, count);
    take_sum(&now->early.self_ns, ns);
}

static void take_counters(const struct subtraction *subtraction)
{
    struct summary *summary = subtraction->summary;
    for (size_t i = 0; i < subtraction->threads.count; i++)
        if (subtraction->threads.items[i] != NO_INDEX)
            take_frames(summary, &summary->threads.items[subtraction->threads.items[i]],
                        &subtraction->earlier->threads.items[i].frames[SPAN_RUN]);
    for (size_t i = 0; i < subtraction->contexts.count; i++) {
        if (subtraction->contexts.items[i] == NO_INDEX)
            continue;
        struct summary_context *now = &summary->contexts.items[subtraction->contexts.items[i]];
        const struct summary_context *earlier = &subtraction->earlier->contexts.items[i];
        take_durations(summary, &now->in[SPAN_RUN].calls, &earlier->in[SPAN_RUN].calls);
        take_sum(&now->in[SPAN_RUN].self_ns, earlier->in[SPAN_RUN].self_ns);
        take_sum(&now->in[SPAN_RUN].suspended_ns, earlier->in[SPAN_RUN].suspended_ns);
        take_sum(&now->in[SPAN_RUN].suspended_self_ns, earlier->in[SPAN_RUN].suspended_self_ns);
        take_framed(now, earlier);
    }
}

/* Returns for each former context 1 + its index now, or 0. */
static index_list drop_contexts(struct summary *summary)
{
    struct summary_context *contexts = summary->contexts.items;
    index_list kept = {0};
    or_die(array_resize(&kept, summary->contexts.count));
    for (size_t i = kept.count; i--;) {
        kept.items[i] |= contexts[i].in[SPAN_RUN].calls.count || contexts[i].in[SPAN_RUN].self_ns ||
                         contexts[i].waiting.count;
        if (kept.items[i] && contexts[i].caller != NO_INDEX)
            kept.items[contexts[i].caller] = true;
    }
    summary->contexts.count = 0;
    for (size_t i = 0; i < kept.count; i++) {
        if (!kept.items[i])
            continue;
        if (contexts[i].caller != NO_INDEX)
            contexts[i].caller = kept.items[contexts[i].caller] - 1;
        contexts[summary->contexts.count++] = contexts[i];
        kept.items[i] = (uint32_t)summary->contexts.count;
    }
    return kept;
}

/* Removes the contexts and samples that are left with nothing. */
static void drop_empty(struct summary *summary)
{
    struct summary_sample *samples = summary->samples.items;
    index_list contexts = drop_contexts(summary), kept = {0};
    or_die(array_resize(&kept, summary->samples.count));
    for (size_t i = kept.count; i--;) {
        uint32_t context = samples[i].context;
        if (context && context <= contexts.count)
            samples[i].context = contexts.items[context - 1];
        kept.items[i] |= samples[i].self_ns[SPAN_RUN] && (samples[i].context || !context);
        if (kept.items[i] && samples[i].caller)
            kept.items[samples[i].caller - 1] = true;
    }
    summary->samples.count = 0;
    for (size_t i = 0; i < kept.count; i++) {
        if (!kept.items[i])
            continue;
        if (samples[i].caller)
            samples[i].caller = kept.items[samples[i].caller - 1];
        samples[summary->samples.count++] = samples[i];
        kept.items[i] = (uint32_t)summary->samples.count;
    }
    array_free(&contexts);
    array_free(&kept);
}

/* A kept frame is exact, where the histogram is only close. */
static void refine_max(uint64_t *max_ns, uint64_t exact_ns)
{
    if (histogram_bucket(exact_ns) == histogram_bucket(*max_ns))
        *max_ns = exact_ns;
}

static void take_slow_frames(struct summary *summary)
{
    size_t count = 0;
    ARRAY_FOR_EACH (frame, &summary->slow_frames) {
        if (frame->uptime_ns > summary->skipped_ns)
            summary->slow_frames.items[count++] = *frame;
        else
            summary_slow_frame_free(frame);
    }
    summary->slow_frames.count = count;

    for (uint32_t thread = 0; count && thread < summary->threads.count; thread++) {
        struct frame_counters *frames = &summary->threads.items[thread].frames[SPAN_RUN];
        uint64_t work_ns = 0, length_ns = 0;
        ARRAY_FOR_EACH (frame, &summary->slow_frames) {
            work_ns = frame->thread == thread ? MAX(work_ns, frame->work_ns) : work_ns;
            length_ns = frame->thread == thread ? MAX(length_ns, frame->length_ns) : length_ns;
        }
        refine_max(&frames->work.max_ns, work_ns);
        refine_max(&frames->max_length_ns, length_ns);
    }
}

static uint64_t situation_key(const struct summary *summary, uint32_t tag, uint32_t thread)
{
    return hash_text(hash_text(thread, summary->tags.items[tag].key),
                     summary->tags.items[tag].value);
}

/* Their scopes are the few that stand out over the whole run, which says nothing of a part. */
static void take_situations(const struct subtraction *subtraction)
{
    struct summary *summary = subtraction->summary;
    const struct summary *earlier = subtraction->earlier;
    struct map by_key = {0};
    for (size_t i = 0; i < earlier->situations.count; i++) {
        const struct summary_situation *before = &earlier->situations.items[i];
        uint32_t thread = subtraction->threads.items[before->thread];
        or_die(map_put(&by_key, situation_key(earlier, before->tag, thread), i));
    }
    size_t count = 0;
    ARRAY_FOR_EACH (now, &summary->situations) {
        const uint64_t *index = map_find(&by_key, situation_key(summary, now->tag, now->thread));
        if (index) {
            const struct summary_situation *before = &earlier->situations.items[*index];
            take_count(&now->frames, before->frames);
            take_sum(&now->work_ns, before->work_ns);
            if ((double)now->worst_ns <= DRIFT * (double)before->worst_ns)
                now->worst_ns = 0;
        }
        array_free(&now->scopes);
        if (now->frames)
            summary->situations.items[count++] = *now;
    }
    summary->situations.count = count;
    map_free(&by_key);
}

/* An extreme is the part's only if it is a new record. */
static void take_gauges(struct summary *summary, const struct summary *earlier)
{
    struct map by_name = {0};
    for (size_t i = 0; i < earlier->gauges.count; i++)
        or_die(map_put(&by_name, hash_text(0, earlier->gauges.items[i].name), i));
    ARRAY_FOR_EACH (gauge, &summary->gauges) {
        const uint64_t *index = map_find(&by_name, hash_text(0, gauge->name));
        if (index && gauge->min == earlier->gauges.items[*index].min)
            gauge->min = NAN;
        if (index && gauge->max == earlier->gauges.items[*index].max)
            gauge->max = NAN;
    }
    map_free(&by_name);
}

void summary_subtract(struct summary *summary, const struct summary *earlier)
{
    bool was_child = summary_is_child(summary);
    struct subtraction subtraction = {.summary = summary, .earlier = earlier};
    summary->skipped_ns = MIN(earlier->uptime_ns, summary->uptime_ns);
    subtraction_match(&subtraction);
    take_counters(&subtraction);
    subtract_samples(&subtraction);
    drop_empty(summary);
    take_slow_frames(summary);
    take_situations(&subtraction);
    take_gauges(summary, earlier);
    take_count(&summary->cost_ns[SPAN_RUN], earlier->cost_ns[SPAN_RUN]);
    take_count(&summary->sampled_ns, earlier->sampled_ns);
    take_count(&summary->slow_frame_count, earlier->slow_frame_count);
    take_count(&summary->core_wait_ns, earlier->core_wait_ns);

    /* The other losses go on having an effect. */
    take_count(&summary->losses[LOSS_UNBALANCED], earlier->losses[LOSS_UNBALANCED]);
    take_count(&summary->losses[LOSS_CALLS], earlier->losses[LOSS_CALLS]);

    /* A forked worker that serves nothing in this part has not become a child by that. */
    if (summary_is_child(summary) && !was_child)
        summary->parent_pid = 0;
    array_free(&subtraction.threads);
    array_free(&subtraction.contexts);
}

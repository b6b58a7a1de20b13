/* Several processes as one: their counters and histograms added up, path by path. */
#include "viewer/model/live/merge.h"

#include "protocol/containers/map.h"
#include "protocol/figures.h"
#include "viewer/base/or_die.h"
#include "viewer/model/served_time.h"

#include <sys/param.h>

/* Packed histograms, a space apart, are the packed form of their sum. That takes far less room
 * than a struct histogram for each context. */
struct joined_histograms {
    struct text packed;
    bool incomplete; /* a summary left its own out */
};

/* What is gathered for a thread of the sum, beside its counters. */
struct merged_thread {
    struct joined_histograms work[SPAN_COUNT], length[SPAN_COUNT];
    double recent_per_second;
};

struct merged_context {
    struct joined_histograms calls[SPAN_COUNT];
};

/* One of the sum's lists: of paths, threads, contexts, functions or samples. */
struct merged_list {
    struct map by_key;
    ARRAY(uint32_t) indexes; /* from the current part's to the sum's */
};

struct merger {
    struct summary *sum;
    struct merged_list paths, threads, contexts, functions, samples;
    ARRAY(struct merged_thread) of_thread;
    ARRAY(struct merged_context) of_context;
};

static const char *keep(struct summary *sum, const char *string)
{
    return string ? or_die(summary_keep(sum, string)) : NULL;
}

/* Gives the part's next item its index in the sum. A new key gets the next free one. */
static uint32_t add_index(struct merged_list *list, uint64_t key)
{
    if (!map_find(&list->by_key, key))
        or_die(map_put(&list->by_key, key, list->by_key.count));
    return *or_die(array_push(&list->indexes)) = (uint32_t)*map_find(&list->by_key, key);
}

static uint32_t translate(const struct merged_list *list, uint32_t index)
{
    return index < list->indexes.count ? list->indexes.items[index] : NO_INDEX;
}

static void join_histogram(struct joined_histograms *joined, uint64_t count, const char *histogram)
{
    joined->incomplete |= count && !histogram;
    if (!count || !histogram || !*histogram)
        return;
    text_add(&joined->packed, histogram);
    if (text_string(&joined->packed)[text_length(&joined->packed) - 1] != ' ')
        text_add(&joined->packed, " ");
}

/* Frees the text. NULL if a part left its own out: percentiles of only some of the calls would be
 * wrong. */
static const char *keep_histogram(struct summary *sum, struct joined_histograms *joined)
{
    or_die(!joined->packed.failed);
    const char *kept = joined->incomplete ? NULL : keep(sum, joined->packed.bytes.items);
    text_free(&joined->packed);
    return kept;
}

/* The spans before this one count. */
static enum span end_span(const struct merge_part *part)
{
    return part->recent ? SPAN_COUNT : SPAN_RECENT;
}

static void add_paths(struct merger *merger, const struct summary *part)
{
    struct summary *sum = merger->sum;
    merger->paths.indexes.count = 0;
    ARRAY_FOR_EACH (path, &part->paths) {
        uint32_t parent = translate(&merger->paths, path->parent);
        if (add_index(&merger->paths, hash_text(parent, path->name)) == sum->paths.count)
            *or_die(array_push(&sum->paths)) = (struct summary_path){
                keep(sum, path->name), parent, keep(sum, path->file), path->line};
    }
}

uint64_t merge_thread_key(const struct summary_thread *thread)
{
    return hash_text(thread->requests * 2ULL + thread->marks_frames, thread->name);
}

static void add_frames(struct frame_counters *sum, struct merged_thread *merged, enum span span,
                       struct frame_counters frames)
{
    if (!(frames.active_ns > 0))
        frames.active_ns = frames.length_ns;
    frame_counters_add(sum, &frames);
    join_histogram(&merged->work[span], frames.work.count, frames.work.histogram);
    join_histogram(&merged->length[span], frames.work.count, frames.length_histogram);
    if (span == SPAN_RECENT && frames.active_ns > 0)
        merged->recent_per_second += 1e9 * (double)frames.work.count / frames.active_ns;
}

/* Threads are counted as in the largest part: a frame waits only for its own process's workers. */
static void add_thread_state(struct summary *sum, struct summary_thread *into,
                             const struct summary_thread *thread, bool recent)
{
    into->paced &= thread->paced;
    into->moves &= thread->moves || thread->members <= 1;
    into->on_main |= thread->on_main;
    into->fibers |= thread->fibers;
    into->members = MAX(into->members, thread->members);
    into->silent_ns = MIN(into->silent_ns, thread->silent_ns);
    if (!recent)
        return;
    into->alive = MAX(into->alive, thread->alive);
    if (thread->worst_member.work_ns > into->worst_member.work_ns) {
        into->worst_member = thread->worst_member;
        into->worst_member.name = keep(sum, thread->worst_member.name);
    }
}

static void add_threads(struct merger *merger, const struct merge_part *part)
{
    struct summary *sum = merger->sum;
    merger->threads.indexes.count = 0;
    ARRAY_FOR_EACH (thread, &part->summary->threads) {
        uint32_t at = add_index(&merger->threads, merge_thread_key(thread));
        if (at == sum->threads.count) {
            *or_die(array_push(&sum->threads)) =
                (struct summary_thread){.name = keep(sum, thread->name),
                                        .marks_frames = thread->marks_frames,
                                        .requests = thread->requests,
                                        .paced = true,
                                        .moves = true,
                                        .silent_ns = UINT64_MAX};
            or_die(array_push(&merger->of_thread));
        }
        add_thread_state(sum, &sum->threads.items[at], thread, part->recent);
        for (enum span span = SPAN_RUN; span < end_span(part); span++)
            add_frames(&sum->threads.items[at].frames[span], &merger->of_thread.items[at], span,
                       thread->frames[span]);
    }
}

static void add_contexts(struct merger *merger, const struct merge_part *part)
{
    struct summary *sum = merger->sum;
    merger->contexts.indexes.count = 0;
    ARRAY_FOR_EACH (context, &part->summary->contexts) {
        struct summary_context own = {.thread = translate(&merger->threads, context->thread),
                                      .path = translate(&merger->paths, context->path),
                                      .caller = translate(&merger->contexts, context->caller),
                                      .loop = translate(&merger->threads, context->loop - 1) + 1,
                                      .idle = context->idle,
                                      .request = context->request};
        uint64_t key = hash_number(hash_number(hash_number(own.thread, own.loop), own.path),
                                   own.caller * 4ULL + own.request * 2ULL + own.idle);
        uint32_t at = add_index(&merger->contexts, key);
        if (at == sum->contexts.count) {
            *or_die(array_push(&sum->contexts)) = own;
            or_die(array_push(&merger->of_context));
        }
        sum->contexts.items[at].early.count += context->early.count;
        sum->contexts.items[at].early.self_ns += context->early.self_ns;
        for (enum span span = SPAN_RUN; span < end_span(part); span++) {
            context_counters_add(&sum->contexts.items[at].in[span], &context->in[span]);
            join_histogram(&merger->of_context.items[at].calls[span], context->in[span].calls.count,
                           context->in[span].calls.histogram);
        }
    }
}

static void add_samples(struct merger *merger, const struct merge_part *part)
{
    struct summary *sum = merger->sum;
    merger->functions.indexes.count = merger->samples.indexes.count = 0;
    ARRAY_FOR_EACH (name, &part->summary->functions)
        if (add_index(&merger->functions, hash_text(0, *name)) == sum->functions.count)
            *or_die(array_push(&sum->functions)) = keep(sum, *name);
    ARRAY_FOR_EACH (sample, &part->summary->samples) {
        /* These two count from 1, and NO_INDEX + 1 is 0. */
        struct summary_sample own = {.function = translate(&merger->functions, sample->function),
                                     .caller = translate(&merger->samples, sample->caller - 1) + 1,
                                     .context =
                                         translate(&merger->contexts, sample->context - 1) + 1,
                                     .thread = translate(&merger->threads, sample->thread)};
        uint32_t at =
            add_index(&merger->samples,
                      hash_number(hash_number(hash_number(hash_number(0, own.function), own.caller),
                                              own.context),
                                  own.thread));
        if (at == sum->samples.count)
            *or_die(array_push(&sum->samples)) = own;
        for (enum span span = SPAN_RUN; span < end_span(part); span++)
            sum->samples.items[at].self_ns[span] += sample->self_ns[span];
        sum->samples.items[at].unframed_ns += sample->unframed_ns;
    }
}

/* So a rate is summed in the latest window, and the mean in the whole run, as a loop's is. */
static void set_elapsed(struct summary *sum, const struct merge_part *parts, size_t count)
{
    double uptimes_ns = 0, windows_ns = 0, recent = 0;
    for (const struct merge_part *part = parts; part < parts + count; part++) {
        uptimes_ns += (double)part->summary->uptime_ns;
        sum->sampled_ns += part->summary->sampled_ns;
        windows_ns += part->recent ? (double)part->summary->window_ns : 0;
        recent += part->recent;
    }
    sum->uptime_ns = (uint64_t)MIN(uptimes_ns, 1e19);
    sum->window_ns = recent ? (uint64_t)MIN(windows_ns / recent, 1e19) : parts->summary->window_ns;
}

static void finish_threads(struct merger *merger)
{
    struct summary *sum = merger->sum;
    for (size_t i = 0; i < merger->of_thread.count; i++) {
        struct merged_thread *merged = &merger->of_thread.items[i];
        struct frame_counters *frames = sum->threads.items[i].frames;
        for (enum span span = SPAN_RUN; span < SPAN_COUNT; span++) {
            frames[span].work.histogram = keep_histogram(sum, &merged->work[span]);
            frames[span].length_histogram = keep_histogram(sum, &merged->length[span]);
            if (merged->length[span].incomplete)
                frames[span].max_length_ns = 0;
        }
        /* Latest windows are side by side in time, so their rates add up. Whole runs may have
         * followed one another, so they keep the rate of an average process. */
        if (merged->recent_per_second > 0)
            frames[SPAN_RECENT].active_ns =
                1e9 * (double)frames[SPAN_RECENT].work.count / merged->recent_per_second;
    }
    array_free(&merger->of_thread);
}

static void finish_contexts(struct merger *merger)
{
    for (size_t i = 0; i < merger->of_context.count; i++)
        for (enum span span = SPAN_RUN; span < SPAN_COUNT; span++)
            merger->sum->contexts.items[i].in[span].calls.histogram =
                keep_histogram(merger->sum, &merger->of_context.items[i].calls[span]);
    array_free(&merger->of_context);
}

/* Children that each serve one request have a rate only together. */
static void set_rate_of_children(struct summary *sum, const struct merge_part *parts, size_t count)
{
    uint32_t requests = requests_loop(sum);
    if (requests == NO_INDEX || !summary_is_child(parts->summary))
        return;
    served_spans spans = {0};
    for (const struct merge_part *part = parts; part < parts + count; part++)
        served_spans_add(&spans, part->summary);
    sum->threads.items[requests].frames[SPAN_RUN].active_ns = served_spans_ns(&spans);
}

static void merged_list_free(struct merged_list *list)
{
    array_free(&list->indexes);
    map_free(&list->by_key);
}

struct summary *merge_summaries(const struct merge_part *parts, size_t count)
{
    struct summary *sum = or_die(summary_new());
    struct merger merger = {.sum = sum};
    sum->name = keep(sum, parts->summary->name);
    set_elapsed(sum, parts, count);
    sum->last = true;

    for (const struct merge_part *part = parts; part < parts + count; part++) {
        sum->last &= part->summary->last;
        add_paths(&merger, part->summary);
        add_threads(&merger, part);
        add_contexts(&merger, part);
        add_samples(&merger, part);
        for (enum loss loss = 0; loss < LOSS_COUNT; loss++)
            sum->losses[loss] += part->summary->losses[loss];
    }
    finish_threads(&merger);
    finish_contexts(&merger);
    set_rate_of_children(sum, parts, count);

    merged_list_free(&merger.paths);
    merged_list_free(&merger.threads);
    merged_list_free(&merger.contexts);
    merged_list_free(&merger.functions);
    merged_list_free(&merger.samples);
    return sum;
}

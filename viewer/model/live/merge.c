/* Several processes as one: their counters and histograms added up, path by path. */
#include "viewer/model/live/merge.h"

#include "protocol/containers/map.h"
#include "viewer/base/or_die.h"

/* Packed histograms, a space apart, are the packed form of their sum. That takes far less room
 * than a struct histogram for each context. */
struct joined_histograms {
    struct text packed;
    bool incomplete; /* a summary left its own out */
};

/* One of the sum's lists: of paths, threads or contexts. */
struct merged_list {
    struct map places;                          /* by key */
    ARRAY(uint32_t) indexes;                    /* from the current part's to the sum's */
    ARRAY(struct joined_histograms) histograms; /* by index and span */
};

struct merger {
    struct summary *sum;
    struct merged_list paths, threads, contexts;
};

static const char *keep(struct summary *sum, const char *string)
{
    return string ? or_die(summary_keep(sum, string)) : NULL;
}

/* Gives the part's next item its index in the sum. A new key gets the next free one. */
static uint32_t place(struct merged_list *list, uint64_t key)
{
    if (!map_find(&list->places, key))
        or_die(map_put(&list->places, key, list->places.count));
    return *or_die(array_push(&list->indexes)) = (uint32_t)*map_find(&list->places, key);
}

static uint32_t translate(const struct merged_list *list, uint32_t index)
{
    return index < list->indexes.count ? list->indexes.items[index] : NO_INDEX;
}

static void join_histogram(struct merged_list *list, uint32_t index, enum span span,
                           const struct durations *part)
{
    if (!part->count)
        return;
    or_die(array_resize(&list->histograms, list->places.count * SPAN_COUNT));
    struct joined_histograms *joined = &list->histograms.items[index * SPAN_COUNT + span];
    joined->incomplete |= !part->histogram;
    if (!part->histogram || !*part->histogram)
        return;
    text_add(&joined->packed, part->histogram);
    if (text_string(&joined->packed)[text_length(&joined->packed) - 1] != ' ')
        text_add(&joined->packed, " ");
}

/* NULL if a part left its own out: percentiles of only some of the calls would be wrong. */
static const char *keep_histogram(struct summary *sum, const struct joined_histograms *joined)
{
    or_die(!joined->packed.failed);
    return joined->incomplete ? NULL : keep(sum, joined->packed.bytes.items);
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
        if (place(&merger->paths, hash_text(parent, path->name)) == sum->paths.count)
            *or_die(array_push(&sum->paths)) = (struct summary_path){
                keep(sum, path->name), parent, keep(sum, path->file), path->line};
    }
}

uint64_t merge_thread_key(const struct summary_thread *thread)
{
    return hash_text(thread->marks_frames, thread->name);
}

static void add_threads(struct merger *merger, const struct merge_part *part)
{
    struct summary *sum = merger->sum;
    merger->threads.indexes.count = 0;
    ARRAY_FOR_EACH (thread, &part->summary->threads) {
        uint32_t at = place(&merger->threads, merge_thread_key(thread));
        if (at == sum->threads.count)
            *or_die(array_push(&sum->threads)) = (struct summary_thread){
                .name = keep(sum, thread->name), .marks_frames = thread->marks_frames};
        sum->threads.items[at].alive += part->recent ? thread->alive : 0;
        for (enum span span = SPAN_RUN; span < end_span(part); span++) {
            frame_counters_add(&sum->threads.items[at].frames[span], &thread->frames[span]);
            join_histogram(&merger->threads, at, span, &thread->frames[span].work);
        }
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
                                      .idle = context->idle};
        uint64_t key = hash_number(hash_number(own.thread, own.path), own.caller * 2ULL + own.idle);
        uint32_t at = place(&merger->contexts, key);
        if (at == sum->contexts.count)
            *or_die(array_push(&sum->contexts)) = own;
        for (enum span span = SPAN_RUN; span < end_span(part); span++) {
            context_counters_add(&sum->contexts.items[at].in[span], &context->in[span]);
            join_histogram(&merger->contexts, at, span, &context->in[span].calls);
        }
    }
}

static void merged_list_free(struct merged_list *list)
{
    ARRAY_FOR_EACH (joined, &list->histograms)
        text_free(&joined->packed);
    array_free(&list->histograms);
    array_free(&list->indexes);
    map_free(&list->places);
}

struct summary *merge_summaries(const struct merge_part *parts, size_t count)
{
    struct summary *sum = or_die(summary_new());
    struct merger merger = {.sum = sum};
    sum->name = keep(sum, parts->summary->name);
    sum->uptime_ns = parts->summary->uptime_ns;
    sum->window_ns = parts->summary->window_ns;

    for (const struct merge_part *part = parts; part < parts + count; part++) {
        add_paths(&merger, part->summary);
        add_threads(&merger, part);
        add_contexts(&merger, part);
        for (enum loss loss = 0; loss < LOSS_COUNT; loss++)
            sum->losses[loss] += part->summary->losses[loss];
    }
    for (size_t i = 0; i < merger.threads.histograms.count; i++)
        sum->threads.items[i / SPAN_COUNT].frames[i % SPAN_COUNT].work.histogram =
            keep_histogram(sum, &merger.threads.histograms.items[i]);
    for (size_t i = 0; i < merger.contexts.histograms.count; i++)
        sum->contexts.items[i / SPAN_COUNT].in[i % SPAN_COUNT].calls.histogram =
            keep_histogram(sum, &merger.contexts.histograms.items[i]);

    merged_list_free(&merger.paths);
    merged_list_free(&merger.threads);
    merged_list_free(&merger.contexts);
    return sum;
}

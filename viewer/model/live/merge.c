/* Several processes as one: their counters and histograms added up, path by path. */
#include "viewer/model/live/merge.h"

#include "protocol/containers/map.h"
#include "protocol/histogram.h"
#include "viewer/base/or_die.h"

typedef ARRAY(uint32_t) indexes;

/* A histogram is too large to keep one for each context, so each sum lists its terms first. */
struct term {
    const char *packed; /* NULL where a summary left it out */
    uint32_t next;
};

struct merger {
    struct summary *sum;
    struct map path_of, thread_of, context_of;
    indexes paths, threads, contexts; /* from the current part's to the sum's */
    ARRAY(struct term) terms;         /* the first is unused, so that 0 can end a list */
    indexes frame_terms, call_terms;  /* each list's head, by index and span */
};

static const char *keep(struct summary *sum, const char *string)
{
    return string ? or_die(summary_keep(sum, string)) : NULL;
}

/* The index that `key` has; a new key gets `count`. */
static uint32_t index_for(struct map *map, uint64_t key, size_t count)
{
    const uint64_t *known = map_find(map, key);
    if (known)
        return (uint32_t)*known;
    or_die(map_put(map, key, count));
    return (uint32_t)count;
}

static uint32_t translate(const indexes *translation, uint32_t index)
{
    return index == NO_INDEX ? NO_INDEX : translation->items[index];
}

static void add_term(struct merger *merger, uint32_t *terms, const struct durations *part)
{
    if (!part->count)
        return;
    *or_die(array_push(&merger->terms)) = (struct term){part->histogram, *terms};
    *terms = (uint32_t)merger->terms.count - 1;
}

static bool counts_in(const struct merge_part *part, enum span span)
{
    return span == SPAN_RUN || part->recent;
}

static void add_paths(struct merger *merger, const struct summary *part)
{
    struct summary *sum = merger->sum;
    merger->paths.count = 0;
    ARRAY_FOR_EACH (path, &part->paths) {
        uint32_t parent = translate(&merger->paths, path->parent);
        uint32_t at = index_for(&merger->path_of, hash_text(parent, path->name), sum->paths.count);
        if (at == sum->paths.count)
            *or_die(array_push(&sum->paths)) = (struct summary_path){
                keep(sum, path->name), parent, keep(sum, path->file), path->line};
        *or_die(array_push(&merger->paths)) = at;
    }
}

uint64_t merge_thread_key(const struct summary_thread *thread)
{
    return hash_text(thread->marks_frames, thread->name);
}

static void add_threads(struct merger *merger, const struct merge_part *part)
{
    struct summary *sum = merger->sum;
    merger->threads.count = 0;
    ARRAY_FOR_EACH (thread, &part->summary->threads) {
        uint64_t key = merge_thread_key(thread);
        uint32_t at = index_for(&merger->thread_of, key, sum->threads.count);
        if (at == sum->threads.count) {
            *or_die(array_push(&sum->threads)) = (struct summary_thread){
                .name = keep(sum, thread->name), .marks_frames = thread->marks_frames};
            or_die(array_resize(&merger->frame_terms, sum->threads.count * SPAN_COUNT));
        }
        *or_die(array_push(&merger->threads)) = at;

        struct summary_thread *total = &sum->threads.items[at];
        total->alive += part->recent ? thread->alive : 0;
        for (enum span span = 0; span < SPAN_COUNT; span++) {
            if (!counts_in(part, span))
                continue;
            total->frames[span].length_ns += thread->frames[span].length_ns;
            durations_add(&total->frames[span].work, &thread->frames[span].work);
            add_term(merger, &merger->frame_terms.items[at * SPAN_COUNT + span],
                     &thread->frames[span].work);
        }
    }
}

static uint32_t context_for(struct merger *merger, const struct summary_context *context)
{
    struct summary_context own = {.thread = translate(&merger->threads, context->thread),
                                  .path = translate(&merger->paths, context->path),
                                  .caller = translate(&merger->contexts, context->caller),
                                  .idle = context->idle};
    uint64_t key = hash_number(hash_number(own.thread, own.path), own.caller * 2ULL + own.idle);
    struct summary *sum = merger->sum;
    uint32_t at = index_for(&merger->context_of, key, sum->contexts.count);
    if (at == sum->contexts.count) {
        *or_die(array_push(&sum->contexts)) = own;
        or_die(array_resize(&merger->call_terms, sum->contexts.count * SPAN_COUNT));
    }
    return at;
}

static void add_contexts(struct merger *merger, const struct merge_part *part)
{
    merger->contexts.count = 0;
    ARRAY_FOR_EACH (context, &part->summary->contexts) {
        uint32_t at = context_for(merger, context);
        *or_die(array_push(&merger->contexts)) = at;
        for (enum span span = 0; span < SPAN_COUNT; span++) {
            if (!counts_in(part, span))
                continue;
            context_counters_add(&merger->sum->contexts.items[at].in[span], &context->in[span]);
            add_term(merger, &merger->call_terms.items[at * SPAN_COUNT + span],
                     &context->in[span].calls);
        }
    }
}

/* NULL if a term was left out: percentiles of only some of the calls would be wrong. */
static const char *sum_terms(struct merger *merger, uint32_t first, struct histogram *histogram)
{
    histogram_clear(histogram);
    for (uint32_t at = first; at; at = merger->terms.items[at].next) {
        const char *packed = merger->terms.items[at].packed;
        if (!packed || !histogram_add_packed(histogram, packed))
            return NULL;
    }
    struct text packed = {0};
    histogram_pack(histogram, &packed);
    or_die(!packed.failed);
    const char *kept = first ? keep(merger->sum, text_string(&packed)) : NULL;
    text_free(&packed);
    return kept;
}

static void sum_histograms(struct merger *merger)
{
    struct summary *sum = merger->sum;
    struct histogram histogram = {0};
    for (size_t i = 0; i < merger->frame_terms.count; i++)
        sum->threads.items[i / SPAN_COUNT].frames[i % SPAN_COUNT].work.histogram =
            sum_terms(merger, merger->frame_terms.items[i], &histogram);
    for (size_t i = 0; i < merger->call_terms.count; i++)
        sum->contexts.items[i / SPAN_COUNT].in[i % SPAN_COUNT].calls.histogram =
            sum_terms(merger, merger->call_terms.items[i], &histogram);
}

struct summary *merge_summaries(const struct merge_part *parts, size_t count)
{
    struct summary *sum = or_die(summary_new());
    struct merger merger = {.sum = sum};
    or_die(array_push(&merger.terms));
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
    sum_histograms(&merger);

    map_free(&merger.path_of);
    map_free(&merger.thread_of);
    map_free(&merger.context_of);
    array_free(&merger.paths);
    array_free(&merger.threads);
    array_free(&merger.contexts);
    array_free(&merger.terms);
    array_free(&merger.frame_terms);
    array_free(&merger.call_terms);
    return sum;
}

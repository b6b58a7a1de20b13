/* Makes a summary fit the size limit. */
#include "libprof/collect/fit.h"

#include "protocol/codec.h"
#include "protocol/containers/map.h"
#include "protocol/histogram.h"

#include <math.h>

enum {
    LIMIT = SUMMARY_MAX_BYTES - 1, /* the line end follows */
    /* No more than this many contexts can fit, so there is no need to encode them to find out. */
    MOST_THAT_FIT = 40000,
};

static size_t histogram_bytes(const struct summary_context *context)
{
    size_t bytes = 0;
    for (enum span span = SPAN_RUN; span < SPAN_COUNT; span++)
        bytes += context->in[span].calls.histogram ? strlen(context->in[span].calls.histogram) : 0;
    return bytes;
}

static size_t all_histogram_bytes(const struct summary *summary)
{
    size_t bytes = 0;
    ARRAY_FOR_EACH (context, &summary->contexts)
        bytes += histogram_bytes(context);
    return bytes;
}

static void drop_histogram(struct summary *summary, struct summary_context *context)
{
    summary->losses[LOSS_HISTOGRAMS] += histogram_bytes(context) != 0;
    for (enum span span = SPAN_RUN; span < SPAN_COUNT; span++)
        context->in[span].calls.histogram = NULL;
}

/* A rank by the time in its calls, which is as fine as a histogram's buckets. */
static unsigned heat_of(const struct summary_context *context)
{
    return histogram_bucket((uint64_t)fmin(context->in[SPAN_RUN].calls.sum_ns, 0x1p63));
}

/* Without qsort, which calls malloc. */
static void drop_coldest_histograms(struct summary *summary, size_t bytes)
{
    size_t bytes_at[HISTOGRAM_BUCKETS] = {0};
    ARRAY_FOR_EACH (context, &summary->contexts)
        bytes_at[heat_of(context)] += histogram_bytes(context);
    unsigned cut = 0;
    for (; cut < HISTOGRAM_BUCKETS && bytes_at[cut] < bytes; cut++)
        bytes -= bytes_at[cut];
    size_t dropped_at_cut = 0;
    ARRAY_FOR_EACH (context, &summary->contexts) {
        if (heat_of(context) == cut && dropped_at_cut < bytes)
            dropped_at_cut += histogram_bytes(context);
        else if (heat_of(context) >= cut)
            continue;
        drop_histogram(summary, context);
    }
}

/* A fold is for good, so it is not made for the sake of what only this summary has. */
static bool drop_extras(struct summary *summary)
{
    bool any = summary->samples.count;
    summary->samples.count = summary->functions.count = 0;
    ARRAY_FOR_EACH (frame, &summary->slow_frames) {
        ARRAY_FOR_EACH (lane, &frame->detail.lanes) {
            any |= lane->calls.count != 0;
            lane->calls.count = 0;
        }
    }
    return any;
}

/* Paths stand in the order of the contexts that first used them, so the contexts that stay use a
 * run of paths from the start. The rest go. Returns the overflow row's path. */
static uint32_t cut_paths(struct summary *summary, uint32_t most_contexts)
{
    uint32_t kept = 0, overflow = 0;
    for (uint32_t i = 0; i < most_contexts; i++)
        if (summary->contexts.items[i].path >= kept)
            kept = summary->contexts.items[i].path + 1;
    const struct summary_path *paths = summary->paths.items;
    while (overflow < kept &&
           (paths[overflow].parent != NO_INDEX || strcmp(paths[overflow].name, OVERFLOW_NAME) != 0))
        overflow++;
    if (overflow == kept) {
        if (!array_resize(&summary->paths, kept + 1))
            return NO_INDEX;
        summary->paths.items[overflow] = (struct summary_path){OVERFLOW_NAME, NO_INDEX, NULL, 0};
    } else {
        summary->paths.count = kept;
    }

    ARRAY_FOR_EACH (stack, &summary->stacks)
        ARRAY_FOR_EACH (scope, &stack->scopes)
            scope->path = scope->path < kept ? scope->path : overflow;
    ARRAY_FOR_EACH (frame, &summary->slow_frames) {
        frame->request = frame->request < kept ? frame->request : overflow;
        ARRAY_FOR_EACH (blame, &frame->scopes)
            blame->path = blame->path < kept ? blame->path : overflow;
    }
    ARRAY_FOR_EACH (situation, &summary->situations)
        ARRAY_FOR_EACH (blame, &situation->scopes)
            blame->path = blame->path < kept ? blame->path : overflow;
    return overflow;
}

/* Each folded context goes under its nearest caller that stays, so the callers' totals hold. */
static bool fold(struct summary *summary, uint32_t most_contexts)
{
    struct summary_context *contexts = summary->contexts.items;
    uint32_t overflow = cut_paths(summary, most_contexts), count = most_contexts;
    struct map targets = {0};
    ARRAY(struct {
        uint32_t caller;
        uint32_t context;
    }) moved = {0};
    bool fits = overflow != NO_INDEX && array_resize(&moved, summary->contexts.count);
    for (uint32_t i = most_contexts; fits && i < summary->contexts.count; i++) {
        drop_histogram(summary, &contexts[i]);
        struct summary_context folded = contexts[i];
        if (folded.caller != NO_INDEX && folded.caller >= most_contexts)
            folded.caller = moved.items[folded.caller].caller;
        moved.items[i].caller = folded.caller;
        folded.path = overflow;

        uint64_t key =
            (uint64_t)folded.caller << 32 | folded.thread << 2 | folded.request << 1 | folded.idle;
        const uint64_t *target = map_find(&targets, key);
        for (enum span span = SPAN_RUN; target && span < SPAN_COUNT; span++)
            context_counters_add(&contexts[*target].in[span], &folded.in[span]);
        moved.items[i].context = target ? (uint32_t)*target : count;
        if (!target) {
            fits = map_put(&targets, key, count);
            contexts[count++] = folded;
        }
    }
    ARRAY_FOR_EACH (sample, &summary->samples)
        if (fits && sample->context > most_contexts)
            sample->context = moved.items[sample->context - 1].context + 1;
    summary->contexts.count = count;
    map_free(&targets);
    array_free(&moved);
    return fits;
}

bool fit_encode(struct summary *summary, uint32_t *most_contexts, struct text *json)
{
    if (summary->contexts.count > MOST_THAT_FIT && *most_contexts > MOST_THAT_FIT)
        *most_contexts = MOST_THAT_FIT;
    if (summary->contexts.count > *most_contexts && !fold(summary, *most_contexts))
        return false;
    size_t histograms = all_histogram_bytes(summary);
    if (histograms > LIMIT)
        drop_coldest_histograms(summary, histograms - LIMIT);

    while (summary_encode(summary, json) && text_length(json) > LIMIT) {
        size_t length = text_length(json), count = summary->contexts.count;
        text_free(json);
        if (all_histogram_bytes(summary)) {
            /* A little more than is needed, as the count of losses grows longer. */
            drop_coldest_histograms(summary, length - LIMIT + 64);
            continue;
        }
        if (drop_extras(summary))
            continue;
        /* With a tenth to spare, as counters grow longer too. */
        count = count < *most_contexts ? count : *most_contexts;
        *most_contexts = (uint32_t)(count * LIMIT / length * 9 / 10);
        if (!count || !fold(summary, *most_contexts))
            return false;
    }
    text_add(json, "\n");
    return !json->failed;
}

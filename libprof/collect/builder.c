/* Copies the aggregate into a summary: its paths, threads, contexts and gauges. */
#include "libprof/collect/builder.h"

#include "libprof/measure/gauge.h"
#include "libprof/measure/site.h"
#include "protocol/histogram.h"

uint32_t builder_path(struct builder *builder, const struct symbol *path)
{
    uint32_t *numbers = builder->path_numbers.items;
    while (!numbers[path->index]) {
        const struct symbol *next = path; /* the topmost that is missing: parents go first */
        while (next->parent && !numbers[next->parent->index])
            next = next->parent;
        struct summary_path *added = builder_push(builder, &builder->summary->paths);
        if (!added)
            return 0;
        const struct symbol *site = LOAD_ACQUIRE(next->related);
        *added = (struct summary_path){
            .name = next->text,
            .parent = next->parent ? numbers[next->parent->index] - 1 : NO_INDEX,
            .file = site ? site->parent->text : NULL,
            .line = site ? site->number : 0,
        };
        numbers[next->index] = (uint32_t)builder->summary->paths.count;
    }
    return numbers[path->index] - 1;
}

struct packer {
    struct histogram histogram;
    struct text text;
};

/* The aggregate's recent extremes are the run's; a summary leaves those to the histogram. */
static void finish_durations(struct builder *builder, struct packer *packer,
                             const struct span_buckets *histogram, enum span span,
                             struct durations *durations)
{
    if (span == SPAN_RECENT || !durations->count)
        durations->min_ns = durations->max_ns = 0;
    struct buckets *buckets = histogram->buckets[span];
    if (!durations->count || !buckets || histogram->lost)
        return;
    histogram_clear(&packer->histogram);
    for (unsigned bucket = buckets->first; bucket < buckets->end; bucket++)
        if (*buckets_at(buckets, bucket))
            histogram_add(&packer->histogram, bucket, *buckets_at(buckets, bucket));
    text_truncate(&packer->text, 0);
    histogram_pack(&packer->histogram, &packer->text);
    if (text_length(&packer->text))
        durations->histogram = summary_keep(builder->summary, text_string(&packer->text));
    builder->failed |= packer->text.failed || (text_length(&packer->text) && !durations->histogram);
}

uint32_t builder_thread(struct builder *builder, const struct group *group)
{
    uint32_t *number = &builder->thread_numbers[group->index];
    if (!*number) {
        struct summary_thread *added = builder_push(builder, &builder->summary->threads);
        if (!added)
            return 0;
        *added = (struct summary_thread){.name = group->name, .marks_frames = group->marks_frames};
        *number = (uint32_t)builder->summary->threads.count;
    }
    return *number - 1;
}

static const struct group *next_loop(const struct builder *builder)
{
    const struct group *first = NULL;
    for (uint32_t i = 0; i < aggregate.group_count; i++) {
        const struct group *group = aggregate.groups[i];
        if (group->marks_frames && !builder->thread_numbers[i] &&
            (!first || group->first_mark < first->first_mark))
            first = group;
    }
    return first;
}

static void add_loops(struct builder *builder, struct packer *packer)
{
    for (const struct group *group; (group = next_loop(builder));) {
        uint32_t index = builder_thread(builder, group);
        if (builder->failed)
            return;
        struct frame_counters *frames = builder->summary->threads.items[index].frames;
        for (enum span span = SPAN_RUN; span < SPAN_COUNT; span++) {
            frames[span] = group->frames[span];
            finish_durations(builder, packer, &group->histogram, span, &frames[span].work);
        }
    }
}

static void add_contexts(struct builder *builder, struct packer *packer)
{
    struct summary *summary = builder->summary;
    ARRAY(uint32_t) indexes = {0};
    builder->failed |= !array_resize(&indexes, aggregate.entry_count);
    for (struct entry *entry = aggregate.first_entry; entry && !builder->failed;
         entry = entry->next) {
        indexes.items[entry->index] = (uint32_t)summary->contexts.count;
        struct summary_context *context =
            entry->users ? builder_push(builder, &summary->contexts) : NULL;
        if (!context)
            continue;
        context->thread = builder_thread(builder, entry->group);
        context->path = builder_path(builder, entry->path);
        context->caller = entry->caller ? indexes.items[entry->caller->index] : NO_INDEX;
        context->idle = entry->idle;
        entry_enter_window(entry);
        for (enum span span = SPAN_RUN; span < SPAN_COUNT; span++) {
            context->in[span] = entry->in[span];
            finish_durations(builder, packer, &entry->histogram, span, &context->in[span].calls);
        }
        summary->losses[LOSS_HISTOGRAMS] += entry->histogram.lost;
    }
    array_free(&indexes);
}

static void add_gauges(struct builder *builder)
{
    for (unsigned i = 0; i < MAX_GAUGES; i++) {
        struct summary_gauge gauge;
        if (gauge_read(i, &gauge) && builder_push(builder, &builder->summary->gauges))
            builder->summary->gauges.items[builder->summary->gauges.count - 1] = gauge;
    }
}

bool builder_fill(struct summary *summary, uint64_t start_ns)
{
    struct builder builder = {.summary = summary};
    struct packer packer = {0};
    if (!array_resize(&builder.path_numbers, PATH_INDEXES))
        return false;
    add_loops(&builder, &packer);
    add_contexts(&builder, &packer);
    builder_stacks(&builder);
    builder_frames(&builder, start_ns);
    add_gauges(&builder);
    text_free(&packer.text);
    array_free(&builder.path_numbers);
    return !builder.failed;
}

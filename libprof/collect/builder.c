/* Copies the aggregate into a summary: its paths, contexts and gauges. */
#include "libprof/collect/builder.h"

#include "libprof/collect/fiber_reader.h"
#include "libprof/collect/late_loop.h"
#include "libprof/measure/gauge.h"
#include "libprof/measure/site.h"
#include "libprof/measure/suspension.h"
#include "protocol/figures.h"
#include "protocol/histogram.h"

static uint32_t listed_path(const struct builder *builder, const struct symbol *path)
{
    const uint64_t *number = path ? map_find(&builder->path_numbers, path->index) : NULL;
    return number ? (uint32_t)*number : NO_INDEX;
}

uint32_t builder_path(struct builder *builder, const struct symbol *path)
{
    uint32_t number = listed_path(builder, path);
    while (number == NO_INDEX) {
        const struct symbol *next = path; /* the topmost that is missing: parents go first */
        while (next->parent && listed_path(builder, next->parent) == NO_INDEX)
            next = next->parent;
        struct summary_path *added = builder_push(builder, &builder->summary->paths);
        builder->failed |=
            !map_put(&builder->path_numbers, next->index, builder->summary->paths.count - 1);
        if (!added || builder->failed)
            return 0;
        const struct symbol *site = LOAD_ACQUIRE(next->related);
        *added = (struct summary_path){
            .name = next->text,
            .parent = listed_path(builder, next->parent),
            .file = site ? site->parent->text : NULL,
            .line = site ? site->number : 0,
        };
        number = listed_path(builder, path);
    }
    return number;
}

const char *builder_keep(struct builder *builder, const char *string)
{
    const char *copy = summary_keep(builder->summary, string);
    builder->failed |= !copy;
    return copy ? copy : "";
}

const char *builder_keep_packed(struct builder *builder)
{
    builder->failed |= builder->packed.failed;
    return text_length(&builder->packed) ? builder_keep(builder, text_string(&builder->packed))
                                         : NULL;
}

const char *builder_histogram(struct builder *builder, const struct span_buckets *histogram,
                              enum span span)
{
    span_buckets_copy(histogram, span, &builder->histogram);
    text_truncate(&builder->packed, 0);
    histogram_pack(&builder->histogram, &builder->packed);
    return builder_keep_packed(builder);
}

/* The aggregate's recent extremes are the run's; a summary leaves those to the histogram. */
void builder_durations(struct builder *builder, const struct span_buckets *histogram,
                       enum span span, struct durations *durations)
{
    if (span == SPAN_RECENT || !durations->count)
        durations->min_ns = durations->max_ns = 0;
    if (durations->count)
        durations->histogram = builder_histogram(builder, histogram, span);
}

static void add_contexts(struct builder *builder)
{
    struct summary *summary = builder->summary;
    array_reserve(&summary->contexts, aggregate.entry_count + 1);
    builder->failed |= !array_resize(&builder->context_numbers, aggregate.entry_count);
    for (struct entry *entry = aggregate.first_entry; entry && !builder->failed;
         entry = entry->next) {
        builder->context_numbers.items[entry->index] = (uint32_t)summary->contexts.count;
        struct summary_context *context =
            entry->users ? builder_push(builder, &summary->contexts) : NULL;
        if (!context)
            continue;
        context->thread = builder_thread(builder, entry->group);
        context->path = builder_path(builder, entry->path);
        context->caller =
            entry->caller ? builder->context_numbers.items[entry->caller->index] : NO_INDEX;
        const struct group *fibers = fiber_group_of_entry(entry);
        context->loop = fibers ? builder->thread_numbers[fibers->index] : 0;
        context->idle = entry->idle;
        context->request = entry->request;
        entry_enter_window(entry);
        for (enum span span = SPAN_RUN; span < SPAN_COUNT; span++) {
            context->in[span] = entry->in[span];
            builder_durations(builder, &entry->histogram, span, &context->in[span].calls);
        }
        summary->losses[LOSS_HISTOGRAMS] += entry->histogram.lost;
    }
}

/* Which loop leads is known only once the stacks are. */
static void leave_out_early(struct builder *builder)
{
    uint32_t leading = builder->failed ? NO_INDEX : leading_frame_loop(builder->summary);
    for (uint32_t i = 0; leading != NO_INDEX && i < aggregate.group_count; i++) {
        if (builder->thread_numbers[i] != leading + 1 || !aggregate.groups[i]->early)
            continue;
        for (const struct entry *entry = aggregate.first_entry; entry; entry = entry->next) {
            if (!entry->users)
                continue;
            struct summary_context *context =
                &builder->summary->contexts.items[builder->context_numbers.items[entry->index]];
            context->early = late_loop_early(aggregate.groups[i], entry);
            context->in[SPAN_RUN].framed_count -= context->early.count;
            context->in[SPAN_RUN].framed_self_ns -= context->early.self_ns;
        }
    }
}

/* Those of a path go with the first of its contexts that has had any. */
static void add_open_suspensions(struct builder *builder)
{
    struct map by_path = {0};
    for (const struct entry *entry = aggregate.first_entry; entry; entry = entry->next)
        if (entry->open_suspensions)
            builder->failed |=
                !map_put(&by_path, entry->path->index,
                         map_get(&by_path, entry->path->index) + entry->open_suspensions);
    for (const struct entry *entry = aggregate.first_entry;
         by_path.count && entry && !builder->failed; entry = entry->next) {
        uint64_t words =
            entry->open_suspensions && entry->users ? map_get(&by_path, entry->path->index) : 0;
        if (!words)
            continue;
        struct open_suspensions open = suspensions_open(entry->path, words, clock_profile_time());
        struct summary_context *context =
            &builder->summary->contexts.items[builder->context_numbers.items[entry->index]];
        context->waiting = (struct waiting_requests){open.count, clock_ns(open.mean_age)};
        map_put(&by_path, entry->path->index, 0);
    }
    map_free(&by_path);
}

static void add_gauges(struct builder *builder)
{
    for (unsigned i = 0; i < MAX_GAUGES; i++) {
        struct summary_gauge gauge;
        if (gauge_read(i, &gauge))
            builder_add(builder, &builder->summary->gauges, gauge);
    }
}

bool builder_fill(struct summary *summary, uint64_t start_ns, enum summary_use use)
{
    struct builder builder = {.summary = summary};
    builder_loops(&builder, use);
    add_contexts(&builder);
    add_open_suspensions(&builder);
    builder_stacks(&builder);
    leave_out_early(&builder);
    builder_samples(&builder);
    builder_tags(&builder);
    builder_slow_frames(&builder, start_ns, use);
    add_gauges(&builder);
    text_free(&builder.packed);
    map_free(&builder.path_numbers);
    array_free(&builder.context_numbers);
    return !builder.failed;
}

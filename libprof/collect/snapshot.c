/* Copies the ledger into a summary: its paths, threads, contexts and gauges. */
#include "libprof/collect/snapshot.h"

#include "libprof/measure/gauge.h"
#include "libprof/measure/site.h"
#include "protocol/histogram.h"

uint32_t snapshot_path(struct snapshot *snapshot, const struct symbol *path)
{
    uint32_t *numbers = snapshot->path_numbers.items;
    while (!numbers[path->index]) {
        const struct symbol *next = path; /* the topmost that is missing: parents go first */
        while (next->parent && !numbers[next->parent->index])
            next = next->parent;
        struct summary_path *added = snapshot_push(snapshot, &snapshot->summary->paths);
        if (!added)
            return 0;
        const struct symbol *site = ACQUIRE(next->site);
        *added = (struct summary_path){
            .name = next->text,
            .parent = next->parent ? numbers[next->parent->index] - 1 : NO_INDEX,
            .file = site ? site->parent->text : NULL,
            .line = site ? site_line(site) : 0,
        };
        numbers[next->index] = (uint32_t)snapshot->summary->paths.count;
    }
    return numbers[path->index] - 1;
}

struct packer {
    struct histogram histogram;
    struct text text;
};

/* The ledger's recent extremes are the run's; a summary leaves those to the histogram. */
static void finish_durations(struct snapshot *snapshot, struct packer *packer,
                             const struct tally *tally, enum span span, struct durations *durations)
{
    if (span == SPAN_RECENT || !durations->count)
        durations->min_ns = durations->max_ns = 0;
    struct buckets *buckets = tally->buckets[span];
    if (!durations->count || !buckets || tally->histogram_lost)
        return;
    histogram_clear(&packer->histogram);
    for (unsigned bucket = buckets->first; bucket < buckets->end; bucket++)
        if (*buckets_at(buckets, bucket))
            histogram_add(&packer->histogram, bucket, *buckets_at(buckets, bucket));
    text_truncate(&packer->text, 0);
    histogram_pack(&packer->histogram, &packer->text);
    if (text_length(&packer->text))
        durations->histogram = summary_keep(snapshot->summary, text_string(&packer->text));
    snapshot->failed |=
        packer->text.failed || (text_length(&packer->text) && !durations->histogram);
}

uint32_t snapshot_thread(struct snapshot *snapshot, const struct group *group)
{
    uint32_t *number = &snapshot->thread_numbers[group->index];
    if (!*number) {
        struct summary_thread *added = snapshot_push(snapshot, &snapshot->summary->threads);
        if (!added)
            return 0;
        *added = (struct summary_thread){.name = group->name, .marks_frames = group->marks_frames};
        *number = (uint32_t)snapshot->summary->threads.count;
    }
    return *number - 1;
}

static const struct group *next_loop(const struct snapshot *snapshot)
{
    const struct group *first = NULL;
    for (uint32_t i = 0; i < ledger.group_count; i++) {
        const struct group *group = ledger.groups[i];
        if (group->marks_frames && !snapshot->thread_numbers[i] &&
            (!first || group->first_mark < first->first_mark))
            first = group;
    }
    return first;
}

static void add_loops(struct snapshot *snapshot, struct packer *packer)
{
    for (const struct group *group; (group = next_loop(snapshot));) {
        uint32_t index = snapshot_thread(snapshot, group);
        if (snapshot->failed)
            return;
        struct frame_counters *frames = snapshot->summary->threads.items[index].frames;
        for (enum span span = SPAN_RUN; span < SPAN_COUNT; span++) {
            frames[span] = group->frames[span];
            finish_durations(snapshot, packer, &group->tally, span, &frames[span].work);
        }
    }
}

static void add_contexts(struct snapshot *snapshot, struct packer *packer)
{
    struct summary *summary = snapshot->summary;
    ARRAY(uint32_t) indexes = {0};
    snapshot->failed |= !array_resize(&indexes, ledger.entry_count);
    for (struct entry *entry = ledger.first_entry; entry && !snapshot->failed;
         entry = entry->next) {
        indexes.items[entry->index] = (uint32_t)summary->contexts.count;
        struct summary_context *context =
            entry->users ? snapshot_push(snapshot, &summary->contexts) : NULL;
        if (!context)
            continue;
        context->thread = snapshot_thread(snapshot, entry->group);
        context->path = snapshot_path(snapshot, entry->path);
        context->caller = entry->caller ? indexes.items[entry->caller->index] : NO_INDEX;
        context->idle = entry->idle;
        entry_enter_window(entry);
        for (enum span span = SPAN_RUN; span < SPAN_COUNT; span++) {
            context->in[span] = entry->in[span];
            finish_durations(snapshot, packer, &entry->tally, span, &context->in[span].calls);
        }
        summary->losses[LOSS_HISTOGRAMS] += entry->tally.histogram_lost;
    }
    array_free(&indexes);
}

static void add_gauges(struct snapshot *snapshot)
{
    for (unsigned i = 0; i < MAX_GAUGES; i++) {
        struct summary_gauge gauge;
        if (gauge_read(i, &gauge) && snapshot_push(snapshot, &snapshot->summary->gauges))
            snapshot->summary->gauges.items[snapshot->summary->gauges.count - 1] = gauge;
    }
}

bool snapshot_fill(struct summary *summary, uint64_t start_ns)
{
    struct snapshot snapshot = {.summary = summary};
    struct packer packer = {0};
    if (!array_resize(&snapshot.path_numbers, PATH_INDEXES))
        return false;
    add_loops(&snapshot, &packer);
    add_contexts(&snapshot, &packer);
    snapshot_stacks(&snapshot);
    snapshot_frames(&snapshot, start_ns);
    add_gauges(&snapshot);
    text_free(&packer.text);
    array_free(&snapshot.path_numbers);
    return !snapshot.failed;
}

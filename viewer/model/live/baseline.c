/* What each row cost until the user took a baseline, against what it has cost since. */
#include "viewer/model/live/baseline.h"

#include "viewer/base/or_die.h"

/* Of a row, or of a loop's work. */
struct cost_entry {
    uint64_t key;
    struct cost start, latest; /* of the whole run until then */
    struct tally tally;
};

static uint64_t key_of(enum tree_kind tree, const struct row *row)
{
    return hash_number(row->id, tree);
}

static void cost_table_free(struct cost_table *table)
{
    array_free(&table->entries);
    map_free(&table->entry_of);
    *table = (struct cost_table){0};
}

static struct cost_entry *entry_find(const struct cost_table *table, uint64_t key)
{
    const uint64_t *index = map_find(&table->entry_of, key);
    return index ? &table->entries.items[*index] : NULL;
}

static struct cost_entry *entry_add(struct cost_table *table, uint64_t key, struct cost start)
{
    or_die(map_put(&table->entry_of, key, table->entries.count));
    struct cost_entry *entry = or_die(array_push(&table->entries));
    *entry = (struct cost_entry){.key = key, .start = start, .latest = start};
    return entry;
}

static void cost_table_update(struct cost_table *table, uint64_t key, struct cost whole_run)
{
    struct cost_entry *entry = entry_find(table, key);
    if (!entry) {
        /* A new row cost nothing in the frames that its loop ran before this stretch. */
        const struct cost_entry *loop = entry_find(table, whole_run.loop);
        entry =
            entry_add(table, key, (struct cost){0, loop ? loop->start.units : 0, whole_run.loop});
    }
    tally_add(&entry->tally, cost_since(whole_run, entry->latest));
    entry->latest = whole_run;
}

static void cost_table_add(void *context, const struct summary *summary)
{
    struct cost_table *table = context;
    struct figures figures = {0};
    for (enum tree_kind tree = TREE_PATHS; tree <= TREE_CALLS; tree++) {
        or_die(
            figures_compute(&figures, summary, (struct figures_request){tree, NO_INDEX, HALF_CUT}));
        ARRAY_FOR_EACH (row, &figures.rows)
            cost_table_update(table, key_of(tree, row), cost_of_row(&figures, row, SPAN_RUN));
    }
    figures_free(&figures);
    for (uint32_t thread = 0; thread < summary->threads.count; thread++) {
        struct cost work = cost_of_loop(summary, thread, SPAN_RUN);
        if (work.loop)
            cost_table_update(table, work.loop, work);
        if (thread == headline_loop(summary))
            table->headline_key = work.loop;
    }
}

/* In the baseline's own run the stretch starts where the baseline ended; in others, at zero. */
static void restart_after(struct baseline *baseline, uint64_t process_id)
{
    cost_table_free(&baseline->after);
    baseline->after.process_id = process_id;
    if (process_id != baseline->before.process_id)
        return;
    baseline->after.until = baseline->before.until;
    ARRAY_FOR_EACH (entry, &baseline->before.entries)
        entry_add(&baseline->after, entry->key, entry->latest);
}

void baseline_follow(struct baseline *baseline, const struct timeline *timeline,
                     const struct process_view *process)
{
    struct cost_table *after = &baseline->after;
    if (after->process_id != process->id || after->until > process->time)
        restart_after(baseline, process->id);
    timeline_replay(timeline, process, after->until, TALLY_BATCHES, cost_table_add, after);
    if (after->until < process->time)
        after->until = process->time;
}

void baseline_take(struct baseline *baseline, const struct timeline *timeline,
                   const struct process_view *process)
{
    if (baseline->before.process_id == process->id && baseline->before.until >= process->time)
        baseline_clear(baseline);
    baseline_follow(baseline, timeline, process);
    struct cost_table taken = baseline->after;
    baseline->after = (struct cost_table){0};
    baseline_clear(baseline);
    *baseline = (struct baseline){.name = or_die(strdup(process->summary->name)),
                                  .time_ms = process->summary->time_ms,
                                  .before = taken};
}

bool baseline_applies(const struct baseline *baseline, const struct process_view *process)
{
    return baseline->name && strcmp(baseline->name, process->summary->name) == 0;
}

static const struct tally *tally_of(const struct cost_table *table, uint64_t key)
{
    static const struct tally empty;
    const struct cost_entry *entry = entry_find(table, key);
    return entry ? &entry->tally : &empty;
}

static struct change change_of(const struct baseline *baseline, uint64_t before_key, uint64_t key)
{
    /* Until a frame has ended or a summary has come, an absent row does not count as vanished. */
    const struct cost_table *before = &baseline->before, *after = &baseline->after;
    bool too_soon = before->headline_key ? !tally_of(after, after->headline_key)->batch_count
                                         : after->until == before->until;
    const struct tally *since = tally_of(after, key);
    return change_between(too_soon && !since->batch_count ? since : tally_of(before, before_key),
                          since);
}

struct change baseline_change(const struct baseline *baseline, enum tree_kind tree,
                              const struct row *row)
{
    return change_of(baseline, key_of(tree, row), key_of(tree, row));
}

struct change baseline_work_change(const struct baseline *baseline)
{
    return change_of(baseline, baseline->before.headline_key, baseline->after.headline_key);
}

void baseline_clear(struct baseline *baseline)
{
    free(baseline->name);
    cost_table_free(&baseline->before);
    cost_table_free(&baseline->after);
    *baseline = (struct baseline){0};
}

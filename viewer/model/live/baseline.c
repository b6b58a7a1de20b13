/* What each row cost until the user took a baseline, against what it has cost since. */
#include "viewer/model/live/baseline.h"

#include "viewer/base/or_die.h"

static void add_sample(void *context, const struct summary *summary)
{
    struct baseline_side *side = context;
    series_add_summary(&side->series, summary, TREE_FLAT, false);
    side->headline_key = cost_of_loop(summary, headline_loop(summary)).loop;
}

/* In the baseline's own run the stretch starts where the baseline ended; in others, at zero. */
static void reset_after(struct baseline *baseline, uint64_t process_id)
{
    series_table_free(&baseline->after.series);
    baseline->after = (struct baseline_side){.process_id = process_id};
    if (process_id != baseline->before.process_id)
        return;
    baseline->after.until = baseline->before.until;
    ARRAY_FOR_EACH (scope, &baseline->before.series.scopes)
        series_get(&baseline->after.series, scope->id)->total = scope->total;
}

void baseline_follow(struct baseline *baseline, const struct playback *playback,
                     const struct process_view *process)
{
    struct baseline_side *after = &baseline->after;
    if (after->process_id != process->id || after->until > process->time)
        reset_after(baseline, process->id);
    playback_replay(playback, process, after->until, STATS_BATCHES, add_sample, after);
    if (after->until < process->time)
        after->until = process->time;
}

void baseline_take(struct baseline *baseline, const struct playback *playback,
                   const struct process_view *process)
{
    if (baseline->before.process_id == process->id && baseline->before.until >= process->time)
        baseline_clear(baseline);
    baseline_follow(baseline, playback, process);
    struct baseline_side taken = baseline->after;
    baseline->after = (struct baseline_side){0};
    baseline_clear(baseline);
    *baseline = (struct baseline){.name = or_die(strdup(process->summary->name)),
                                  .time_ms = process->summary->time_ms,
                                  .before = taken};
}

bool baseline_applies(const struct baseline *baseline, const struct process_view *process)
{
    return baseline->name && strcmp(baseline->name, process->summary->name) == 0;
}

static const struct cost_stats *stats_of(const struct baseline_side *side, uint64_t key)
{
    static const struct cost_stats empty;
    const struct series *scope = series_find(&side->series, key);
    return scope ? &scope->stats : &empty;
}

static struct change change_of(const struct baseline *baseline, uint64_t before_key, uint64_t key)
{
    /* Until a frame has ended or a summary has come, an absent row does not count as vanished. */
    const struct baseline_side *before = &baseline->before, *after = &baseline->after;
    bool too_soon = before->headline_key ? !stats_of(after, after->headline_key)->batch_count
                                         : after->until == before->until;
    const struct cost_stats *since = stats_of(after, key);
    return change_between(too_soon && !since->batch_count ? since : stats_of(before, before_key),
                          since);
}

struct change baseline_change(const struct baseline *baseline, enum tree_kind tree,
                              const struct row *row)
{
    uint64_t key = series_id_of_row(tree, row);
    if (costs_are_of_other_loops(stats_of(&baseline->before, key)->sum,
                                 stats_of(&baseline->after, key)->sum))
        return change_unjudged(NAN, NAN);
    return change_of(baseline, key, key);
}

struct change baseline_work_change(const struct baseline *baseline)
{
    return change_of(baseline, baseline->before.headline_key, baseline->after.headline_key);
}

void baseline_clear(struct baseline *baseline)
{
    free(baseline->name);
    series_table_free(&baseline->before.series);
    series_table_free(&baseline->after.series);
    *baseline = (struct baseline){0};
}

/* Compares what one scope costs across hosts, builds or runs. */
#include "viewer/cmd/history.h"

#include "protocol/containers/keyed.h"
#include "viewer/base/or_die.h"
#include "viewer/model/change/split.h"
#include "viewer/model/restart.h"
#include "viewer/store/samples.h"

#include <math.h>

struct group {
    const struct past_run *first_run;
    size_t run_count;
    struct cost_stats stats;
    struct split split;
    struct period set_period; /* of the first of the latest runs that went side by side */
    size_t replica_set;
    struct histogram calls;
    struct load load; /* this and the next are of whole runs */
    struct loaded_scope scope;
};

typedef ARRAY(struct group) groups;

static const struct grouping {
    const char *word, *key, *title;
    run_label *label;
    const char *against;
} groupings[] = {
    {"host", "hosts", "HOST", run_host, "the median host"},
    {"build", "builds", "BUILD", run_build, "the build before"},
    {"run", "runs", "RUN", run_uid, "the run before"},
};

static void add_run(const struct scope_history *history, struct group *group,
                    const struct past_run *run, const struct cost_stats *stats)
{
    struct period period = {run->started_ms, run->started_ms + (int64_t)run->uptime_ms};
    if (!group->run_count || !periods_are_side_by_side(period, group->set_period)) {
        group->set_period = period;
        group->replica_set = group->run_count;
    }
    split_add_run(&group->split,
                  (struct run_place){group->run_count, group->run_count, group->replica_set},
                  stats);
    if (!group->run_count++)
        group->first_run = run;
    history_add_calls(history, run, &group->calls);
    if (history->scope->exposure != EXPOSED_TO_NOTHING || cost_unit(history->sum) == PER_REQUEST)
        samples_add_load(history->store, run, history->scope->id, &group->load, &group->scope);
}

/* Leaves out the runs that have no sample of the scope. */
static groups groups_make(const struct scope_history *history, const struct grouping *grouping)
{
    groups made = {0};
    struct map indexes = {0};
    const struct scope_sample *next = history->samples.items, *end = next + history->samples.count;
    while (next < end) {
        const struct past_run *run = next->run;
        struct group *group = NULL;
        struct cost_stats of_run = {0};
        for (; next < end && next->run == run; next++) {
            if (next->cost.units == 0)
                continue;
            group = or_die(keyed_item(&made, &indexes, hash_text(0, grouping->label(run))));
            cost_stats_add(&group->stats, next->cost);
            cost_stats_add(&of_run, next->cost);
        }
        if (group)
            add_run(history, group, run, &of_run);
    }
    ARRAY_FOR_EACH (group, &made) {
        split_pool(&group->split, NULL);
        if (!split_is_uneven(&group->split))
            cost_stats_note_calls(&group->stats, &group->calls, NAN);
    }
    map_free(&indexes);
    return made;
}

static int slowest_first(const void *left, const void *right)
{
    double a = cost_mean_ms(((const struct group *)left)->stats.sum);
    double b = cost_mean_ms(((const struct group *)right)->stats.sum);
    return (a < b) - (a > b);
}

static struct loaded_scope under_load(const struct group *group)
{
    struct cost cost = group->stats.sum;
    cost = (struct cost){cost_mean_ms(cost) * group->scope.cost.units, group->scope.cost.units,
                         cost.loop};
    return (struct loaded_scope){&group->load, cost, group->scope.calls, group->scope.most_wait_ms};
}

/* `reference` is NULL for the group that the others are compared with. */
static struct change change_of(const struct scope_history *history, const struct group *group,
                               const struct group *reference)
{
    if (!reference || costs_are_of_other_loops(reference->stats.sum, group->stats.sum))
        return change_unjudged(NAN, NAN);
    enum exposure exposure = history->scope->exposure;
    struct allowance allowance = load_allows(exposure, under_load(reference), under_load(group));
    load_allow_for_split(&allowance, exposure, cost_mean_ms(reference->stats.sum),
                         split_shift_ms(&reference->split, &group->split));
    return change_beyond(&reference->stats, &group->stats, allowance);
}

static void add_row(struct grid *grid, const struct grouping *grouping, const struct group *group,
                    struct change change)
{
    bool by_run = grouping->label == run_uid;
    char words[32];
    snprintf(words, sizeof words, "%s%s", verdict_name(change.verdict),
             change.basis.kind == BY_NET ? ", net of traffic" : "");
    grid_add_row(
        grid, (struct grid_cell[]){
                  by_run ? NUMBER_CELL(group->first_run->id)
                         : TEXT_CELL(grouping->label(group->first_run)),
                  NUMBER_CELL(group->first_run->started_ms),
                  NUMBER_CELL(group->run_count),
                  NUMBER_CELL(cost_mean_ms(group->stats.sum)),
                  NUMBER_CELL(change.percent),
                  TEXT_CELL(change.verdict != VERDICT_NONE ? verdict_name(change.verdict) : NULL),
                  NUMBER_CELL(change_basis_percent(&change)),
                  TEXT_CELL(*words ? words : NULL),
                  NUMBER_CELL(histogram_quantile_ns(&group->calls, 0.50) / 1e6),
                  NUMBER_CELL(histogram_quantile_ns(&group->calls, 0.99) / 1e6),
              });
}

static void groups_write(const struct scope_history *history, const struct grouping *grouping,
                         groups *made, cJSON *json)
{
    static const char *const titles[] = {
        [PER_CALL] = "per call", [PER_FRAME] = "per frame", [PER_REQUEST] = "per request"};
    bool by_host = grouping->label == run_host, by_run = grouping->label == run_uid;
    const struct grid_column group_columns[] = {
        {grouping->word, grouping->title, by_run ? GRID_FIGURE : GRID_TEXT, .unit = UNIT_COUNT},
        {"started", by_run ? "STARTED" : NULL, .kind = GRID_TIME},
        {"runs", by_run ? NULL : "runs", GRID_FIGURE, .unit = UNIT_COUNT},
        {"mean_ms", titles[cost_unit(history->sum)], GRID_FIGURE, .unit = UNIT_MS},
        {"change_percent", NULL, GRID_SIGNED, .unit = UNIT_PERCENT},
        {"verdict", NULL, .kind = GRID_TEXT},
        {"basis_change_percent", "change", GRID_SIGNED, .unit = UNIT_PERCENT},
        {NULL, "", .kind = GRID_TEXT},
        {"p50_ms", "p50", GRID_FIGURE, .unit = UNIT_ROUGH_MS},
        {"p99_ms", "p99", GRID_FIGURE, .unit = UNIT_ROUGH_MS},
    };
    struct grid grid = GRID_OF(group_columns);
    if (by_host)
        array_sort(made, slowest_first);
    for (size_t i = 0; i < made->count; i++) {
        size_t reference = by_host ? made->count / 2 : i - (i > 0);
        const struct group *group = &made->items[i];
        add_row(&grid, grouping, group,
                change_of(history, group, reference == i ? NULL : &made->items[reference]));
    }
    if (json) {
        grid_add_json(&grid, json, grouping->key);
    } else {
        printf("\nBy %s, against %s\n", grouping->word, grouping->against);
        grid_print(&grid, stdout);
    }
    grid_free(&grid);
}

void history_groups(const struct scope_history *history, const char *by, cJSON *json)
{
    bool told_apart = false;
    for (const struct grouping *grouping = groupings; grouping < groupings + COUNT_OF(groupings);
         grouping++) {
        bool unasked =
            by ? strcmp(by, grouping->word) != 0 : told_apart && grouping->label == run_uid;
        if (unasked && !json)
            continue;
        groups made = groups_make(history, grouping);
        if (json || by || made.count > 1)
            groups_write(history, grouping, &made, json);
        told_apart |= made.count > 1;
        ARRAY_FOR_EACH (group, &made) {
            load_free(&group->load);
            split_free(&group->split);
        }
        array_free(&made);
    }
}

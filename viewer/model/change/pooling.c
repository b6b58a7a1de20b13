/* Pools runs, weighted by their frames or requests. */
#include "viewer/model/change/pooling.h"

#include "protocol/containers/keyed.h"
#include "viewer/base/or_die.h"
#include "viewer/model/change/drift.h"
#include "viewer/model/change/moves.h"
#include "viewer/model/restart.h"
#include "viewer/model/scope_list.h"

#include <math.h>

/* A scope with less of the time is seldom hit when the machine takes the core away. */
#define WITNESS_SHARE 0.01

/* One run on its way into a pooling. */
struct run_pooler {
    struct pooling *pooling;
    int side;
    struct run_samples *samples;
    struct run_place place;
    struct run_course course;
    struct scope_list list;
    struct map index_of_listed; /* from a listed scope's id to that of its pooled one */
};

static uint32_t index_by_id(struct pooling *pooling, uint64_t id, const char *path)
{
    struct pooled_scope *pooled = or_die(keyed_item(&pooling->scopes, &pooling->indexes, id));
    if (!pooled->path)
        *pooled = (struct pooled_scope){
            .path = or_die(strdup(path)), .idle = true, .is_loop = *path != '/'};
    return (uint32_t)(pooled - pooling->scopes.items);
}

/* The same path, as when both lead, counts for less than the same name. 0 if nothing fits. */
static double likeness(struct run_pooler *run, const struct listed_scope *loop,
                       const struct loop_identity *identity, const struct pooled_scope *known)
{
    bool same_path = strcmp(known->path, scope_list_path(&run->list, loop)) == 0;
    return loop_identity_likeness(identity, &known->identity) + 0.5 * same_path;
}

struct loop_match {
    const struct listed_scope *loop;
    uint32_t index;
    double likeness;
};

static int most_alike_first(const void *left, const void *right)
{
    const struct loop_match *a = left, *b = right;
    if (a->likeness != b->likeness)
        return a->likeness < b->likeness ? 1 : -1;
    if (a->loop != b->loop)
        return a->loop < b->loop ? -1 : 1;
    return a->index < b->index ? -1 : 1;
}

static bool is_frame_loop(const struct run_pooler *run, const struct listed_scope *scope)
{
    return !scope->row && !loop_is_requests(run->list.figures.summary, scope->thread);
}

static void match_loops(struct run_pooler *run)
{
    const struct pooling *pooling = run->pooling;
    ARRAY(struct loop_match) matches = {0};
    ARRAY_FOR_EACH (loop, &run->list.scopes) {
        if (!is_frame_loop(run, loop))
            continue;
        struct loop_identity identity = {0};
        loop_identity_add_run(&identity, &run->list.figures, loop->thread);
        for (uint32_t i = 0; i < pooling->scopes.count; i++)
            if (path_is_frames(pooling->scopes.items[i].path))
                *or_die(array_push(&matches)) = (struct loop_match){
                    loop, i, likeness(run, loop, &identity, &pooling->scopes.items[i])};
        loop_identity_free(&identity);
    }
    array_sort(&matches, most_alike_first);
    struct map taken = {0};
    ARRAY_FOR_EACH (match, &matches)
        if (match->likeness > 0 && !map_find(&taken, match->index) &&
            !map_find(&run->index_of_listed, match->loop->id))
            or_die(map_put(&taken, match->index, true) &&
                   map_put(&run->index_of_listed, match->loop->id, match->index));
    map_free(&taken);
    array_free(&matches);
}

/* A loop that matched no other is new, even if another has its path. */
static uint32_t index_of(struct run_pooler *run, const struct listed_scope *scope)
{
    const uint64_t *known = map_find(&run->index_of_listed, scope->id);
    if (known)
        return (uint32_t)*known;
    const char *path = scope_list_path(&run->list, scope);
    uint64_t id = scope->id;
    if (is_frame_loop(run, scope) && map_find(&run->pooling->indexes, id)) {
        id = hash_number(id, run->pooling->scopes.count);
        path = scope_list_named_loop_path(&run->list, scope->thread);
    }
    uint32_t index = index_by_id(run->pooling, id, path);
    or_die(map_put(&run->index_of_listed, scope->id, index));
    return index;
}

static uint64_t series_id(const struct run_pooler *run, const struct listed_scope *scope)
{
    return scope->row ? series_id_of_row(TREE_PATHS, scope->row)
                      : cost_of_loop(run->list.figures.summary, scope->thread).loop;
}

static const struct cost_stats *sampled(const struct run_pooler *run, uint64_t id)
{
    return series_stats(&run->samples->series, id);
}

/* A scope that mostly calls others would only repeat them. */
static void find_course(struct run_pooler *run)
{
    double all_ms = 0;
    ARRAY_FOR_EACH (scope, &run->list.scopes)
        all_ms += scope->row && !scope->idle ? fmax(scope->figures.self_ms, 0) : 0;
    run->course = (struct run_course){{0}, &run->samples->core_wait, &run->samples->served};
    ARRAY_FOR_EACH (scope, &run->list.scopes) {
        if (!scope->row || scope->idle ||
            !(scope->figures.self_ms > fmax(WITNESS_SHARE * all_ms, scope->figures.total_ms / 2)))
            continue;
        const struct cost_stats *stats = sampled(run, series_id(run, scope));
        if (stats->batch_count > 1)
            *or_die(array_push(&run->course.witnesses)) = stats;
    }
}

/* The samples give the noise; the mean is the run's own, even where they left time out. */
static struct cost_stats stats_of(struct run_pooler *run, const struct listed_scope *scope)
{
    uint64_t whole = series_id(run, scope);
    bool is_part = scope->row && scope->thread != NO_INDEX;
    uint64_t id = is_part ? series_id_in_loop(scope->row, scope->measure.cost) : whole;
    struct cost_stats stats = drift_find(sampled(run, id), sampled(run, series_id_of_floor(whole)),
                                         scope->figures.min_ms, &run->course);
    if (!stats.batch_count || cost_unit(stats.sum) != cost_unit(scope->measure.cost))
        cost_stats_add(&stats, scope->measure.cost);
    stats.sum = scope->measure.cost;
    struct histogram calls = {0};
    scope_list_histogram(&run->list, scope, &calls);
    cost_stats_note_calls(&stats, &calls,
                          scope->figures.rough_extremes ? NAN : scope->figures.min_ms);
    return stats;
}

static void pool_loop(struct run_pooler *run, const struct listed_scope *loop,
                      struct pooled_scope *pooled)
{
    const struct summary *summary = run->list.figures.summary;
    struct lengths **lengths = &pooled->sides[run->side].lengths;
    *lengths = *lengths ? *lengths : or_die(calloc(1, sizeof **lengths));
    lengths_merge(*lengths, &run->samples->lengths.items[loop_number(summary, loop->thread)]);
    if (!is_frame_loop(run, loop))
        return;
    loop_identity_add_run(&pooled->identity, &run->list.figures, loop->thread);
    run->pooling->loads[run->side].frames += loop->measure.calls;
}

static void free_splits(struct pooled_side *side)
{
    split_free(&side->split);
    split_free(&side->suspended_split);
}

static void pool_scope(struct run_pooler *run, const struct listed_scope *scope, uint32_t index)
{
    const struct measure *measure = &scope->measure;
    const struct listed_scope *unit = scope_list_unit(&run->list, scope);
    uint32_t unit_index = unit ? index_of(run, unit) : NO_INDEX;
    struct pooled_scope *pooled = &run->pooling->scopes.items[index];
    pooled->idle &= scope->idle;
    pooled->exposure = measure->exposure > pooled->exposure ? measure->exposure : pooled->exposure;
    if (!scope->row)
        pool_loop(run, scope, pooled);
    struct load *load = &run->pooling->loads[run->side];
    if (scope->row && measure->is_unit) {
        const struct request_kind *kind = &run->list.measures.kinds.by_path.items[measure->kind];
        load_add_requests(load, scope->id, measure->calls, measure->cost.ms);
        load_add_suspension(load, scope->id, measure->calls, kind->in[SPAN_RUN].suspended_ns / 1e6);
    }
    if (scope->row && !scope->idle)
        load_add_path(load, scope->id, pooled->path, measure->cost.ms);
    if (measure->exposure == EXPOSED_TO_TRAFFIC)
        load->outer_calls += fmax(measure->calls, 0);
    run->pooling->pools[run->side].scoped_ms += scope->idle ? 0 : fmax(scope->figures.self_ms, 0);

    /* The rest follows cost_stats_merge in which runs count. */
    struct pooled_side *side = &pooled->sides[run->side];
    if (cost_unit(measure->cost) < cost_unit(side->stats.sum))
        return;
    if (cost_unit(measure->cost) > cost_unit(side->stats.sum)) {
        free_splits(side);
        *side = (struct pooled_side){.lengths = side->lengths};
    }
    struct cost_stats stats = stats_of(run, scope);
    cost_stats_merge(&side->stats, &stats);
    split_add_run(&side->split, run->place, &stats);
    const struct cost_stats *suspended =
        sampled(run, series_id_of_suspension(series_id(run, scope)));
    stats = drift_find(suspended, suspended, NAN, &run->course);
    split_add_run(&side->suspended_split, run->place, &stats);
    side->unit = unit_index;
    side->calls += fmax(measure->calls, 0);
    side->self_ms += fmax(scope->figures.self_ms, 0);
    side->loop_busy_ms += scope->figures.framed_work_ms;
}

static uint64_t part_key(const struct summary *summary, uint64_t row_id, uint32_t thread)
{
    return hash_number(hash_number(row_id, (uintptr_t)summary), thread);
}

static uint32_t index_of_part(struct run_pooler *run, const struct listed_scope *part,
                              uint32_t loop)
{
    struct text path = {0};
    text_addf(&path, "%s (in %s)", scope_list_path(&run->list, part),
              run->list.figures.summary->threads.items[part->thread].name);
    uint32_t index = index_by_id(run->pooling, hash_number(part->id, loop), text_string(&path));
    text_free(&path);
    return index;
}

/* A path that runs in several loops is compared in each. Its plain name stays with the loop that
 * had most of it in the first run, wherever it has most in the others. */
static void pool_in_each_loop(struct run_pooler *run, const struct listed_scope *scope)
{
    struct measure each[MEASURED_LOOPS];
    size_t count = scope->row ? measure_in_each_loop(&run->list.measures, scope->row, each) : 1;
    uint32_t whole = index_of(run, scope), loops[MEASURED_LOOPS];
    if (count == 1) {
        pool_scope(run, scope, whole);
        return;
    }
    const struct pooled_side *sides = run->pooling->scopes.items[whole].sides;
    struct pooled_side known = sides[!sides[0].stats.sum.loop];
    size_t plain = 0;
    for (size_t i = 0; i < count; i++) {
        struct listed_scope part = {.measure = each[i]};
        loops[i] = index_of(run, scope_list_unit(&run->list, &part));
        plain = known.stats.sum.loop && known.unit == loops[i] ? i : plain;
    }
    for (size_t i = 0; i < count; i++) {
        struct listed_scope part = scope_list_part(&run->list, scope, each[i]);
        uint32_t index = i == plain ? whole : index_of_part(run, &part, loops[i]);
        pool_scope(run, &part, index);
        or_die(map_put(&run->pooling->part_indexes,
                       part_key(run->list.figures.summary, scope->id, part.thread), index));
    }
}

static void pool_splits(struct pooling *pooling, int index)
{
    ARRAY_FOR_EACH (scope, &pooling->scopes) {
        struct pooled_side *side = &scope->sides[index];
        const struct split *unit = scope->is_loop || !side->stats.sum.loop
                                       ? NULL
                                       : &pooling->scopes.items[side->unit].sides[index].split;
        side->stats = split_pool(&side->split, unit);
        side->suspended = split_pool(&side->suspended_split, unit);
    }
}

/* The first of the runs that went beside this one. `firsts` has the latest such for each key. */
static size_t first_beside(const side_runs *runs, size_t run, struct map *firsts, uint64_t key)
{
    const uint64_t *first = map_find(firsts, key);
    if (first && runs_are_side_by_side(runs->items[run], runs->items[*first]))
        return *first;
    or_die(map_put(firsts, key, run));
    return run;
}

static struct run_place place_of(const side_runs *runs, size_t run, struct map *firsts)
{
    uint64_t host = hash_text(0, runs->items[run]->summary->host);
    return (struct run_place){run, first_beside(runs, run, firsts, host),
                              first_beside(runs, run, firsts, 0)};
}

static void pool_side(struct pooling *pooling, int side, const side_runs *runs, struct moves *moves)
{
    pooling->pools[side] = pool_of_runs(runs);
    struct run_pooler pooler = {pooling, .side = side};
    struct map firsts = {0};
    ARRAY_FOR_EACH (run, runs) {
        pooler.samples = (*run)->data;
        pooler.place = place_of(runs, (size_t)(run - runs->items), &firsts);
        scope_list_fill(&pooler.list, (*run)->summary);
        match_loops(&pooler);
        find_course(&pooler);
        ARRAY_FOR_EACH (scope, &pooler.list.scopes)
            pool_in_each_loop(&pooler, scope);
        map_free(&pooler.index_of_listed);
        array_free(&pooler.course.witnesses);
        moves_add_run(moves, side, &pooler.list.figures);
    }
    pooling->loads[side].busy = pooling->pools[side].busy;
    pooling->loads[side].runs = (double)runs->count;
    pooling->loads[side].wall_ms = pooling->pools[side].uptime_ms;
    pooling->loads[side].served_ms =
        1000 * pooling->pools[side].requests / pooling->pools[side].per_second;
    scope_list_free(&pooler.list);
    map_free(&firsts);
    pool_splits(pooling, side);
}

struct moved_run {
    struct pooling *pooling;
    int side;
    const struct summary *summary;
};

static void take_moved(void *context, const struct figures *moved, const struct row *row)
{
    const struct moved_run *run = context;
    struct pooled_scope *scopes = run->pooling->scopes.items;
    bool in_parts = false;
    for (uint32_t loop = 0; loop < run->summary->threads.count; loop++) {
        const uint64_t *index =
            map_find(&run->pooling->part_indexes, part_key(run->summary, row->id, loop));
        in_parts |= index != NULL;
        if (index)
            scopes[*index].sides[run->side].moved_ms +=
                figures_row_cost(moved, row, loop, SPAN_RUN).total_ms;
    }
    if (!in_parts)
        scopes[*map_find(&run->pooling->indexes, row->id)].sides[run->side].moved_ms +=
            row->in[SPAN_RUN].total_ms;
}

struct pooling pooling_make(const side_runs runs[2])
{
    struct pooling pooling = {0};
    struct moves moves = {0};
    for (int side = 0; side < 2; side++)
        pool_side(&pooling, side, &runs[side], &moves);
    ARRAY_FOR_EACH (scope, &pooling.scopes) {
        for (int side = 0; side < 2; side++) {
            struct pooled_side *own = &scope->sides[side], *other = &scope->sides[!side];
            if (split_may_lack_fastest(&own->split, &other->split))
                own->stats.fastest = (struct fastest_call){0};
            if (strcmp(scope->path, REQUEST_PATH) == 0)
                pooling.loads[side].crowding = split_crowding(&other->split, &own->split);
        }
    }
    moves_match(&moves);
    for (int side = 0; side < 2; side++)
        ARRAY_FOR_EACH (run, &runs[side])
            moves_of_run(&moves, side, (*run)->summary, take_moved,
                         &(struct moved_run){&pooling, side, (*run)->summary});
    moves_free(&moves);
    return pooling;
}

void pooling_free(struct pooling *pooling)
{
    ARRAY_FOR_EACH (scope, &pooling->scopes) {
        free(scope->path);
        loop_identity_free(&scope->identity);
        for (int side = 0; side < 2; side++) {
            free(scope->sides[side].lengths);
            free_splits(&scope->sides[side]);
        }
    }
    array_free(&pooling->scopes);
    map_free(&pooling->indexes);
    map_free(&pooling->part_indexes);
    load_free(&pooling->loads[0]);
    load_free(&pooling->loads[1]);
}

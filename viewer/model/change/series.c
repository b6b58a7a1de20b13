/* Turns each scope's cumulative cost into samples. */
#include "viewer/model/change/series.h"

#include "protocol/containers/keyed.h"
#include "viewer/base/or_die.h"

#include <math.h>

struct series *series_find(const struct series_table *table, uint64_t id)
{
    const uint64_t *index = map_find(&table->indexes, id);
    return index ? &table->scopes.items[*index] : NULL;
}

const struct cost_stats *series_stats(const struct series_table *table, uint64_t id)
{
    static const struct cost_stats empty;
    const struct series *scope = series_find(table, id);
    return scope ? &scope->stats : &empty;
}

struct series *series_get(struct series_table *table, uint64_t id)
{
    size_t count = table->scopes.count;
    struct series *scope = or_die(keyed_item(&table->scopes, &table->indexes, id));
    if (table->scopes.count > count)
        *scope = (struct series){.id = id, .loop = NO_INDEX};
    return scope;
}

/* An empty cost if the scope went from one loop to another. */
static struct cost cost_since(struct cost now, struct cost earlier)
{
    if (earlier.units == 0)
        return now;
    if (now.loop != earlier.loop || now.units <= earlier.units)
        return (struct cost){0};
    return (struct cost){fmax(now.ms - earlier.ms, 0), now.units - earlier.units, now.loop};
}

static void advance_scope(const struct series_table *table, struct series *scope)
{
    struct cost now = scope->reported;
    const uint64_t *index = now.loop ? map_find(&table->loops, now.loop) : NULL;
    if (index)
        scope->loop = (uint32_t)*index;

    if (scope->is_loop || scope->loop == NO_INDEX || (now.loop && scope->total.loop)) {
        scope->sample = cost_since(now, scope->total);
        cost_stats_add(&scope->stats, scope->sample);
    } else {
        /* It is not in its loop's frames, or has only now come into them. */
        const struct series *loop = &table->scopes.items[scope->loop];
        scope->sample = (struct cost){now.loop ? now.ms : 0, loop->sample.units, loop->sample.loop};
        if (now.loop)
            cost_stats_add(&scope->stats, (struct cost){now.ms, loop->stats.sum.units, now.loop});
    }
    if (now.units > 0)
        scope->total = now;
    scope->sample_calls = fmax(scope->reported_calls - scope->total_calls, 0);
    scope->total_calls += scope->sample_calls;
    scope->reported = (struct cost){0};
    scope->reported_calls = 0;
}

void series_advance(struct series_table *table)
{
    for (size_t i = 0; i < table->scopes.count; i++) {
        struct series *scope = &table->scopes.items[i];
        if (!scope->is_loop)
            continue;
        scope->key = scope->reported.loop ? scope->reported.loop : scope->key;
        or_die(map_put(&table->loops, scope->key, i));
        advance_scope(table, scope);
    }
    ARRAY_FOR_EACH (scope, &table->scopes)
        if (!scope->is_loop)
            advance_scope(table, scope);
}

uint64_t series_id_of_row(enum tree_kind tree, const struct row *row)
{
    return hash_number(row->id, tree);
}

uint64_t series_id_of_suspension(uint64_t id)
{
    return hash_text(id, "suspended");
}

uint64_t series_id_of_floor(uint64_t id)
{
    return hash_text(id, "floor");
}

uint64_t series_id_in_loop(const struct row *row, struct cost cost)
{
    return hash_number(series_id_of_row(TREE_PATHS, row), cost.loop);
}

static void report(struct series *scope, struct measure measure, bool is_loop)
{
    scope->reported = measure.cost;
    scope->is_loop = is_loop;
}

static void report_floor(struct series_table *table, uint64_t id, struct measure measure,
                         double fastest_ms)
{
    if (!(fastest_ms > 0))
        return;
    struct series *floor = series_get(table, series_id_of_floor(id));
    floor->reported = measure.cost;
    floor->reported.ms = floor->total.ms + (measure.calls - floor->total_calls) * fastest_ms;
    floor->reported_calls = measure.calls;
}

static double fastest_frame_ms(const struct summary_thread *loop)
{
    const char *packed = loop->frames[SPAN_RECENT].work.histogram;
    struct histogram histogram = {0};
    histogram_add_packed(&histogram, packed ? packed : "");
    return histogram_quantile_ns(&histogram, 0) / 1e6;
}

void series_add_summary(struct series_table *table, const struct summary *summary,
                        enum tree_kind last_tree, bool with_floors)
{
    struct figures figures = {0};
    struct measures measures = {0};
    double suspended_ms = 0;
    for (enum tree_kind tree = TREE_PATHS; tree <= last_tree; tree++) {
        or_die(figures_compute(&figures, summary,
                               (struct figures_request){tree, NO_INDEX, HALF_CUT, false}));
        measures_prepare(&measures, &figures);
        ARRAY_FOR_EACH (row, &figures.rows) {
            struct measure each[MEASURED_LOOPS];
            size_t count = measure_in_each_loop(&measures, row, each);
            uint64_t id = series_id_of_row(tree, row);
            report(series_get(table, id), each[0], each[0].is_unit && tree == TREE_PATHS);
            if (tree != TREE_PATHS)
                continue;
            if (with_floors)
                report_floor(table, id, each[0], row->in[SPAN_RECENT].min_ms);
            struct cost suspended = cost_of_suspension(&measures, row, each[0]);
            if (suspended.ms > 0)
                series_get(table, series_id_of_suspension(id))->reported = suspended;
            suspended_ms += row->idle ? 0 : suspended.ms;
            for (size_t i = 0; count > 1 && i < count; i++)
                report(series_get(table, series_id_in_loop(row, each[i].cost)), each[i], false);
        }
    }
    for (uint32_t thread = 0; thread < summary->threads.count; thread++) {
        uint64_t id = cost_of_loop(summary, thread).loop;
        if (!id)
            continue;
        struct measure measure = measure_of_loop(&measures, thread);
        report(series_get(table, id), measure, measure.is_unit);
        if (with_floors)
            report_floor(table, id, measure, fastest_frame_ms(&summary->threads.items[thread]));
        if (thread == measures.requests)
            series_get(table, series_id_of_suspension(id))->reported =
                (struct cost){suspended_ms, measure.cost.units, id};
    }
    measures_free(&measures);
    figures_free(&figures);
    series_advance(table);
}

void series_restart(struct series_table *table)
{
    ARRAY_FOR_EACH (scope, &table->scopes) {
        scope->total = (struct cost){0};
        scope->total_calls = 0;
        scope->stats = (struct cost_stats){0};
    }
}

void series_table_free(struct series_table *table)
{
    ARRAY_FOR_EACH (scope, &table->scopes)
        free(scope->path);
    array_free(&table->scopes);
    map_free(&table->indexes);
    map_free(&table->loops);
}

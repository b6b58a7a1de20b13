/* Pools runs, weighted by their frames or requests, and finds each loop again in other runs. */
#include "viewer/model/change/pooling.h"

#include "protocol/containers/keyed.h"
#include "viewer/base/or_die.h"
#include "viewer/model/change/moves.h"
#include "viewer/model/change/series.h"
#include "viewer/model/scope_list.h"

#include <math.h>

/* What a side keeps of a run's summaries. */
struct run_samples {
    struct series_table series;
    ARRAY(struct lengths) lengths; /* by the number of the loop */
    uint64_t last_slow_request;    /* its id */
    double disturbed_ms;           /* of requests */
};

static void release_samples(void *context, void *data)
{
    (void)context;
    struct run_samples *samples = data;
    series_table_free(&samples->series);
    array_free(&samples->lengths);
    free(samples);
}

struct fleet side_new(void)
{
    return (struct fleet){.release = release_samples, .unlimited = true};
}

void side_add_sample(struct process *process)
{
    if (!process)
        return;
    if (!process->data)
        process->data = or_die(calloc(1, sizeof(struct run_samples)));
    struct run_samples *samples = process->data;
    const struct summary *summary = process->summary;
    series_add_summary(&samples->series, summary, TREE_PATHS);
    for (uint32_t thread = 0; thread < summary->threads.count; thread++) {
        if (cost_unit(cost_of_loop(summary, thread)) != PER_FRAME)
            continue;
        uint32_t number = loop_number(summary, thread);
        if (number >= samples->lengths.count)
            or_die(array_resize(&samples->lengths, number + 1));
        lengths_add_summary(&samples->lengths.items[number], summary, thread);
    }
    ARRAY_FOR_EACH (frame, &summary->slow_frames) {
        if (!loop_is_requests(summary, frame->thread) || frame->id <= samples->last_slow_request)
            continue;
        samples->last_slow_request = frame->id;
        samples->disturbed_ms += slow_frame_disturbed_ms(frame);
    }
}

/* One run on its way into a pooling. */
struct run_pooler {
    struct pooling *pooling;
    int side;
    struct run_samples *samples;
    struct scope_list list;
    struct map place_of_listed; /* from a listed scope's id to that of its pooled one */
};

static uint32_t place_by_id(struct pooling *pooling, uint64_t id, const char *path)
{
    struct pooled_scope *pooled = or_die(keyed_item(&pooling->scopes, &pooling->places, id));
    if (!pooled->path)
        *pooled = (struct pooled_scope){
            .path = or_die(strdup(path)), .idle = true, .is_loop = *path != '/'};
    return (uint32_t)(pooled - pooling->scopes.items);
}

static void top_scopes_add(struct map *ids, const struct figures *figures, uint32_t thread)
{
    for (size_t i = 0; i < figures->summary->contexts.count; i++) {
        const struct summary_context *context = &figures->summary->contexts.items[i];
        if (context->thread == thread && context->caller == NO_INDEX &&
            context->in[SPAN_RUN].calls.count)
            or_die(map_put(ids, figures->rows.items[figures->row_of_context.items[i]].id, true));
    }
}

/* What a loop runs says most about it, then its name, and last that it leads. 0 if nothing fits. */
static double likeness(struct run_pooler *run, const struct listed_scope *loop,
                       const struct map *top_scopes, const struct pooled_scope *known)
{
    double shared = 0;
    ARRAY_FOR_EACH (row, &run->list.figures.rows)
        shared += map_find(top_scopes, row->id) && map_find(&known->top_scopes, row->id);
    double either = (double)(top_scopes->count + known->top_scopes.count) - shared;
    const char *name = run->list.figures.summary->threads.items[loop->thread].name;
    return 4 * shared / fmax(either, 1) + (known->name_key == thread_name_key(name)) +
           0.5 * (strcmp(known->path, scope_list_path(&run->list, loop)) == 0);
}

struct loop_match {
    const struct listed_scope *loop;
    uint32_t place;
    double likeness;
};

static int likest_first(const void *left, const void *right)
{
    const struct loop_match *a = left, *b = right;
    if (a->likeness != b->likeness)
        return a->likeness < b->likeness ? 1 : -1;
    if (a->loop != b->loop)
        return a->loop < b->loop ? -1 : 1;
    return a->place < b->place ? -1 : 1;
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
        struct map top_scopes = {0};
        top_scopes_add(&top_scopes, &run->list.figures, loop->thread);
        for (uint32_t i = 0; i < pooling->scopes.count; i++)
            if (path_is_frames(pooling->scopes.items[i].path))
                *or_die(array_push(&matches)) = (struct loop_match){
                    loop, i, likeness(run, loop, &top_scopes, &pooling->scopes.items[i])};
        map_free(&top_scopes);
    }
    array_sort(&matches, likest_first);
    struct map taken = {0};
    ARRAY_FOR_EACH (match, &matches)
        if (match->likeness > 0 && !map_find(&taken, match->place) &&
            !map_find(&run->place_of_listed, match->loop->id))
            or_die(map_put(&taken, match->place, true) &&
                   map_put(&run->place_of_listed, match->loop->id, match->place));
    map_free(&taken);
    array_free(&matches);
}

/* A loop that matched no other is new, even if another has its path. */
static uint32_t place_of(struct run_pooler *run, const struct listed_scope *scope)
{
    const uint64_t *known = map_find(&run->place_of_listed, scope->id);
    if (known)
        return (uint32_t)*known;
    const char *path = scope_list_path(&run->list, scope);
    uint64_t id = scope->id;
    if (is_frame_loop(run, scope) && map_find(&run->pooling->places, id)) {
        id = hash_number(id, run->pooling->scopes.count);
        path = scope_list_named_loop_path(&run->list, scope->thread);
    }
    uint32_t place = place_by_id(run->pooling, id, path);
    or_die(map_put(&run->place_of_listed, scope->id, place));
    return place;
}

/* The samples give the noise; the mean is the run's own, even where they left time out. */
static struct cost_stats stats_of(struct run_pooler *run, const struct listed_scope *scope)
{
    const struct summary *summary = run->list.figures.summary;
    uint64_t id = scope->row ? series_id_of_row(TREE_PATHS, scope->row)
                             : cost_of_loop(summary, scope->thread).loop;
    struct cost_stats stats = series_get(&run->samples->series, id)->stats;
    if (!stats.batch_count || cost_unit(stats.sum) != cost_unit(scope->measure.cost))
        cost_stats_add(&stats, scope->measure.cost);
    stats.sum = scope->measure.cost;
    struct histogram calls = {0};
    scope_list_histogram(&run->list, scope, &calls);
    cost_stats_note_calls(&stats, &calls,
                          scope->figures.rough_extremes ? NAN : scope->figures.min_ms);
    return stats;
}

static void pool_frame_loop(struct run_pooler *run, const struct listed_scope *loop,
                            struct pooled_scope *pooled)
{
    const struct summary *summary = run->list.figures.summary;
    top_scopes_add(&pooled->top_scopes, &run->list.figures, loop->thread);
    pooled->name_key = thread_name_key(summary->threads.items[loop->thread].name);
    struct lengths **lengths = &pooled->sides[run->side].lengths;
    *lengths = *lengths ? *lengths : or_die(calloc(1, sizeof **lengths));
    lengths_merge(*lengths, &run->samples->lengths.items[loop_number(summary, loop->thread)]);
    run->pooling->loads[run->side].frames += loop->measure.calls;
}

static void pool_scope(struct run_pooler *run, const struct listed_scope *scope)
{
    const struct measure *measure = &scope->measure;
    const struct listed_scope *unit = scope_list_unit(&run->list, scope);
    uint32_t place = place_of(run, scope), unit_place = unit ? place_of(run, unit) : NO_INDEX;
    struct pooled_scope *pooled = &run->pooling->scopes.items[place];
    pooled->idle &= scope->idle;
    pooled->exposure = measure->exposure > pooled->exposure ? measure->exposure : pooled->exposure;
    if (is_frame_loop(run, scope))
        pool_frame_loop(run, scope, pooled);
    if (scope->row && measure->is_unit)
        load_add_requests(&run->pooling->loads[run->side], scope->id, measure->calls,
                          measure->cost.ms);
    run->pooling->pools[run->side].scoped_ms += scope->idle ? 0 : fmax(scope->figures.self_ms, 0);

    /* The rest follows cost_stats_merge in which runs count. */
    struct pooled_side *side = &pooled->sides[run->side];
    if (cost_unit(measure->cost) < cost_unit(side->stats.sum))
        return;
    if (cost_unit(measure->cost) > cost_unit(side->stats.sum))
        *side = (struct pooled_side){.lengths = side->lengths};
    struct cost_stats stats = stats_of(run, scope);
    cost_stats_merge(&side->stats, &stats);
    side->unit = unit_place;
    side->calls += fmax(measure->calls, 0);
    side->self_ms += fmax(scope->figures.self_ms, 0);
    side->loop_busy_ms += scope->figures.framed_work_ms;
}

static struct pool pool_loops(const side_runs *runs)
{
    struct pool pool = {.run_count = runs->count};
    struct frame_counters frames = {0}, requests = {0};
    struct histogram latencies = {0};
    double disturbed_ms = 0, disturbed_frames_ms = 0;
    ARRAY_FOR_EACH (run, runs) {
        const struct summary *summary = pool.latest = (*run)->summary;
        const struct summary_thread *threads = summary->threads.items;
        enum cost_unit unit = cost_unit(cost_of_loop(summary, headline_loop(summary)));
        pool.uptime_ms += (double)summary_run_ns(summary) / 1e6;
        const struct run_samples *samples = (*run)->data;
        disturbed_ms += samples->disturbed_ms;
        pool.unit = unit > pool.unit ? unit : pool.unit;
        uint32_t leading = leading_frame_loop(summary);
        if (leading != NO_INDEX) {
            frame_counters_add(&frames, &threads[leading].frames[SPAN_RUN]);
            disturbed_frames_ms +=
                samples->lengths.items[loop_number(summary, leading)].disturbed_ms;
        }
        if (requests_loop(summary) == NO_INDEX)
            continue;
        const struct frame_counters *served = &threads[requests_loop(summary)].frames[SPAN_RUN];
        frame_counters_add(&requests, served);
        histogram_add_packed(&latencies, served->length_histogram ? served->length_histogram : "");
    }
    pool.frames = (double)frames.work.count;
    pool.fps = 1e9 * pool.frames / frames.length_ns;
    pool.uncapped_fps = 1e9 * pool.frames / frames.work.sum_ns;
    pool.requests = (double)requests.work.count;
    pool.per_second = 1e9 * pool.requests / requests.active_ns;
    pool.request_work_ms = requests.work.sum_ns / 1e6;
    double share =
        fmax(disturbed_ms / pool.request_work_ms, 1e6 * disturbed_frames_ms / frames.work.sum_ns);
    pool.disturbed_share = share > 0 ? fmin(share, 1) : 0;
    double max_ns = latencies.total ? (double)requests.max_length_ns : NAN;
    pool.latency_p50_ms = fmin(histogram_quantile_ns(&latencies, 0.50), max_ns) / 1e6;
    pool.latency_p99_ms = fmin(histogram_quantile_ns(&latencies, 0.99), max_ns) / 1e6;
    return pool;
}

/* The runs that never entered a scope count too, as frames in which it cost nothing. */
static void pool_absences(struct pooling *pooling, int index)
{
    ARRAY_FOR_EACH (scope, &pooling->scopes) {
        struct pooled_side *side = &scope->sides[index];
        if (scope->is_loop || !side->stats.sum.loop)
            continue;
        double absent =
            pooling->scopes.items[side->unit].sides[index].calls - side->stats.sum.units;
        cost_stats_add(&side->stats, (struct cost){0, absent, side->stats.sum.loop});
    }
}

static void pool_side(struct pooling *pooling, int side, const side_runs *runs, struct moves *moves)
{
    pooling->pools[side] = pool_loops(runs);
    struct run_pooler pooler = {pooling, .side = side};
    ARRAY_FOR_EACH (run, runs) {
        pooler.samples = (*run)->data;
        scope_list_fill(&pooler.list, (*run)->summary);
        match_loops(&pooler);
        ARRAY_FOR_EACH (scope, &pooler.list.scopes)
            pool_scope(&pooler, scope);
        map_free(&pooler.place_of_listed);
        moves_add_run(moves, side, &pooler.list.figures);
    }
    pooling->loads[side].runs = (double)runs->count;
    pooling->loads[side].wall_ms = pooling->pools[side].uptime_ms;
    scope_list_free(&pooler.list);
    pool_absences(pooling, side);
}

static void take_moved(void *context, int side, uint64_t row_id, double ms)
{
    struct pooling *pooling = context;
    pooling->scopes.items[*map_find(&pooling->places, row_id)].sides[side].moved_ms += ms;
}

struct pooling pooling_make(const side_runs runs[2])
{
    struct pooling pooling = {0};
    struct moves moves = {0};
    for (int side = 0; side < 2; side++)
        pool_side(&pooling, side, &runs[side], &moves);
    moves_match(&moves);
    for (int side = 0; side < 2; side++)
        ARRAY_FOR_EACH (run, &runs[side])
            moves_of_run(&moves, side, (*run)->summary, take_moved, &pooling);
    moves_free(&moves);
    return pooling;
}

void pooling_free(struct pooling *pooling)
{
    ARRAY_FOR_EACH (scope, &pooling->scopes) {
        free(scope->path);
        map_free(&scope->top_scopes);
        free(scope->sides[0].lengths);
        free(scope->sides[1].lengths);
    }
    array_free(&pooling->scopes);
    map_free(&pooling->places);
    load_free(&pooling->loads[0]);
    load_free(&pooling->loads[1]);
}

/* Compares two sets of summaries. Runs of one program are pooled, weighted by their frames. */
#include "viewer/model/change/comparison.h"

#include "viewer/base/keyed.h"
#include "viewer/model/change/series.h"
#include "viewer/model/scope_list.h"

#include <math.h>

/* A path in the runs of one program, on each side. */
struct pooled_scope {
    char *path;
    bool idle, is_loop;
    struct pooled_side {
        struct cost_stats stats;
        double work_ms;      /* all of its loop's work */
        double loop_busy_ms; /* its own part of that work */
        double frames_with;  /* the headline frames of the runs that have it */
    } sides[2];
};

struct pooling {
    ARRAY(struct pooled_scope) scopes;
    struct map places;
    struct scope_list list;
};

static void release_series(void *context, void *series)
{
    (void)context;
    series_table_free(series);
    free(series);
}

struct fleet side_new(void)
{
    return (struct fleet){.release = release_series, .unlimited = true};
}

void side_add_sample(struct process *process)
{
    if (!process)
        return;
    if (!process->data)
        process->data = or_die(calloc(1, sizeof(struct series_table)));
    series_add_summary(process->data, process->summary, TREE_PATHS);
}

static void pool_run(struct pooling *pooling, int index, struct pool *pool,
                     const struct process *run)
{
    const struct summary *summary = run->summary;
    struct cost headline = cost_of_loop(summary, headline_loop(summary));
    struct scope_list *list = &pooling->list;
    struct histogram calls = {0};
    scope_list_fill(list, summary);
    ARRAY_FOR_EACH (scope, &list->scopes) {
        struct pooled_scope *pooled = keyed_item(&pooling->scopes, &pooling->places, scope->id);
        if (!pooled->path)
            *pooled = (struct pooled_scope){.path = or_die(strdup(scope_list_path(list, scope))),
                                            .idle = true,
                                            .is_loop = !scope->row};
        pooled->idle &= scope->idle;

        /* The samples give the noise; the mean is the run's own, even where they left time out. */
        uint64_t id = scope->row ? series_id_of_row(TREE_PATHS, scope->row) : scope->cost.loop;
        struct cost_stats stats = series_get(run->data, id)->stats;
        stats.sum = scope->cost;
        scope_list_histogram(list, scope, &calls);
        cost_stats_note_calls(&stats, &calls, scope->figures.min_ms);

        struct pooled_side *side = &pooled->sides[index];
        cost_stats_merge(&side->stats, &stats);
        side->work_ms += cost_of_loop(summary, scope->loop).ms;
        side->loop_busy_ms += scope->figures.framed_work_ms;
        side->frames_with += scope->cost.loop ? headline.units : 0;
        pool->scoped_ms += scope->idle ? 0 : fmax(scope->figures.self_ms, 0);
    }
}

/* The runs that never entered a scope count too, as frames in which it cost nothing. */
static void pool_absences(struct pooling *pooling, int index, struct cost headline)
{
    ARRAY_FOR_EACH (scope, &pooling->scopes) {
        struct pooled_side *side = &scope->sides[index];
        if (scope->is_loop || !side->stats.sum.loop || side->stats.sum.units != side->frames_with)
            continue;
        double absent = headline.units - side->frames_with;
        cost_stats_add(&side->stats, (struct cost){0, absent, side->stats.sum.loop});
        side->work_ms = headline.ms;
    }
}

/* `name` is NULL for every run. */
static struct pool pool_side(struct pooling *pooling, int index, const struct fleet *side,
                             const char *name)
{
    struct pool pool = {0};
    struct cost headline = {0};
    double length_ms = 0;
    ARRAY_FOR_EACH (run, &side->processes) {
        if (name && strcmp((*run)->summary->name, name) != 0)
            continue;
        pool_run(pooling, index, &pool, *run);
        pool.latest = (*run)->summary;
        pool.run_count++;
        struct loop_figures loop = loop_figures(pool.latest, headline_loop(pool.latest), SPAN_RUN);
        if (loop.frames > 0) {
            headline.units += loop.frames;
            headline.ms += loop.work_ms * loop.frames;
            length_ms += loop.frame_ms * loop.frames;
        }
    }
    pool_absences(pooling, index, headline);
    pool.frames = headline.units;
    pool.fps = 1000 * headline.units / length_ms;
    pool.uncapped_fps = 1000 / cost_mean_ms(headline);
    return pool;
}

static double per_unit(const struct pooled_side *side, double ms)
{
    return side->stats.sum.units > 0 ? ms / side->stats.sum.units : 0;
}

/* NaN for work on other threads: its effect depends on how long the loop waits for them. */
static double fps_effect(const struct compared_scope *scope, const struct pooled_side *before,
                         const struct pooled_side *after)
{
    double before_ms = per_unit(before, before->loop_busy_ms);
    double after_ms = isnan(scope->change.min_call_percent)
                          ? per_unit(after, after->loop_busy_ms)
                          : before_ms * (1 + scope->change.min_call_percent / 100);
    double work_ms = scope->work_ms + after_ms - before_ms;
    if (scope->idle || before_ms + after_ms == 0 || !(work_ms > 0) ||
        (scope->is_loop && isnan(scope->change.judged_ms)))
        return NAN;
    return 1000 / work_ms - 1000 / scope->work_ms;
}

static struct compared_scope compare_scope(struct pooled_scope *scope,
                                           const struct compared_program *program)
{
    struct pooled_side *before = &scope->sides[0], *after = &scope->sides[1];
    bool have_frames = program->before.frames > 0 && program->after.frames > 0;
    /* A scope that ran only outside frames on one side counts as absent there. */
    if (have_frames && !before->stats.sum.loop != !after->stats.sum.loop)
        *(before->stats.sum.loop ? after : before) = (struct pooled_side){0};

    struct compared_scope compared = {
        .path = scope->path,
        .idle = scope->idle,
        .per_frame = before->stats.sum.loop || after->stats.sum.loop,
        .is_loop = scope->is_loop,
        .change = change_between(&before->stats, &after->stats),
    };
    compared.outside_frames = have_frames && !compared.per_frame;
    if (!compared.per_frame)
        compared.work_ms = per_unit(before, program->before.scoped_ms);
    else if (before->stats.sum.loop)
        compared.work_ms = per_unit(before, before->work_ms);
    else
        compared.work_ms = 1000 / program->before.uncapped_fps;
    compared.fps_effect = compared.per_frame ? fps_effect(&compared, before, after) : NAN;
    return compared;
}

static int scope_rank(const struct compared_scope *scope)
{
    if (scope->is_loop)
        return 0;
    if (scope->outside_frames)
        return 3;
    return scope->idle || scope->change.verdict <= VERDICT_NOISE ? 2 : 1;
}

static double scope_weight(const struct compared_scope *scope)
{
    const struct change *change = &scope->change;
    if (scope->is_loop || scope->idle)
        return 0;
    return isnan(change->judged_ms) ? fmax(fmax(change->before_ms, change->after_ms), 0)
                                    : fabs(change->judged_ms);
}

static int scope_compare(const void *left, const void *right)
{
    const struct compared_scope *a = left, *b = right;
    if (scope_rank(a) != scope_rank(b))
        return scope_rank(a) - scope_rank(b);
    if (scope_weight(a) != scope_weight(b))
        return scope_weight(a) < scope_weight(b) ? 1 : -1;
    return strcmp(a->path, b->path);
}

static struct compared_program compare_program(const struct fleet *before,
                                               const struct fleet *after, const char *name)
{
    struct pooling pooling = {0};
    struct compared_program program = {0};
    program.before = pool_side(&pooling, 0, before, name);
    program.after = pool_side(&pooling, 1, after, name);
    ARRAY_FOR_EACH (scope, &pooling.scopes) {
        if (scope->sides[0].stats.batch_count || scope->sides[1].stats.batch_count)
            *or_die(array_push(&program.scopes)) = compare_scope(scope, &program);
        else
            free(scope->path);
    }
    array_sort(&program.scopes, scope_compare);
    array_free(&pooling.scopes);
    map_free(&pooling.places);
    scope_list_free(&pooling.list);
    return program;
}

static bool has_one_program(const struct fleet *side)
{
    ARRAY_FOR_EACH (run, &side->processes)
        if (strcmp((*run)->summary->name, side->processes.items[0]->summary->name) != 0)
            return false;
    return true;
}

comparison comparison_make(const struct fleet *before, const struct fleet *after)
{
    comparison programs = {0};
    if (has_one_program(before) && has_one_program(after)) {
        *or_die(array_push(&programs)) = compare_program(before, after, NULL);
        return programs;
    }
    struct map compared = {0};
    const struct fleet *sides[] = {before, after};
    for (size_t i = 0; i < COUNT_OF(sides); i++) {
        ARRAY_FOR_EACH (run, &sides[i]->processes) {
            const char *name = (*run)->summary->name;
            if (map_find(&compared, hash_text(0, name)))
                continue;
            or_die(map_put(&compared, hash_text(0, name), true));
            *or_die(array_push(&programs)) = compare_program(before, after, name);
        }
    }
    map_free(&compared);
    return programs;
}

void comparison_free(comparison *programs)
{
    ARRAY_FOR_EACH (program, programs) {
        ARRAY_FOR_EACH (scope, &program->scopes)
            free(scope->path);
        array_free(&program->scopes);
    }
    array_free(programs);
}

static bool is_over_limit(const struct compared_scope *scope, double delta_ms, double percent)
{
    return delta_ms > percent / 100 * scope->change.before_ms &&
           !cost_is_negligible(delta_ms, scope->work_ms);
}

enum check_result compared_scope_check(const struct compared_scope *scope, double percent)
{
    const struct change *change = &scope->change;
    /* Idle time grows when work shrinks, and (unscoped) when a scope is taken out. */
    if (isnan(change->delta_ms) || scope->idle || scope->outside_frames ||
        strcmp(scope->path, "/" UNSCOPED_NAME) == 0)
        return CHECK_EXEMPT;
    if (change->verdict == VERDICT_NOISE)
        return is_over_limit(scope, change->delta_ms + change->noise_ms, percent) ? CHECK_UNSURE
                                                                                  : CHECK_PASSES;
    if (!is_over_limit(scope, change->judged_ms, percent))
        return CHECK_PASSES;
    /* A busier machine also slows only some of the calls, so that takes firmer evidence. */
    if (change->min_call_held &&
        !is_over_limit(scope, change->delta_ms - change->noise_ms, percent))
        return CHECK_UNSURE;
    return CHECK_FAILS;
}

/* Compares two sets of summaries. Runs of one program are pooled, weighted by their frames. */
#include "viewer/model/comparison.h"

#include "viewer/base/keyed.h"
#include "viewer/model/fastest.h"
#include "viewer/model/fleet.h"

#include <math.h>

/* Calls for each frame that differ by no more than this part count as the same. */
#define CALLS_ALIKE_WITHIN 0.05

struct side_run {
    struct summary *latest;
    ARRAY(struct run_scope {
        struct cost cost; /* up to the latest summary */
        struct tally tally;
    }) scopes;
    struct map places; /* from a scope's id to its index in `scopes` */
};

/* A path in the runs of one program, on each side. */
struct pooled_scope {
    char *path;
    bool idle, is_loop;
    struct pooled_side {
        struct tally tally;
        struct fastest fastest;
        double calls;
        double work_ms;      /* of its loop */
        double loop_busy_ms; /* its own part of that */
        double frames_with;  /* the headline frames of the runs that have it */
    } sides[2];
};

struct pooling {
    ARRAY(struct pooled_scope) scopes;
    struct map places;
};

void side_add(struct side *side, struct summary *summary)
{
    struct side_run *run = keyed_item(&side->runs, &side->places, process_id(summary));
    if (run->latest && summary->sequence <= run->latest->sequence) {
        summary_free(summary);
        return;
    }
    if (run->latest)
        summary_free(run->latest);
    run->latest = summary;

    reading_take(&side->reading, summary);
    ARRAY_FOR_EACH (scope, &side->reading.scopes) {
        struct run_scope *kept = keyed_item(&run->scopes, &run->places, scope->id);
        tally_add(&kept->tally, cost_since(scope->cost, kept->cost));
        kept->cost = scope->cost;
    }
}

void side_free(struct side *side)
{
    ARRAY_FOR_EACH (run, &side->runs) {
        summary_free(run->latest);
        array_free(&run->scopes);
        map_free(&run->places);
    }
    array_free(&side->runs);
    map_free(&side->places);
    reading_free(&side->reading);
}

static void pool_run(struct pooling *pooling, int index, struct pool *pool, struct reading *reading,
                     struct side_run *run)
{
    const struct summary *summary = run->latest;
    struct cost headline = cost_of_loop(summary, headline_loop(summary), SPAN_RUN);
    struct histogram calls = {0};
    reading_take(reading, summary);
    ARRAY_FOR_EACH (scope, &reading->scopes) {
        struct pooled_scope *pooled = keyed_item(&pooling->scopes, &pooling->places, scope->id);
        if (!pooled->path)
            *pooled = (struct pooled_scope){.path = or_die(strdup(reading_path(reading, scope))),
                                            .idle = true,
                                            .is_loop = !scope->row};
        pooled->idle &= scope->idle;

        /* The windows give the noise; the mean is the run's own, even where they left time out. */
        struct tally *tally = &keyed_item(&run->scopes, &run->places, scope->id)->tally;
        tally->sum = scope->cost;
        reading_histogram(reading, scope, &calls);
        tally_note_calls(tally, &calls);

        struct pooled_side *side = &pooled->sides[index];
        tally_merge(&side->tally, tally);
        side->fastest = fastest_merge(side->fastest, fastest_of(scope->figures.min_ms, &calls));
        side->calls += (double)calls.total;
        struct cost loop = cost_of_loop(summary, scope->loop, SPAN_RUN);
        side->work_ms += loop.ms;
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
        if (scope->is_loop || !side->tally.sum.loop || side->tally.sum.units != side->frames_with)
            continue;
        double absent = headline.units - side->frames_with;
        tally_add(&side->tally, (struct cost){0, absent, side->tally.sum.loop});
        side->work_ms = headline.ms;
    }
}

/* `name` is NULL for every run. */
static struct pool pool_side(struct pooling *pooling, int index, struct side *side,
                             const char *name)
{
    struct pool pool = {0};
    struct cost headline = {0};
    double length_ms = 0;
    ARRAY_FOR_EACH (run, &side->runs) {
        if (name && strcmp(run->latest->name, name) != 0)
            continue;
        pool_run(pooling, index, &pool, &side->reading, run);
        pool.latest = run->latest;
        pool.run_count++;
        struct loop_figures loop = loop_figures(run->latest, headline_loop(run->latest), SPAN_RUN);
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
    return side->tally.sum.units > 0 ? ms / side->tally.sum.units : 0;
}

/* Where the mean cannot tell, the fastest call may. It speaks for the mean only if the scope is
 * called as often as before, and if the mean could have changed by as much. */
static void consult_fastest(struct compared_scope *scope, const struct pooled_side *before,
                            const struct pooled_side *after)
{
    struct change *change = &scope->change;
    double percent = fastest_change_percent(before->fastest, after->fastest);
    double calls_ratio = per_unit(after, after->calls) / per_unit(before, before->calls);
    bool as_often = fabs(calls_ratio - 1) <= CALLS_ALIKE_WITHIN;
    scope->fastest_held = as_often && fastest_held(before->fastest, after->fastest);
    if (change->verdict == VERDICT_NOISE && as_often &&
        fabs(percent / 100 * change->before_ms - change->delta_ms) <= change->noise_ms) {
        change->verdict = percent > 0 ? VERDICT_SLOWER : VERDICT_FASTER;
        scope->fastest_percent = percent;
        scope->judged_ms = percent / 100 * change->before_ms;
    }
}

/* None for work on other threads: its effect depends on how long the loop waits for them. */
static double fps_effect(const struct compared_scope *scope, const struct pooled_side *before,
                         const struct pooled_side *after)
{
    double before_ms = per_unit(before, before->loop_busy_ms);
    double after_ms = isnan(scope->fastest_percent)
                          ? per_unit(after, after->loop_busy_ms)
                          : before_ms * (1 + scope->fastest_percent / 100);
    double work_ms = scope->work_ms + after_ms - before_ms;
    if (scope->idle || before_ms + after_ms == 0 || !(work_ms > 0) ||
        (scope->is_loop && isnan(scope->judged_ms)))
        return NAN;
    return 1000 / work_ms - 1000 / scope->work_ms;
}

static struct compared_scope compare_scope(struct pooled_scope *scope,
                                           const struct compared_program *program)
{
    struct pooled_side *before = &scope->sides[0], *after = &scope->sides[1];
    bool have_frames = program->before.frames > 0 && program->after.frames > 0;
    /* One that moved into the frames is new to them, and one that moved out has vanished. */
    if (have_frames && !before->tally.sum.loop != !after->tally.sum.loop)
        *(before->tally.sum.loop ? after : before) = (struct pooled_side){0};

    struct compared_scope compared = {
        .path = scope->path,
        .idle = scope->idle,
        .per_frame = before->tally.sum.loop || after->tally.sum.loop,
        .is_loop = scope->is_loop,
        .change = change_between(&before->tally, &after->tally),
        .fastest_percent = NAN,
    };
    compared.outside_frames = have_frames && !compared.per_frame;
    compared.judged_ms = compared.change.delta_ms;
    consult_fastest(&compared, before, after);
    if (!compared.per_frame)
        compared.work_ms = per_unit(before, program->before.scoped_ms);
    else if (before->tally.sum.loop)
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
    return isnan(scope->judged_ms) ? fmax(fmax(change->before_ms, change->after_ms), 0)
                                   : fabs(scope->judged_ms);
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

static struct compared_program compare_program(struct side *before, struct side *after,
                                               const char *name)
{
    struct pooling pooling = {0};
    struct compared_program program = {0};
    program.before = pool_side(&pooling, 0, before, name);
    program.after = pool_side(&pooling, 1, after, name);
    ARRAY_FOR_EACH (scope, &pooling.scopes) {
        if (scope->sides[0].tally.batch_count || scope->sides[1].tally.batch_count)
            *or_die(array_push(&program.scopes)) = compare_scope(scope, &program);
        else
            free(scope->path);
    }
    if (program.scopes.count)
        qsort(program.scopes.items, program.scopes.count, sizeof *program.scopes.items,
              scope_compare);
    array_free(&pooling.scopes);
    map_free(&pooling.places);
    return program;
}

static bool has_one_program(const struct side *side)
{
    ARRAY_FOR_EACH (run, &side->runs)
        if (strcmp(run->latest->name, side->runs.items[0].latest->name) != 0)
            return false;
    return true;
}

comparison comparison_make(struct side *before, struct side *after)
{
    comparison programs = {0};
    if (has_one_program(before) && has_one_program(after)) {
        *or_die(array_push(&programs)) = compare_program(before, after, NULL);
        return programs;
    }
    struct map compared = {0};
    const struct side *sides[] = {before, after};
    for (size_t i = 0; i < COUNT_OF(sides); i++) {
        ARRAY_FOR_EACH (run, &sides[i]->runs) {
            const char *name = run->latest->name;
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
           !change_negligible(delta_ms, scope->work_ms);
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
    if (!is_over_limit(scope, scope->judged_ms, percent))
        return CHECK_PASSES;
    /* A busier machine also slows only some of the calls, so that takes firmer evidence. */
    if (scope->fastest_held && !is_over_limit(scope, change->delta_ms - change->noise_ms, percent))
        return CHECK_UNSURE;
    return CHECK_FAILS;
}

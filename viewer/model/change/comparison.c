/* Judges each pooled scope, and checks the result against a limit. */
#include "viewer/model/change/comparison.h"

#include "viewer/base/or_die.h"
#include "viewer/model/scope_list.h"

#include <math.h>

/* On another core, with other caches, the same work takes more or less time by this part. */
#define MOVED_TOLERANCE 0.25
/* A kind of request with so many calls matters by itself, however little of the work it is. */
#define ENOUGH_REQUESTS 100.0
#define TIME_SLICE_MS 4.0

static double per_unit(const struct pooled_side *side, double amount)
{
    return side->stats.sum.units > 0 ? amount / side->stats.sum.units : 0;
}

/* A scope that went to another loop is compared in the units of the one that it came from. */
static void use_same_units(const struct pooling *pooling, const struct pooled_side *before,
                           struct pooled_side *after)
{
    if (!before->stats.sum.loop || !after->stats.sum.loop || before->unit == after->unit)
        return;
    double units = pooling->scopes.items[before->unit].sides[1].calls;
    if (units > 0)
        cost_stats_rebase(&after->stats, units, before->stats.sum.loop);
}

/* What the first side's changes are negligible beside. */
static double whole_work_ms(const struct pooling *pooling, const struct pooled_side sides[2])
{
    const struct pool *pool = &pooling->pools[0];
    const struct pooled_side *measured = &sides[!sides[0].stats.sum.loop];
    if (!measured->stats.sum.loop)
        return per_unit(&sides[0], pool->scoped_ms);
    const struct pooled_scope *unit = &pooling->scopes.items[measured->unit];
    const struct cost *work = &unit->sides[0].stats.sum;
    if (!(work->units > 0))
        return 1000 / pool->uncapped_fps;
    if (unit->is_loop)
        return work->ms / unit->sides[0].calls;
    double all_ms = pool->request_work_ms;
    return (work->units < ENOUGH_REQUESTS ? all_ms : fmin(all_ms, ENOUGH_REQUESTS * work->ms)) /
           work->units;
}

/* NaN for work on other threads: its effect depends on how long the loop waits for them. */
static double fps_effect(const struct compared_scope *scope, const struct pooled_side *before,
                         const struct pooled_side *after)
{
    const struct change *change = &scope->change;
    double before_ms = per_unit(before, before->loop_busy_ms);
    double after_ms = change->basis.kind == BY_MEAN
                          ? per_unit(after, after->loop_busy_ms)
                          : before_ms * (1 + change->judged_ms / change->before_ms);
    double work_ms = scope->work_ms + after_ms - before_ms;
    bool changed_loops =
        before->stats.sum.loop && after->stats.sum.loop && before->unit != after->unit;
    /* Its part on other threads may have gone one way, and its part in the loop the other. */
    bool against =
        verdict_is_change(change->verdict) && (after_ms - before_ms) * change->judged_ms < 0;
    if (scope->idle || before_ms + after_ms == 0 || !(work_ms > 0) || changed_loops || against ||
        change->verdict >= VERDICT_MOVED || (scope->is_loop && isnan(change->judged_ms)))
        return NAN;
    return 1000 / work_ms - 1000 / scope->work_ms;
}

/* Takes out of a change what other traffic and moved work account for. */
static void explain(struct compared_scope *compared, const struct pooling *pooling,
                    const struct pooled_scope *scope)
{
    const struct pooled_side *before = &scope->sides[0], *after = &scope->sides[1];
    struct change *change = &compared->change;
    double moved_ms = compared->moved_ms;
    if (change->verdict == VERDICT_NEW || change->verdict == VERDICT_VANISHED) {
        double ms = fmax(change->before_ms, change->after_ms);
        if (ms > 0 && ms <= (1 + MOVED_TOLERANCE) * fabs(moved_ms))
            change->verdict = VERDICT_MOVED;
        return;
    }
    struct delta_range range =
        load_explains(scope->exposure,
                      (struct loaded_scope){&pooling->loads[0], before->stats.sum, before->calls},
                      (struct loaded_scope){&pooling->loads[1], after->stats.sum, after->calls});
    bool mostly_moved = fabs(moved_ms) > fmax(fabs(range.low_ms), fabs(range.high_ms));
    double spread_ms = MOVED_TOLERANCE *
                       fmax(per_unit(before, before->moved_ms), per_unit(after, after->moved_ms));
    range.low_ms += fmin(moved_ms - spread_ms, 0);
    range.high_ms += fmax(moved_ms + spread_ms, 0);
    change_explain(change, range, mostly_moved || !scope->exposure ? VERDICT_MOVED : VERDICT_LOAD);
}

/* The part by which most scopes' own time for a call grew, or 0. Code seldom does that. */
static double common_growth(const struct pooling *pooling)
{
    ARRAY(double) ratios = {0};
    ARRAY_FOR_EACH (scope, &pooling->scopes) {
        const struct pooled_side *before = &scope->sides[0], *after = &scope->sides[1];
        if (!scope->idle && before->self_ms > 0 &&
            fmin(before->calls, after->calls) >= ENOUGH_REQUESTS)
            *or_die(array_push(&ratios)) =
                after->self_ms / after->calls / (before->self_ms / before->calls);
    }
    array_sort(&ratios, double_compare);
    double growth = ratios.count < 3 ? 0 : fmax(ratios.items[(ratios.count - 1) / 2] - 1, 0);
    array_free(&ratios);
    return growth;
}

/* A busier machine slows only some of the calls, so that takes firmer evidence. More traffic makes
 * a machine busier, so in a server it goes for all but a rise in the shortest call. */
static double doubt_ms(const struct compared_scope *scope, const struct pooling *pooling,
                       const struct pooled_side *after, double common)
{
    const struct change *change = &scope->change;
    if (scope->unit != PER_REQUEST)
        return change->min_call_held ? change->judged_noise_ms : 0;
    if (change->basis.kind == BY_FASTEST_CALL)
        return change->judged_noise_ms;
    double ms = change->judged_noise_ms + fmax(change->after_ms * pooling->pools[1].disturbed_share,
                                               change->base_ms * common);
    /* One preemption that nothing reported can be most of a few calls. */
    if (after->calls < STATS_ENOUGH_CALLS)
        ms += per_unit(after, TIME_SLICE_MS);
    if (change->sure_rise_ms > 0)
        ms = fmin(ms, fmax(change->delta_ms - change->sure_rise_ms, 0));
    return ms;
}

static struct compared_scope compare_scope(const struct pooling *pooling, struct pooled_scope scope,
                                           double common)
{
    struct pooled_side *before = &scope.sides[0], *after = &scope.sides[1];
    bool have_loops = pooling->pools[0].unit != PER_CALL && pooling->pools[1].unit != PER_CALL;
    /* A scope that ran only outside frames on one side counts as absent there. */
    if (have_loops && !before->stats.sum.loop != !after->stats.sum.loop)
        *(before->stats.sum.loop ? after : before) = (struct pooled_side){0};
    use_same_units(pooling, before, after);

    struct compared_scope compared = {
        .path = or_die(strdup(scope.path)),
        .idle = scope.idle,
        .is_loop = scope.is_loop,
        .unit = cost_unit(before->stats.sum.loop ? before->stats.sum : after->stats.sum),
        .change = change_between(&before->stats, &after->stats),
        .work_ms = whole_work_ms(pooling, scope.sides),
    };
    bool has_calls = compared.unit != PER_CALL && !scope.is_loop;
    compared.before_calls = has_calls && before->calls > 0 ? per_unit(before, before->calls) : NAN;
    compared.after_calls = has_calls && after->calls > 0 ? per_unit(after, after->calls) : NAN;
    compared.outside_frames = have_loops && compared.unit == PER_CALL;
    if (compared.unit != PER_CALL && !scope.idle) {
        compared.moved_ms = per_unit(after, after->moved_ms) - per_unit(before, before->moved_ms);
        explain(&compared, pooling, &scope);
    }
    compared.fps_effect = compared.unit == PER_FRAME ? fps_effect(&compared, before, after) : NAN;
    compared.doubt_ms = doubt_ms(&compared, pooling, after, common);
    return compared;
}

/* An event loop's frames are as long as its clients take to send, however steadily they do. */
static void compare_lengths(struct compared_program *program, const struct pooled_scope *loop)
{
    static const char *const names[LENGTH_FIGURE_COUNT] = {"(length)", "(length p99)",
                                                           "(length worst)"};
    const struct lengths *before = loop->sides[0].lengths, *after = loop->sides[1].lengths;
    if (!before || !after || !lengths_are_paced(before) || !lengths_are_paced(after) ||
        (program->before.unit == PER_REQUEST && program->after.unit == PER_REQUEST))
        return;
    for (enum length_figure figure = 0; figure < LENGTH_FIGURE_COUNT; figure++) {
        struct text path = {0};
        text_addf(&path, "%s%s", names[figure], loop->path + strlen(FRAME_PATH));
        *or_die(array_push(&program->scopes)) = (struct compared_scope){
            .path = or_die(strdup(text_string(&path))),
            .is_loop = true,
            .is_length = true,
            .unit = PER_FRAME,
            .change = lengths_change(before, after, figure),
            .before_calls = NAN,
            .after_calls = NAN,
            .work_ms = NAN,
            .fps_effect = NAN,
        };
        text_free(&path);
    }
}

static int scope_rank(const struct compared_scope *scope)
{
    if (scope->is_loop)
        return scope->is_length
                   ? 2
                   : !(strcmp(scope->path, REQUEST_PATH) == 0 && scope->unit == PER_REQUEST);
    if (scope->outside_frames)
        return 6;
    if (scope->idle || scope->change.verdict <= VERDICT_NOISE)
        return 5;
    return scope->change.verdict >= VERDICT_MOVED ? 4 : 3;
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
    /* The lengths of one loop stay together, the mean first. */
    int order = a->is_length ? strcmp(strchr(a->path, ')'), strchr(b->path, ')')) : 0;
    if (a->is_length && !order)
        return (int)strlen(a->path) - (int)strlen(b->path);
    return order ? order : strcmp(a->path, b->path);
}

/* `name` is NULL for every program. */
static void add_program(comparison *programs, const struct fleet *const sides[2], const char *name,
                        bool of_children)
{
    side_runs runs[2] = {0};
    for (int side = 0; side < 2; side++)
        ARRAY_FOR_EACH (run, &sides[side]->processes)
            if ((!name || strcmp((*run)->summary->name, name) == 0) &&
                summary_is_child((*run)->summary) == of_children)
                *or_die(array_push(&runs[side])) = *run;
    if (!runs[0].count && !runs[1].count)
        return;

    struct pooling pooling = pooling_make(runs);
    double common = common_growth(&pooling);
    struct compared_program *program = or_die(array_push(programs));
    *program = (struct compared_program){pooling.pools[0], pooling.pools[1], of_children, {0}};
    ARRAY_FOR_EACH (scope, &pooling.scopes) {
        if (scope->sides[0].stats.batch_count || scope->sides[1].stats.batch_count)
            *or_die(array_push(&program->scopes)) = compare_scope(&pooling, *scope, common);
        compare_lengths(program, scope);
    }
    array_sort(&program->scopes, scope_compare);
    pooling_free(&pooling);
    array_free(&runs[0]);
    array_free(&runs[1]);
}

static bool has_one_program(const struct fleet *side)
{
    const char *name = NULL;
    ARRAY_FOR_EACH (run, &side->processes) {
        if (summary_is_child((*run)->summary))
            continue;
        if (name && strcmp((*run)->summary->name, name) != 0)
            return false;
        name = (*run)->summary->name;
    }
    return true;
}

static void add_by_name(comparison *programs, const struct fleet *const sides[2], bool of_children)
{
    struct map compared = {0};
    for (int side = 0; side < 2; side++) {
        ARRAY_FOR_EACH (run, &sides[side]->processes) {
            const char *name = (*run)->summary->name;
            if (map_find(&compared, hash_text(0, name)))
                continue;
            or_die(map_put(&compared, hash_text(0, name), true));
            add_program(programs, sides, name, of_children);
        }
    }
    map_free(&compared);
}

comparison comparison_make(const struct fleet *before, const struct fleet *after)
{
    comparison programs = {0};
    const struct fleet *const sides[] = {before, after};
    if (has_one_program(before) && has_one_program(after))
        add_program(&programs, sides, NULL, false);
    else
        add_by_name(&programs, sides, false);
    add_by_name(&programs, sides, true);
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

/* Judges one pooled scope: its change, what explains that, and how far to doubt the rest. */
#include "viewer/model/change/compared_scope.h"

#include "viewer/base/or_die.h"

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

double common_growth(const struct pooling *pooling)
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

struct compared_scope compare_scope(const struct pooling *pooling, struct pooled_scope scope,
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

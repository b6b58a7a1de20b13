/* Judges one pooled scope: its change, what explains that, and how far to doubt the rest. */
#include "viewer/model/change/compared_scope.h"

#include "viewer/base/or_die.h"

#include <math.h>

/* On another core, with other caches, the same work takes more or less time by this part. */
#define MOVED_TOLERANCE 0.25
/* A kind of request with so many calls matters by itself, however little of the work it is. */
#define ENOUGH_REQUESTS 100.0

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
static double fps_effect(const struct pooling *pooling, const struct compared_scope *scope,
                         const struct pooled_side *before, const struct pooled_side *after)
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
    /* Work that moves, and the wait for it, never change alone. */
    bool has_moved = change->basis.kind == BY_MEAN &&
                     fabs(after_ms - before_ms) >
                         2 * fabs(fmax(change->after_ms, 0) - fmax(change->before_ms, 0)) + 1e-6;
    /* Other changes take back nearly all of the gain. */
    const struct pooled_side *loop = after->stats.sum.loop ? after : before;
    bool is_offset =
        work_ms < cost_mean_ms(pooling->scopes.items[loop->unit].sides[1].stats.sum) / 4;
    if (scope->idle || before_ms + after_ms == 0 || !(work_ms > 0) || changed_loops || against ||
        has_moved || is_offset || verdict_is_explained(change->verdict) ||
        (scope->is_loop && isnan(change->judged_ms)))
        return NAN;
    return 1000 / work_ms - 1000 / scope->work_ms;
}

static struct loaded_scope under_load(const struct pooling *pooling,
                                      const struct pooled_scope *scope, int index)
{
    const struct pooled_side *side = &scope->sides[index];
    return (struct loaded_scope){&pooling->loads[index], side->stats.sum, side->calls,
                                 load_most_wait_ms(scope->path, side->stats.sum.ms, side->self_ms)};
}

/* What other traffic and moved work can account for. */
static struct allowance allowance_of(const struct pooling *pooling,
                                     const struct pooled_scope *scope, double moved_ms)
{
    const struct pooled_side *before = &scope->sides[0], *after = &scope->sides[1];
    struct allowance allowance =
        load_allows(scope->exposure, under_load(pooling, scope, 0), under_load(pooling, scope, 1));
    load_allow_for_split(&allowance, scope->exposure, cost_mean_ms(before->stats.sum),
                         split_shift_ms(&before->split, &after->split));
    if (fabs(moved_ms) >= fmax(-allowance_least_ms(allowance), allowance_most_ms(allowance)))
        allowance.verdict = VERDICT_MOVED;
    double spread_ms = MOVED_TOLERANCE *
                       fmax(per_unit(before, before->moved_ms), per_unit(after, after->moved_ms));
    allowance.low_ms += fmin(moved_ms - spread_ms, 0);
    allowance.high_ms += fmax(moved_ms + spread_ms, 0);
    return allowance;
}

static struct change change_of(const struct pooling *pooling, const struct pooled_scope *scope,
                               double moved_ms)
{
    struct change change = change_beyond(&scope->sides[0].stats, &scope->sides[1].stats,
                                         allowance_of(pooling, scope, moved_ms));
    double ms = fmax(change.before_ms, change.after_ms);
    if ((change.verdict == VERDICT_NEW || change.verdict == VERDICT_VANISHED) && ms > 0 &&
        ms <= (1 + MOVED_TOLERANCE) * fabs(moved_ms))
        change.verdict = VERDICT_MOVED;
    return change;
}

struct compared_scope compare_scope(const struct pooling *pooling, struct pooled_scope scope,
                                    const struct machine *machine)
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
        .work_ms = whole_work_ms(pooling, scope.sides),
    };
    bool has_calls = compared.unit != PER_CALL && !scope.is_loop;
    compared.before_calls = has_calls && before->calls > 0 ? per_unit(before, before->calls) : NAN;
    compared.after_calls = has_calls && after->calls > 0 ? per_unit(after, after->calls) : NAN;
    compared.outside_frames = have_loops && compared.unit == PER_CALL;
    if (compared.unit != PER_CALL && !scope.idle) {
        compared.moved_ms = per_unit(after, after->moved_ms) - per_unit(before, before->moved_ms);
        compared.change = change_of(pooling, &scope, compared.moved_ms);
    } else {
        struct allowance allowance = {.verdict = VERDICT_LOAD,
                                      .shift_ms = split_shift_ms(&before->split, &after->split)};
        compared.change = change_beyond(&before->stats, &after->stats, allowance);
    }
    compared.fps_effect =
        compared.unit == PER_FRAME ? fps_effect(pooling, &compared, before, after) : NAN;
    compared.machine = machine_part_of(machine, &scope, &compared.change);
    return compared;
}

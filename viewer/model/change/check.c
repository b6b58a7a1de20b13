/* Splits a change into calls and their length, and holds it against the limit of a gate. */
#include "viewer/model/change/check.h"

#include <math.h>

/* The least part of a change for which its calls, or their length, are named as a cause. */
#define NOTABLE_PART 0.25

const char *compared_scope_cause(const struct compared_scope *scope)
{
    const struct change *change = &scope->change;
    bool slower = change->verdict == VERDICT_SLOWER;
    if (!verdict_is_change(change->verdict) || scope->idle ||
        isnan(scope->before_calls + scope->after_calls))
        return NULL;
    /* The two multiply, so their logarithms add up. */
    double direction = slower ? 1 : -1;
    double whole = direction * log(change->after_ms / change->before_ms);
    double calls = direction * log(scope->after_calls / scope->before_calls);
    /* Where most of the change is explained, the rest may lie in either. */
    if (change->base_ms != change->before_ms &&
        fabs(change->judged_ms) < fabs(change->delta_ms) / 2)
        return NULL;
    if (change->basis.kind == BY_FASTEST_CALL || !(whole > 0) || calls < NOTABLE_PART * whole)
        return slower ? "slower calls" : "faster calls";
    if (whole - calls < NOTABLE_PART * whole)
        return slower ? "more calls" : "fewer calls";
    return slower ? "more, slower calls" : "fewer, faster calls";
}

static bool is_over_limit(const struct compared_scope *scope, double delta_ms, double percent)
{
    return delta_ms > percent / 100 * scope->change.base_ms &&
           !cost_is_negligible(delta_ms, scope->work_ms);
}

enum check_result compared_scope_check(const struct compared_program *program,
                                       const struct compared_scope *scope, double percent)
{
    const struct change *change = &scope->change;
    /* Idle time grows when work shrinks, and (unscoped) when a scope is taken out. */
    if (isnan(change->delta_ms) || scope->idle || scope->outside_frames || program->of_children ||
        strcmp(scope->path, "/" UNSCOPED_NAME) == 0)
        return CHECK_EXEMPT;
    if (!verdict_is_change(change->verdict))
        return is_over_limit(scope, change->judged_ms + change->judged_noise_ms, percent)
                   ? CHECK_UNSURE
                   : CHECK_PASSES;
    if (is_over_limit(scope, change->judged_ms - scope->doubt_ms, percent))
        return CHECK_FAILS;
    return is_over_limit(scope, change->judged_ms, percent) ? CHECK_UNSURE : CHECK_PASSES;
}

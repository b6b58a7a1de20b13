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

/* Why it cannot fail, or NULL. */
static const char *exemption(const struct compared_program *program,
                             const struct compared_scope *scope)
{
    /* But many that each serve a request are as good as a server. */
    if (program->of_children &&
        fmin(program->before.requests, program->after.requests) < STATS_ENOUGH_CALLS)
        return "a forked child is not judged";
    if (scope->idle)
        return "idle time grows when work shrinks";
    if (scope->exemption)
        return scope->exemption;
    if (text_starts_with(scope->path, "/" UNSCOPED_NAME))
        return "it also grows when a scope is taken out";
    return scope->outside_frames ? "it runs outside frames and requests" : NULL;
}

static double beyond_noise_ms(const struct change *change)
{
    return change->judged_ms - fmax(change->judged_noise_ms, 0);
}

enum check_result compared_scope_check(const struct compared_program *program,
                                       const struct compared_scope *scope, double percent)
{
    const struct change *change = &scope->change;
    if (isnan(change->delta_ms) || exemption(program, scope))
        return CHECK_EXEMPT;
    if (change->verdict != VERDICT_SLOWER)
        return is_over_limit(scope, change->judged_ms + change->judged_noise_ms, percent)
                   ? CHECK_UNSURE
                   : CHECK_PASSES;
    double sure_ms = beyond_noise_ms(change) - scope->machine.mean_ms;
    if (is_over_limit(scope, fmax(sure_ms, change->sure_rise_ms - scope->machine.fastest_ms),
                      percent))
        return CHECK_FAILS;
    return is_over_limit(scope, change->judged_ms, percent) ? CHECK_UNSURE : CHECK_PASSES;
}

const char *compared_scope_excuse(const struct compared_program *program,
                                  const struct compared_scope *scope, double percent)
{
    const struct change *change = &scope->change;
    if (change->verdict != VERDICT_SLOWER || change->judged_ms <= percent / 100 * change->base_ms)
        return NULL;
    enum check_result result = compared_scope_check(program, scope, percent);
    if (result == CHECK_FAILS || result == CHECK_EXEMPT)
        return exemption(program, scope);
    if (result == CHECK_PASSES)
        return "it adds too little time to matter";
    return is_over_limit(scope, fmax(beyond_noise_ms(change), change->sure_rise_ms), percent)
               ? "a slower or busier machine could explain it"
               : "it is over the limit by less than its noise";
}

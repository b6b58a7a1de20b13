/* A suspended request waits for a backend, or in a queue. Only the first is the program's cost, as
 * it is in a thread that blocks; so these rows fail a gate only where the load is no heavier. */
#include "viewer/model/change/latency.h"

#include "viewer/base/or_die.h"
#include "viewer/model/scope_list.h"

#include <math.h>

#define LATENCY_PATH "(latency)"
#define LEAST_SUSPENDED_MS 0.001

static struct loaded_scope under_load(const struct pooling *pooling,
                                      const struct pooled_scope *scope, int side)
{
    return (struct loaded_scope){&pooling->loads[side], scope->sides[side].suspended.sum, NAN, 0};
}

static struct compared_scope compare_suspension(const struct pooling *pooling,
                                                const struct pooled_scope *scope,
                                                const struct machine *machine)
{
    const struct pooled_side *before = &scope->sides[0], *after = &scope->sides[1];
    struct loaded_scope was = under_load(pooling, scope, 0), is = under_load(pooling, scope, 1);
    struct allowance allowance = load_allows_suspension(scope->exposure, was, is);
    load_allow_for_split(&allowance, scope->exposure, cost_mean_ms(was.cost),
                         split_shift_ms(&before->suspended_split, &after->suspended_split));
    return (struct compared_scope){
        .is_loop = true,
        .is_length = true,
        .exemption =
            load_can_queue(was, is) ? "latency grows with queues, and B's load is heavier" : NULL,
        .unit = PER_REQUEST,
        .change = change_beyond(&before->suspended, &after->suspended, allowance),
        .machine.mean_ms = machine->resume_ms,
        .before_calls = NAN,
        .after_calls = NAN,
        .work_ms = NAN,
        .fps_effect = NAN,
    };
}

/* Where requests are mostly suspended or idle, their work says little of what a client sees. */
static bool mostly_waits(const struct pooled_side *side)
{
    return cost_mean_ms(side->lengths->mean.sum) > 1.5 * cost_mean_ms(side->stats.sum);
}

void latency_compare(struct compared_program *program, const struct pooling *pooling,
                     const struct pooled_scope *scope, const struct machine *machine)
{
    const struct pooled_side *before = &scope->sides[0], *after = &scope->sides[1];
    bool is_whole = strcmp(scope->path, REQUEST_PATH) == 0;
    double ms = fmax(cost_mean_ms(before->suspended.sum), cost_mean_ms(after->suspended.sum));
    if (is_whole
            ? !before->lengths || !after->lengths || !(mostly_waits(before) || mostly_waits(after))
            : scope->idle || !(ms >= LEAST_SUSPENDED_MS))
        return;

    struct compared_scope row = compare_suspension(pooling, scope, machine);
    struct text path = {0};
    text_add(&path, LATENCY_PATH);
    if (is_whole) {
        /* A suspension in a new scope counts here. Work has its own rows, and idling fails none. */
        double suspended_ms = row.change.verdict == VERDICT_SLOWER ? row.change.judged_ms : 0;
        row.change = lengths_change(before->lengths, after->lengths, LENGTH_MEAN);
        if (!(suspended_ms > fmax(row.change.delta_ms / 2, 0)))
            row.exemption = "latency also grows with work, idling and the mix of requests";
    } else {
        text_addf(&path, " in %s", scope->path);
    }
    row.path = or_die(strdup(text_string(&path)));
    *or_die(array_push(&program->scopes)) = row;
    text_free(&path);
}

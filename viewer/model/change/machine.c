/* A slower machine makes many scopes slower at once, and it wanders within a run too; code seldom
 * does either. And threads that share a core, or run at other speeds, split their jobs and wait for
 * each other anew. */
#include "viewer/model/change/machine.h"

#include "protocol/wait_name.h"
#include "viewer/base/or_die.h"

#include <math.h>

#define ENOUGH_CALLS 100.0
#define MOST_RATE_CHANGE 2.0
#define SHORT_CALL_MS 0.1
/* Two runs differ by up to so many times the noise within them. */
#define MOST_NOISES 3.0
/* Waking a thread on an idle core takes up to this much longer in one run than in another. */
#define RESUME_MS 0.1
/* Slow requests show only some of the delays: with this part of the time, any request may meet one.
 */
#define OFTEN_HELD 0.01

enum {
    ENOUGH_SCOPES = 3
};

/* The parts by which the scopes' own time for a call grew. */
struct growths {
    double lower, upper; /* quartiles */
};

/* Under other traffic, a call that is made far more or less often does other work. */
static bool are_comparable(const struct pooled_side *before, const struct pooled_side *after)
{
    double rate = after->calls / after->stats.sum.units / (before->calls / before->stats.sum.units);
    return before->self_ms > 0 && fmin(before->calls, after->calls) >= ENOUGH_CALLS &&
           fmax(rate, 1 / rate) < MOST_RATE_CHANGE;
}

/* A slower machine shows in most replicas. Their sum also follows the split, and any one of them.
 */
static double call_ratio(const struct pooled_side *before, const struct pooled_side *after)
{
    double own = after->self_ms / after->calls / (before->self_ms / before->calls);
    double summed = cost_mean_ms(after->stats.sum) / cost_mean_ms(before->stats.sum);
    double usual = split_usual_ratio(&before->split, &after->split);
    return fmin(own * usual / summed, fmax(own, usual));
}

static struct growths growths_of(const struct pooling *pooling)
{
    ARRAY(double) parts = {0};
    ARRAY_FOR_EACH (scope, &pooling->scopes) {
        const struct pooled_side *before = &scope->sides[0], *after = &scope->sides[1];
        if (!scope->idle && are_comparable(before, after))
            *or_die(array_push(&parts)) = call_ratio(before, after) - 1;
    }
    array_sort(&parts, double_compare);
    struct growths growths = {0};
    if (parts.count >= ENOUGH_SCOPES) {
        size_t upper = 3 * (parts.count - 1) / 4;
        growths = (struct growths){parts.items[parts.count - 1 - upper], parts.items[upper]};
    }
    array_free(&parts);
    return growths;
}

struct machine machine_of(const struct pooling *pooling)
{
    const struct pool *before = &pooling->pools[0], *after = &pooling->pools[1];
    struct growths growths = growths_of(pooling);
    bool has_workers = before->worker_ms > 0 && after->worker_ms > 0;
    /* On one thread a slower machine reaches most scopes. Threads need not all be slowed alike. */
    double growth = has_workers || after->unit == PER_REQUEST ? growths.upper : growths.lower;
    struct machine machine = {.lost = after->lost, .growth = fmax(growth, 0)};
    if (before->requests > 0 &&
        after->core_wait_ms / after->uptime_ms > 2 * before->core_wait_ms / before->uptime_ms)
        machine.crowded_ms = fmax(
            after->core_wait_ms - before->core_wait_ms / before->requests * after->requests, 0);
    /* A thread that loses its core holds up all the requests that are ready to resume. */
    double held_ms = machine.lost.known_ms + machine.lost.doubtful_ms + machine.crowded_ms;
    machine.resume_ms =
        RESUME_MS + TIME_SLICE_MS * fmin(held_ms / (OFTEN_HELD * after->uptime_ms), 1);
    if (has_workers && before->frames > 0 && after->frames > 0) {
        double waited_ms = before->core_wait_ms / before->frames;
        machine.core_wait_ms = after->core_wait_ms / after->frames - waited_ms;
        machine.newly_crowded = machine.core_wait_ms > waited_ms;
        machine.skew_ms = (growths.upper - growths.lower) * before->worker_ms / before->frames;
    }
    return machine;
}

/* What slow frames lost may all have fallen in one scope. Lesser delays go unreported, and a
 * server's own clients can bring those. */
static double lost_ms(const struct machine *machine, const struct pooled_side *after,
                      const struct change *change)
{
    struct cost cost = after->stats.sum;
    if (!(cost.units > 0) || (cost_unit(cost) != PER_REQUEST && machine->lost.known_ms == 0))
        return 0;
    double ms = machine->lost.known_ms + machine->lost.doubtful_ms;
    if (after->calls < STATS_ENOUGH_CALLS)
        ms += TIME_SLICE_MS;
    /* Its share of the noise goes with it. */
    return ms * fmax(1 - change->judged_noise_ms / change->after_ms, 0) / cost.units;
}

/* A short call may do little but wait for memory, and then slows twice over. */
static double slowed_ms(const struct machine *machine, const struct pooled_side *before,
                        const struct change *change)
{
    bool is_short = before->stats.sum.ms < SHORT_CALL_MS * before->calls;
    double growth = is_short ? pow(1 + machine->growth, 2) - 1 : machine->growth;
    return fmin(change->base_ms * growth, MOST_NOISES * change->noise_ms);
}

struct machine_part machine_part_of(const struct machine *machine, const struct pooled_scope *scope,
                                    const struct change *change)
{
    const struct pooled_side *before = &scope->sides[0], *after = &scope->sides[1];
    double lost = lost_ms(machine, after, change);
    /* Among so many calls, some always find the machine quiet. But all the waits for a core may
     * fall in one scope, as they do in one that sleeps. */
    if (cost_unit(after->stats.sum) == PER_REQUEST) {
        lost = fmax(lost, machine->crowded_ms / after->stats.sum.units);
        return (struct machine_part){fmax(lost, change->base_ms * machine->growth), 0};
    }
    double slowed = slowed_ms(machine, before, change);
    struct machine_part part = {fmax(lost, slowed), slowed};
    if (cost_unit(after->stats.sum) != PER_FRAME)
        return part;

    bool waits = !scope->is_loop && name_is_wait(strrchr(scope->path, '/') + 1);
    double skew_ms = waits ? machine->skew_ms : 0;
    part.mean_ms += skew_ms + fabs(machine->core_wait_ms);
    /* A scope of the loop's own may now hand its core to a worker in every call. */
    bool hands_over = machine->newly_crowded && after->loop_busy_ms > 0;
    part.fastest_ms += skew_ms + (hands_over ? machine->core_wait_ms : 0);
    return part;
}

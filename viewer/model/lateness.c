/* How old a live summary is when it arrives. */
#include "viewer/model/lateness.h"

#include <math.h>

/* Two clocks never run quite alike, and the difference must not add up to a delay. So this part of
 * the elapsed time is ignored. It is smaller while late, so that a real delay does not fade. */
static const double drift_on_time = 1e-3, drift_when_late = 1e-4;

static double difference(uint64_t later, uint64_t earlier)
{
    return (double)(int64_t)(later - earlier);
}

/* How much the delay has grown since the summary that `before` holds. */
static double growth_ns(const struct process *before, const struct arrival *arrival)
{
    const struct summary *then = before->summary, *now = arrival->summary;
    double drift = before->late_ns < LATENESS_NOTABLE_NS ? drift_on_time : drift_when_late;
    double ours_ns = difference(arrival->received_ns, before->heard_ns) * (1 - drift);
    /* The uptime stands still while its machine sleeps, and the wall clock may be set back. */
    double theirs_ns = 1e6 * difference(now->time_ms, then->time_ms);
    if (before->id != process_id(now))
        return ours_ns - fmax(theirs_ns, 0);
    double uptime_ns = difference(now->uptime_ns, then->uptime_ns);
    return ours_ns - (theirs_ns > uptime_ns + 1e8 ? theirs_ns : uptime_ns);
}

/* The process last heard from the same machine through the same source, or NULL. */
static const struct process *find_neighbour(const struct fleet *fleet,
                                            const struct arrival *arrival)
{
    const struct summary *summary = arrival->summary;
    const struct process *found = NULL;
    ARRAY_FOR_EACH (each, &fleet->processes) {
        const struct process *other = *each;
        if (other->summary->pid_space == summary->pid_space && other->source == arrival->source &&
            (!found || other->heard_ns >= found->heard_ns) &&
            strcmp(other->summary->host, summary->host) == 0)
            found = other;
    }
    return found;
}

uint64_t lateness_estimate_ns(const struct fleet *fleet, const struct process *process,
                              const struct arrival *arrival)
{
    /* A new run's first summary has waited in the same queues as its neighbour's latest. */
    const struct process *before = process ? process : find_neighbour(fleet, arrival);
    if (!before || before->recorded)
        return arrival->late_ns;
    double grown_ns = growth_ns(before, arrival);
    /* Between runs only the wall clock tells, and in a long gap it may have been set back. */
    if (!process && arrival->received_ns > before->heard_ns + LATENESS_NOTABLE_NS)
        grown_ns = fmin(grown_ns, 0);
    double late_ns = fmin((double)before->late_ns + grown_ns, (double)INT64_MAX);
    return (uint64_t)fmax(late_ns, (double)arrival->late_ns);
}

/* Which of a process's loops are sick, and why. */
#include "protocol/kinds.h"
#include "protocol/rows.h"

#define NOTABLE_NS 1e6 /* as for a slow frame, a smaller excess is never an alarm */
#define PROOF 9.2      /* a chance of one in ten thousand */

enum {
    FEW_CALLS = 3,
    STUCK_TIMES = 10, /* the usual */
};

static double mean_ns(double sum_ns, uint64_t count)
{
    return count ? sum_ns / (double)count : 0;
}

bool far_above(double ns, double times, double usual_ns)
{
    return ns >= times * usual_ns && ns >= usual_ns + NOTABLE_NS;
}

static struct context_counters counters_of_path(const struct summary *summary, uint32_t path,
                                                enum span span)
{
    struct context_counters sum = {0};
    ARRAY_FOR_EACH (context, &summary->contexts)
        if (context->path == path)
            context_counters_add(&sum, &context->in[span]);
    return sum;
}

/* Requests have long been suspended where they used to be so briefly, and none comes back. */
static struct slowdown find_stuck(const struct summary *summary)
{
    struct slowdown most = {0};
    ARRAY_FOR_EACH (context, &summary->contexts) {
        double age_ns = (double)context->waiting.mean_age_ns;
        if (context->idle || context->waiting.count <= most.count ||
            age_ns < SUMMARY_STALL_MS * NS_PER_MS)
            continue;
        struct context_counters run = counters_of_path(summary, context->path, SPAN_RUN);
        double usual_ns = mean_ns(run.suspended_self_ns, run.calls.count);
        if (run.calls.count >= FEW_CALLS && age_ns >= STUCK_TIMES * usual_ns &&
            counters_of_path(summary, context->path, SPAN_RECENT).suspended_self_ns == 0)
            most = (struct slowdown){SLOWED_STUCK, context->path, age_ns, usual_ns,
                                     context->waiting.count};
    }
    return most;
}

/* Whether at least so many recent requests took this long, and more than chance would bring. */
static bool have_shifted(const char *const packed[SPAN_COUNT], double ns, uint64_t least)
{
    struct histogram histogram = {0};
    double some[SPAN_COUNT], all[SPAN_COUNT];
    for (enum span span = SPAN_RUN; span < SPAN_COUNT; span++) {
        histogram_clear(&histogram);
        histogram_add_packed(&histogram, packed[span] ? packed[span] : "");
        some[span] = (double)histogram_count_from(&histogram, ns);
        all[span] = (double)histogram.total;
    }
    double chance =
        fmax(some[SPAN_RUN] - some[SPAN_RECENT], 1) / fmax(all[SPAN_RUN] - all[SPAN_RECENT], 1);
    return some[SPAN_RECENT] >= fmax((double)least, fmin(FEW_CALLS, all[SPAN_RECENT] / 2)) &&
           histogram_surprise(some[SPAN_RECENT], all[SPAN_RECENT], chance) >= PROOF;
}

static struct slowdown find_longer_suspension(const struct request_kinds *kinds,
                                              const struct frame_counters *frames)
{
    uint32_t most = request_kinds_most_suspended(kinds, SPAN_RECENT);
    if (most == NO_INDEX)
        return (struct slowdown){0};
    const struct summary_context *context = &kinds->summary->contexts.items[most];
    const struct request_kind *kind = &kinds->by_path.items[kinds->of_context.items[most]];
    double ns[SPAN_COUNT],
        whole_ns = mean_ns(kind->in[SPAN_RUN].work_ns + kind->in[SPAN_RUN].suspended_ns,
                           kind->in[SPAN_RUN].count);
    for (enum span span = SPAN_RUN; span < SPAN_COUNT; span++)
        ns[span] =
            mean_ns(request_kinds_suspended_ns(kinds, most, span), context->in[span].calls.count);
    const char *lengths[] = {frames[SPAN_RUN].length_histogram,
                             frames[SPAN_RECENT].length_histogram};
    if (!far_above(ns[SPAN_RECENT], 2, ns[SPAN_RUN]) ||
        !have_shifted(lengths, 2 * whole_ns, kind->in[SPAN_RECENT].count / 2))
        return (struct slowdown){0};
    return (struct slowdown){SLOWED_SUSPENDED, context->path, ns[SPAN_RECENT], ns[SPAN_RUN], 0};
}

/* The requests take twice what is usual for their kinds. It names the kind with most of that. */
static struct slowdown find_slower_kind(const struct request_kinds *kinds,
                                        const struct frame_counters *frames)
{
    struct slowdown most = {0};
    double expected_ns = 0, most_excess_ns = 0;
    for (uint32_t path = 0; path < kinds->by_path.count; path++) {
        const struct kind_sums *run = kinds->by_path.items[path].in, *recent = run + SPAN_RECENT;
        double ns = mean_ns(recent->work_ns, recent->count),
               usual_ns = mean_ns(run->work_ns, run->count);
        double excess_ns = (ns - usual_ns) * (double)recent->count;
        expected_ns += usual_ns * (double)recent->count;
        if (far_above(ns, 2, usual_ns) && excess_ns > most_excess_ns) {
            most = (struct slowdown){SLOWED_KIND, path, ns, usual_ns, recent->count};
            most_excess_ns = excess_ns;
        }
    }
    const char *works[] = {frames[SPAN_RUN].work.histogram, frames[SPAN_RECENT].work.histogram};
    bool is_slowed = most.kind && frames[SPAN_RECENT].work.sum_ns >= 2 * expected_ns &&
                     have_shifted(works, 2 * most.usual_ns, most.count / 2);
    return is_slowed ? most : (struct slowdown){0};
}

static struct slowdown slowdown_of_requests(const struct summary *summary, uint32_t thread)
{
    const struct frame_counters *frames = summary->threads.items[thread].frames;
    struct request_kinds kinds = {0};
    request_kinds_find(&kinds, summary);
    struct slowdown slowdown = find_stuck(summary);
    slowdown = slowdown.kind ? slowdown : find_slower_kind(&kinds, frames);
    slowdown = slowdown.kind ? slowdown : find_longer_suspension(&kinds, frames);
    request_kinds_free(&kinds);
    return slowdown;
}

/* An event loop's turn is as long as it has requests, and those are judged by themselves. */
static bool only_serves_more(const struct summary *summary, uint32_t thread)
{
    uint32_t requests = requests_loop(summary);
    if (requests == NO_INDEX || summary->threads.items[thread].paced ||
        !loop_serves_requests(summary, thread))
        return false;
    double per_turn[SPAN_COUNT], per_request[SPAN_COUNT];
    for (enum span span = SPAN_RUN; span < SPAN_COUNT; span++) {
        const struct durations *turns = &summary->threads.items[thread].frames[span].work;
        const struct durations *served = &summary->threads.items[requests].frames[span].work;
        double own_ns = fmax(turns->sum_ns - served->sum_ns, 0);
        per_turn[span] = mean_ns(own_ns, turns->count);
        per_request[span] = own_ns / (double)served->count;
    }
    return !far_above(per_turn[SPAN_RECENT], 2, per_turn[SPAN_RUN]) ||
           per_request[SPAN_RECENT] < 2 * per_request[SPAN_RUN];
}

/* By the median, since one hitch is a slow frame. */
static struct slowdown slowdown_of_frames(const struct summary *summary, uint32_t thread)
{
    const struct summary_thread *loop = &summary->threads.items[thread];
    const struct frame_counters *run = &loop->frames[SPAN_RUN];
    struct loop_figures recent = loop_figures(summary, thread, SPAN_RECENT);
    double work_ns = recent.work_ms * NS_PER_MS,
           usual_ns = mean_ns(run->work.sum_ns, run->work.count);
    double length_ns = mean_ns(run->length_ns, run->work.count), pace_ns = (double)loop->pace_ns;
    /* One that still idles was not keeping a pace, but napping. */
    if (pace_ns > 0 && recent.busy_percent >= 97 &&
        far_above(recent.p50_ms * NS_PER_MS, 1.25, pace_ns) && !only_serves_more(summary, thread))
        return (struct slowdown){SLOWED_PAST_PACE, NO_INDEX, work_ns, pace_ns, 0};
    if (far_above(recent.p50_ms * NS_PER_MS, 2, usual_ns) && !only_serves_more(summary, thread))
        return (struct slowdown){SLOWED_FRAMES, NO_INDEX, work_ns, usual_ns, 0};
    if (loop->paced && far_above(recent.frame_p50_ms * NS_PER_MS, 2, length_ns))
        return (struct slowdown){SLOWED_FRAMES, NO_INDEX, recent.frame_ms * NS_PER_MS, length_ns,
                                 0};
    return (struct slowdown){0};
}

/* A last window may hold only stragglers. */
struct slowdown loop_slowdown(const struct summary *summary, uint32_t thread)
{
    if (thread == NO_INDEX || summary->last)
        return (struct slowdown){0};
    return loop_is_requests(summary, thread) ? slowdown_of_requests(summary, thread)
                                             : slowdown_of_frames(summary, thread);
}

enum loop_health loop_health(const struct summary *summary, uint32_t thread)
{
    if (thread == NO_INDEX || !summary->threads.items[thread].marks_frames)
        return LOOP_HEALTHY;
    if (loop_has_stalled(summary, thread))
        return LOOP_STALLED;
    const struct summary_thread *loop = &summary->threads.items[thread];
    const struct durations *run = &loop->frames[SPAN_RUN].work;
    if (!run->count || loop_has_ended(summary, thread))
        return LOOP_HEALTHY;

    const struct summary_member *worst = &loop->worst_member;
    double others_ns =
        worst->others_ns ? (double)worst->others_ns : mean_ns(run->sum_ns, run->count);
    if (worst->name && far_above((double)worst->work_ns, 4, others_ns))
        return LOOP_SLOW_MEMBER;
    return loop_slowdown(summary, thread).kind ? LOOP_SLOWED : LOOP_HEALTHY;
}

const char *loop_health_name(enum loop_health health)
{
    static const char *const names[] = {
        [LOOP_HEALTHY] = "healthy",
        [LOOP_SLOWED] = "slowed",
        [LOOP_SLOW_MEMBER] = "slow thread",
        [LOOP_STALLED] = "stalled",
    };
    return names[health];
}

uint32_t worst_loop(const struct summary *summary, enum span span)
{
    uint32_t worst = headline_loop(summary);
    enum loop_health worst_health = loop_health(summary, worst);
    double worst_ms = loop_figures(summary, worst, span).worst_ms;
    for (uint32_t i = 0; i < summary->threads.count; i++) {
        if (i == worst || !summary->threads.items[i].marks_frames || loop_has_ended(summary, i))
            continue;
        enum loop_health health = loop_health(summary, i);
        double ms = loop_figures(summary, i, span).worst_ms;
        bool heavier = ms > (isnan(worst_ms) ? 0 : worst_ms);
        if (health > worst_health || (health == worst_health && heavier)) {
            worst = i;
            worst_health = health;
            worst_ms = ms;
        }
    }
    return worst;
}

/* Which of a process's loops are sick, and why. */
#include "protocol/rows.h"

#define NOTABLE_NS 1e6 /* as for a slow frame, a smaller excess is never an alarm */

enum {
    FEW_CALLS = 3,
    STUCK_TIMES = 10, /* the usual */
};

static double mean_ns(double sum_ns, uint64_t count)
{
    return count ? sum_ns / (double)count : 0;
}

static bool far_above(double ns, double times, double usual_ns)
{
    return ns >= times * usual_ns && ns >= usual_ns + NOTABLE_NS;
}

const struct summary_context *most_suspended(const struct summary *summary, enum span span)
{
    const struct summary_context *most = NULL;
    ARRAY_FOR_EACH (context, &summary->contexts)
        if (context->in[span].suspended_ns > (most ? most->in[span].suspended_ns : 0))
            most = context;
    return most;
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
        double usual_ns = mean_ns(run.suspended_ns, run.calls.count);
        if (run.calls.count >= FEW_CALLS && age_ns >= STUCK_TIMES * usual_ns &&
            counters_of_path(summary, context->path, SPAN_RECENT).suspended_ns == 0)
            most = (struct slowdown){SLOWED_STUCK, context->path, age_ns, usual_ns,
                                     context->waiting.count};
    }
    return most;
}

/* The latency has risen, and not because more requests are of a kind that always waits. */
static struct slowdown find_longer_suspension(const struct summary *summary, uint32_t thread)
{
    const struct frame_counters *frames = summary->threads.items[thread].frames;
    double median_ns = loop_figures(summary, thread, SPAN_RECENT).frame_p50_ms * NS_PER_MS;
    const struct summary_context *most = most_suspended(summary, SPAN_RECENT);
    if (!most || most->idle ||
        !far_above(median_ns, 2, mean_ns(frames[SPAN_RUN].length_ns, frames[SPAN_RUN].work.count)))
        return (struct slowdown){0};
    const struct context_counters *in = most->in;
    double ns = mean_ns(in[SPAN_RECENT].suspended_ns, in[SPAN_RECENT].calls.count);
    double usual_ns = mean_ns(in[SPAN_RUN].suspended_ns, in[SPAN_RUN].calls.count);
    return (struct slowdown){far_above(ns, 2, usual_ns) ? SLOWED_SUSPENDED : NOT_SLOWED, most->path,
                             ns, usual_ns, 0};
}

/* Kinds of request that are slower than they were take half the time. It names the heaviest. */
static struct slowdown find_slower_kind(const struct summary *summary, uint32_t thread)
{
    const struct frame_counters *frames = summary->threads.items[thread].frames;
    const struct durations *recent = &frames[SPAN_RECENT].work, *run = &frames[SPAN_RUN].work;
    struct slowdown most = {0};
    if (!far_above(mean_ns(recent->sum_ns, recent->count), 2, mean_ns(run->sum_ns, run->count)))
        return most;
    struct histogram histogram = {0};
    struct durations slowed = {0};
    double most_ns = 0;
    ARRAY_FOR_EACH (context, &summary->contexts) {
        const struct durations *calls = &context->in[SPAN_RECENT].calls,
                               *all = &context->in[SPAN_RUN].calls;
        if (!context->request)
            continue;
        histogram_clear(&histogram);
        histogram_add_packed(&histogram, calls->histogram ? calls->histogram : "");
        double ns = mean_ns(calls->sum_ns, calls->count),
               usual_ns = mean_ns(all->sum_ns, all->count);
        if (!far_above(fmin(histogram_quantile_ns(&histogram, 0.5), ns), 2, usual_ns))
            continue;
        slowed.count += calls->count;
        slowed.sum_ns += calls->sum_ns;
        if (calls->sum_ns > most_ns)
            most = (struct slowdown){SLOWED_KIND, context->path, ns, usual_ns, 0};
        most_ns = fmax(most_ns, calls->sum_ns);
    }
    bool are_several = slowed.count >= FEW_CALLS || 2 * slowed.count > recent->count;
    return are_several && 2 * slowed.sum_ns >= recent->sum_ns ? most : (struct slowdown){0};
}

static struct slowdown slowdown_of_requests(const struct summary *summary, uint32_t thread)
{
    struct slowdown slowdown = find_stuck(summary);
    slowdown = slowdown.kind ? slowdown : find_slower_kind(summary, thread);
    return slowdown.kind ? slowdown : find_longer_suspension(summary, thread);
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

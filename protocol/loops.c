/* Which of a process's loops leads, which have ended, and which are sick. */
#include "protocol/rows.h"

#define SECOND_NS 1e9
#define NOTABLE_NS 1e6 /* as for a slow frame, a smaller excess is never an alarm */

static const struct frame_counters *run_of(const struct summary *summary, uint32_t thread)
{
    return &summary->threads.items[thread].frames[SPAN_RUN];
}

static double active_ns(const struct frame_counters *frames)
{
    return frames->active_ns > 0 ? frames->active_ns : frames->length_ns;
}

static bool has_stalled(const struct summary *summary, uint32_t thread)
{
    ARRAY_FOR_EACH (stack, &summary->stacks)
        if (stack->thread == thread && summary_stack_stalled(summary, stack))
            return true;
    return summary_member_stalled(summary, thread); /* the requests have no stacks of their own */
}

bool loop_has_frames(const struct summary *summary, uint32_t thread)
{
    return thread != NO_INDEX && !loop_is_requests(summary, thread) &&
           run_of(summary, thread)->work.count;
}

bool loop_has_ended(const struct summary *summary, uint32_t thread)
{
    const struct summary_thread *loop = &summary->threads.items[thread];
    const struct frame_counters *frames = &loop->frames[SPAN_RUN];
    if (loop->requests || !frames->work.count)
        return false;

    /* A living thread may only be waiting for events. */
    double active = active_ns(frames), silent = (double)loop->silent_ns;
    if (loop->alive)
        return silent > fmax(5 * SECOND_NS, active) && !has_stalled(summary, thread);

    /* With a thread for each frame, there is often none between two frames. */
    double usual_gap = (active - frames->length_ns) / (double)frames->work.count;
    double grace = fmin(fmax(active / 10, SECOND_NS / 2), 5 * SECOND_NS);
    return silent > fmax(grace, 10 * usual_gap);
}

uint32_t requests_loop(const struct summary *summary)
{
    for (uint32_t i = 0; i < summary->threads.count; i++)
        if (summary->threads.items[i].requests && run_of(summary, i)->work.count)
            return i;
    return NO_INDEX;
}

static double busy_part(const struct summary_thread *loop)
{
    return loop->frames[SPAN_RUN].work.sum_ns / loop->frames[SPAN_RUN].length_ns;
}

/* As the game is to the loop that mixes its sound, which often starts first. A loop that is neither
 * paced nor the main thread's may look busy only because it sleeps in no idle scope. */
static bool overshadows(const struct summary_thread *loop, const struct summary_thread *first)
{
    double busy = busy_part(loop), first_busy = busy_part(first);
    if (first->on_main || !(first_busy < 0.1))
        return false;
    return loop->on_main ? busy > 2 * first_busy : loop->paced && busy >= 0.25;
}

uint32_t leading_frame_loop(const struct summary *summary)
{
    uint32_t longest = NO_INDEX;
    double longest_ns = -1;
    for (uint32_t i = 0; i < summary->threads.count; i++) {
        if (loop_has_frames(summary, i) && active_ns(run_of(summary, i)) > longest_ns) {
            longest = i;
            longest_ns = active_ns(run_of(summary, i));
        }
    }
    uint32_t leading = NO_INDEX;
    for (uint32_t i = 0; i < summary->threads.count; i++) {
        /* A run that is over is not about the loop that saved its files at the end. */
        bool brief = summary->last && active_ns(run_of(summary, i)) < longest_ns / 4;
        if (loop_has_frames(summary, i) && !brief && !loop_has_ended(summary, i) &&
            (leading == NO_INDEX ||
             overshadows(&summary->threads.items[i], &summary->threads.items[leading])))
            leading = i;
    }
    return leading == NO_INDEX ? longest : leading;
}

/* An idle server's timer is paced but does next to nothing, and a busy event loop has requests in
 * most of its frames. */
static bool frames_outweigh(const struct summary_thread *loop, const struct durations *requests)
{
    const struct frame_counters *frames = &loop->frames[SPAN_RUN];
    double busy = busy_part(loop);
    bool occasional = requests->count < frames->work.count / 4;
    if (loop->paced && busy >= 0.01)
        return occasional || requests->sum_ns < frames->work.sum_ns / 2;
    return occasional && busy >= 0.5 && requests->sum_ns < frames->work.sum_ns / 2;
}

uint32_t headline_loop(const struct summary *summary)
{
    uint32_t frames = leading_frame_loop(summary), requests = requests_loop(summary);
    if (frames == NO_INDEX || requests == NO_INDEX)
        return frames == NO_INDEX ? requests : frames;
    const struct summary_thread *loop = &summary->threads.items[frames];
    bool goes_on = summary->last || !loop_has_ended(summary, frames);
    return goes_on && frames_outweigh(loop, &run_of(summary, requests)->work) ? frames : requests;
}

bool loop_is_requests(const struct summary *summary, uint32_t thread)
{
    return thread != NO_INDEX && summary->threads.items[thread].requests;
}

bool loop_is_pool(const struct summary *summary, uint32_t thread)
{
    const struct summary_thread *loop = thread != NO_INDEX ? &summary->threads.items[thread] : NULL;
    return loop && (loop->requests || (loop->members > 1 && !loop->moves));
}

const char *loop_noun(const struct summary *summary, uint32_t thread)
{
    return loop_is_requests(summary, thread) ? "request" : "frame";
}

const char *loop_member_noun(const struct summary_thread *loop)
{
    return loop->fibers ? "fiber" : "thread";
}

const char *loop_rate_unit(const struct summary *summary, uint32_t thread)
{
    if (loop_is_requests(summary, thread))
        return " req/s";
    return loop_is_pool(summary, thread) ? "/s" : " fps";
}

static double mean_ns(double sum_ns, const struct frame_counters *frames)
{
    return frames->work.count ? sum_ns / (double)frames->work.count : 0;
}

static bool far_above(double ns, double times, double usual_ns)
{
    return ns >= times * usual_ns && ns >= usual_ns + NOTABLE_NS;
}

bool loop_misses_its_pace(const struct summary *summary, uint32_t thread)
{
    double pace_ns = (double)summary->threads.items[thread].pace_ns;
    if (!(pace_ns > 0))
        return false;
    struct loop_figures recent = loop_figures(summary, thread, SPAN_RECENT);
    /* One that still idles was not keeping a pace, but napping. */
    return recent.busy_percent >= 97 && far_above(recent.p50_ms * NS_PER_MS, 1.25, pace_ns);
}

enum loop_health loop_health(const struct summary *summary, uint32_t thread)
{
    if (thread == NO_INDEX || !summary->threads.items[thread].marks_frames)
        return LOOP_HEALTHY;
    if (has_stalled(summary, thread))
        return LOOP_STALLED;
    const struct summary_thread *loop = &summary->threads.items[thread];
    const struct frame_counters *run = &loop->frames[SPAN_RUN];
    if (!run->work.count || loop_has_ended(summary, thread))
        return LOOP_HEALTHY;

    double usual_ns = mean_ns(run->work.sum_ns, run);
    const struct summary_member *worst = &loop->worst_member;
    double others_ns = worst->others_ns ? (double)worst->others_ns : usual_ns;
    if (worst->name && far_above((double)worst->work_ns, 4, others_ns))
        return LOOP_SLOW_MEMBER;
    /* By the median, since one hitch is a slow frame. A last window may hold only stragglers. */
    struct loop_figures recent = loop_figures(summary, thread, SPAN_RECENT);
    bool heavier = far_above(recent.p50_ms * NS_PER_MS, 2, usual_ns);
    bool longer = far_above(recent.frame_p50_ms * NS_PER_MS, 2, mean_ns(run->length_ns, run));
    bool slowed = heavier || (loop->paced && longer) || loop_misses_its_pace(summary, thread);
    return slowed && !summary->last ? LOOP_SLOWED : LOOP_HEALTHY;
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

double process_busy_percent(const struct summary *summary, enum span span)
{
    uint32_t loop = headline_loop(summary), frames = leading_frame_loop(summary);
    if (!loop_is_requests(summary, loop))
        return loop_figures(summary, loop, span).busy_percent;
    ARRAY_FOR_EACH (context, &summary->contexts)
        if (context->request && summary_context_owner(context) == frames)
            return loop_figures(summary, frames, span).busy_percent;
    const struct summary_thread *requests = &summary->threads.items[loop];
    double elapsed_ns = (double)summary_span_ns(summary, span);
    double threads = fmax(requests->members, 1);
    return clamp(100 * ratio(requests->frames[span].work.sum_ns, elapsed_ns * threads), 0, 100);
}

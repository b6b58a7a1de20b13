/* Which of a process's loops leads, and which have ended. */
#include "protocol/rows.h"

#define SECOND_NS 1e9

static const struct frame_counters *run_of(const struct summary *summary, uint32_t thread)
{
    return &summary->threads.items[thread].frames[SPAN_RUN];
}

static double active_ns(const struct frame_counters *frames)
{
    return frames->active_ns > 0 ? frames->active_ns : frames->length_ns;
}

bool loop_has_stalled(const struct summary *summary, uint32_t thread)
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
        return silent > fmax(5 * SECOND_NS, active) && !loop_has_stalled(summary, thread);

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

bool loop_serves_requests(const struct summary *summary, uint32_t thread)
{
    ARRAY_FOR_EACH (context, &summary->contexts)
        if (context->request && summary_context_owner(context) == thread)
            return true;
    return false;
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
        return "req/s";
    return loop_is_pool(summary, thread) ? "per s" : "fps";
}

double process_busy_percent(const struct summary *summary, enum span span)
{
    uint32_t loop = headline_loop(summary), frames = leading_frame_loop(summary);
    if (!loop_is_requests(summary, loop))
        return loop_figures(summary, loop, span).busy_percent;
    const struct summary_thread *requests = &summary->threads.items[loop];
    double elapsed_ns = (double)summary_span_ns(summary, span);
    double threads = fmax(requests->members, 1);
    double percent =
        clamp(100 * ratio(requests->frames[span].work.sum_ns, elapsed_ns * threads), 0, 100);
    return loop_serves_requests(summary, frames)
               ? fmax(loop_figures(summary, frames, span).busy_percent, percent)
               : percent;
}

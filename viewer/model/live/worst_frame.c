/* A loop's worst frame as the viewer shows it, and which of the kept slow frames that is. */
#include "viewer/model/live/worst_frame.h"

#include <math.h>

static const double bucket_error = 0.065; /* a window's worst may come from its histogram */
static const uint64_t burst_ns = 5000000000;

static bool is_in(const struct summary *summary, const struct summary_slow_frame *frame,
                  uint32_t thread, enum span span)
{
    return frame->thread == thread &&
           (span == SPAN_RUN || frame->uptime_ns + summary->window_ns > summary->uptime_ns);
}

static struct worst_frame find_worst(const struct summary *summary, uint32_t thread, enum span span,
                                     bool by_length)
{
    struct loop_figures loop = loop_figures(summary, thread, span);
    struct worst_frame worst = {by_length ? loop.frame_max_ms : loop.worst_ms, by_length, NULL};
    double least_error = span == SPAN_RUN ? 1e-4 : bucket_error;
    ARRAY_FOR_EACH (frame, &summary->slow_frames) {
        double ms = (double)(by_length ? frame->length_ns : frame->work_ns) / 1e6;
        if (is_in(summary, frame, thread, span) && fabs(ms / worst.ms - 1) <= least_error) {
            least_error = fabs(ms / worst.ms - 1);
            worst.kept = frame;
        }
    }
    return worst;
}

struct worst_frame worst_frame(const struct summary *summary, uint32_t thread, enum span span)
{
    bool by_length = loop_is_requests(summary, thread);
    ARRAY_FOR_EACH (frame, &summary->slow_frames)
        by_length |= frame->usual_length_ns && is_in(summary, frame, thread, span);
    return find_worst(summary, thread, span, by_length);
}

struct worst_frame worst_frame_by_work(const struct summary *summary, uint32_t thread,
                                       enum span span)
{
    return find_worst(summary, thread, span, false);
}

bool slow_frame_is_from_outside(const struct summary_slow_frame *frame)
{
    const struct summary_blame *cause = slow_frame_cause(frame);
    return frame->reason == REASON_STOPPED ||
           (frame->reason == REASON_NO_CORE && !(cause && blame_is_elsewhere(cause)));
}

static const struct summary_slow_frame *worst_of_latest_burst(const struct summary *summary,
                                                              bool from_outside)
{
    const struct summary_slow_frame *latest = NULL, *worst = NULL;
    for (size_t i = summary->slow_frames.count; i--;) {
        const struct summary_slow_frame *frame = &summary->slow_frames.items[i];
        if (frame->only_worst || slow_frame_is_from_outside(frame) != from_outside)
            continue;
        if (!latest)
            latest = worst = frame;
        if (frame->uptime_ns + burst_ns > latest->uptime_ns &&
            slow_frame_ns(frame) > slow_frame_ns(worst))
            worst = frame;
    }
    return worst;
}

const struct summary_slow_frame *notable_slow_frame(const struct summary *summary)
{
    const struct summary_slow_frame *own = worst_of_latest_burst(summary, false);
    const struct summary_slow_frame *outside = worst_of_latest_burst(summary, true);
    if (!own || !outside)
        return own ? own : outside;
    bool later = outside->uptime_ns > own->uptime_ns + burst_ns;
    return later && slow_frame_ns(outside) > slow_frame_ns(own) ? outside : own;
}

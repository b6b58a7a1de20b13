/* A loop's worst frame as the viewer shows it, and which of the kept slow frames that is. */
#include "viewer/model/live/worst_frame.h"

#include <math.h>

static struct worst_frame find_worst(const struct summary *summary, uint32_t thread, enum span span,
                                     bool by_length)
{
    struct loop_figures loop = loop_figures(summary, thread, span);
    struct worst_frame worst = {by_length ? loop.frame_max_ms : loop.worst_ms, by_length, NULL};
    double least_error = span == SPAN_RUN ? 1e-4 : HISTOGRAM_ERROR; /* a window's comes from that */
    ARRAY_FOR_EACH (frame, &summary->slow_frames) {
        double ms = (double)(by_length ? frame->length_ns : frame->work_ns) / 1e6;
        if (slow_frame_is_in(summary, frame, thread, span) &&
            fabs(ms / worst.ms - 1) <= least_error) {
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
        by_length |= frame->usual_length_ns && slow_frame_is_in(summary, frame, thread, span);
    return find_worst(summary, thread, span, by_length);
}

struct worst_frame worst_frame_by_work(const struct summary *summary, uint32_t thread,
                                       enum span span)
{
    return find_worst(summary, thread, span, false);
}

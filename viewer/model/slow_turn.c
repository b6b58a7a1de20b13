/* Finds the turns of an event loop that one slow request made slow. */
#include "viewer/model/slow_turn.h"

#include "protocol/figures.h"

static bool has_cause_of(const struct summary_slow_frame *a, const struct summary_slow_frame *b)
{
    return a->scopes.count && b->scopes.count && a->scopes.items->path == b->scopes.items->path;
}

/* Else leaving the turn out would hide an alert, or the only slow one of the two. */
static bool is_as_severe(const struct summary_slow_frame *request,
                         const struct summary_slow_frame *turn)
{
    return slow_frame_is_very_slow(turn) ? slow_frame_is_very_slow(request)
                                         : !request->only_worst || turn->only_worst;
}

bool slow_turn_repeats_request(const struct summary *summary, const struct summary_slow_frame *turn)
{
    if (loop_is_requests(summary, turn->thread) ||
        !loop_is_requests(summary, headline_loop(summary)))
        return false;
    ARRAY_FOR_EACH (request, &summary->slow_frames)
        if (loop_is_requests(summary, request->thread) && has_cause_of(request, turn) &&
            request->uptime_ns <= turn->uptime_ns &&
            request->uptime_ns + turn->length_ns > turn->uptime_ns &&
            2 * request->work_ns > turn->work_ns && is_as_severe(request, turn))
            return true;
    return false;
}

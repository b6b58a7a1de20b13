/* What a slow frame's numbers say in words: its cause, and each scope's part in it. */
#include "protocol/figures.h"

#include <math.h>

enum blame_role blame_role(const struct summary_blame *blame)
{
    return blame->role < ROLE_COUNT ? blame->role : ROLE_UNKNOWN;
}

const char *blame_role_name(const struct summary_blame *blame)
{
    static const char *const names[ROLE_COUNT] = {
        [ROLE_OWN] = "own",         [ROLE_IDLE] = "idle",           [ROLE_WAITED] = "waiting",
        [ROLE_AWAITED] = "awaited", [ROLE_MEANWHILE] = "meanwhile", [ROLE_SUSPENDED] = "suspended",
    };
    return names[blame_role(blame)];
}

const char *blame_remark(const struct summary_blame *blame)
{
    bool is_no_work =
        blame->role == ROLE_IDLE || blame->role == ROLE_WAITED || blame->role == ROLE_SUSPENDED;
    return is_no_work ? blame_role_name(blame) : "";
}

bool blame_is_elsewhere(const struct summary_blame *blame)
{
    return blame->role == ROLE_AWAITED || blame->role == ROLE_MEANWHILE ||
           blame->role == ROLE_SUSPENDED;
}

uint32_t blame_thread(const struct summary_slow_frame *frame, const struct summary_blame *blame)
{
    return blame_role(blame) == ROLE_UNKNOWN ? frame->thread : blame->thread;
}

struct blame_counts blame_counts(const struct summary_blame *blame)
{
    if (blame_role(blame) == ROLE_UNKNOWN)
        return (struct blame_counts){NAN, NAN};
    return (struct blame_counts){(double)blame->count,
                                 (double)blame->usual_count / USUAL_COUNT_FRAMES};
}

const struct summary_blame *slow_frame_cause(const struct summary_slow_frame *frame)
{
    return frame->scopes.count && frame->reason != REASON_STOPPED ? frame->scopes.items : NULL;
}

bool slow_frame_is_very_slow(const struct summary_slow_frame *frame)
{
    bool doubtful = slow_frame_is_disturbed(frame) || frame->only_worst;
    uint64_t usual_ns = slow_frame_usual_ns(frame), ns = slow_frame_ns(frame);
    return ns / 3 >= usual_ns && (ns - usual_ns) / 1000000 >= (doubtful ? 1000 : 50);
}

/* A very slow turn stays unless a request is so too, or no alert would be left. */
bool slow_frame_repeats_request(const struct summary *summary,
                                const struct summary_slow_frame *turn)
{
    if (!turn->repeats_request || !loop_is_requests(summary, headline_loop(summary)))
        return false;
    ARRAY_FOR_EACH (request, &summary->slow_frames)
        if (loop_is_requests(summary, request->thread) && request->uptime_ns <= turn->uptime_ns &&
            request->uptime_ns + turn->length_ns > turn->uptime_ns &&
            slow_frame_is_very_slow(request) >= slow_frame_is_very_slow(turn))
            return true;
    return false;
}

bool slow_frame_is_spread(const struct summary_slow_frame *frame)
{
    enum {
        FULL_LIST = 8
    };
    double listed_ns = 0;
    ARRAY_FOR_EACH (blame, &frame->scopes)
        listed_ns += (double)blame->self_ns - (double)blame->usual_ns;
    return frame->scopes.count >= FULL_LIST && slow_frame_cause(frame) &&
           2 * listed_ns < (double)slow_frame_ns(frame) - (double)slow_frame_usual_ns(frame);
}

const char *slow_frame_activity(const struct summary_slow_frame *frame)
{
    double computing = frame->work_ns ? (double)frame->cpu_ns / (double)frame->work_ns : 0;
    return computing >= 2.0 / 3  ? "computing"
           : computing > 1.0 / 3 ? "partly off the CPU"
                                 : "off the CPU";
}

const char *slow_frame_reason(const struct summary_slow_frame *frame)
{
    static const char *const names[REASON_COUNT] = {
        [REASON_BLOCKED] = "blocked",
        [REASON_NO_CORE] = "waiting for a core",
        [REASON_PAGE_FAULTS] = "page faults",
        [REASON_STOPPED] = "process stopped",
    };
    return frame->reason < REASON_COUNT ? names[frame->reason] : NULL;
}

const char *slow_frame_why(const struct summary_slow_frame *frame)
{
    const char *reason = slow_frame_reason(frame);
    if (reason)
        return reason;
    return frame->usual_length_ns ? "idle" : slow_frame_activity(frame);
}

void slow_frame_cause_write(const struct summary *summary, const struct summary_slow_frame *frame,
                            struct text *out)
{
    const struct summary_blame *cause = slow_frame_cause(frame);
    if (!cause) {
        text_add(out, slow_frame_why(frame));
        return;
    }
    if (frame->reason == REASON_NO_CORE)
        text_addf(out, "%s, in ", slow_frame_reason(frame));
    text_add(out, slow_frame_is_spread(frame) ? "many scopes, such as " : "");
    summary_path_write(summary, cause->path, out);
    if (cause->role == ROLE_SUSPENDED) {
        text_add(out, ", suspended");
    } else if (blame_is_elsewhere(cause)) {
        text_add(out, " on ");
        text_add(out, summary->threads.items[cause->thread].name);
    }
}

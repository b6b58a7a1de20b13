/* Which slow frame the header shows. */
#include "viewer/model/live/incident.h"

#include "protocol/figures.h"
#include "viewer/base/or_die.h"

#include <sys/param.h>

static const uint64_t burst_ns = 5000000000;
static const double old_ms = 10 * 60 * 1000;
static const double after_every_date_ms = 1e14;

uint64_t slow_frame_id(const struct process_view *process, const struct summary_slow_frame *frame)
{
    return hash_number(process->id, frame->id);
}

double slow_frame_age_ms(const struct process_view *process, const struct summary_slow_frame *frame)
{
    uint64_t now_ns = process->summary->uptime_ns;
    return (double)(now_ns - MIN(frame->uptime_ns, now_ns)) / 1e6 + process->unheard_ms;
}

double slow_frame_order_ms(const struct process_view *process,
                           const struct summary_slow_frame *frame)
{
    return (process->recorded ? (double)process->summary->time_ms : after_every_date_ms) -
           slow_frame_age_ms(process, frame);
}

static bool counts(const struct summary *summary, const struct summary_slow_frame *frame)
{
    return !frame->only_worst && !slow_frame_repeats_request(summary, frame);
}

static const struct summary_slow_frame *worst_of_latest_burst(const struct summary *summary,
                                                              bool disturbed)
{
    const struct summary_slow_frame *latest = NULL, *worst = NULL;
    for (size_t i = summary->slow_frames.count; i--;) {
        const struct summary_slow_frame *frame = &summary->slow_frames.items[i];
        bool worse = !latest || (frame->uptime_ns + burst_ns > latest->uptime_ns &&
                                 slow_frame_ns(frame) > slow_frame_ns(worst));
        if (!worse || slow_frame_is_disturbed(frame) != disturbed || !counts(summary, frame))
            continue;
        latest = latest ? latest : frame;
        worst = frame;
    }
    return worst;
}

/* A frame that the machine made slow wins only if it is both later and worse. */
static const struct summary_slow_frame *find_latest(const struct summary *summary)
{
    const struct summary_slow_frame *own = worst_of_latest_burst(summary, false);
    const struct summary_slow_frame *disturbed = worst_of_latest_burst(summary, true);
    if (!own || !disturbed)
        return own ? own : disturbed;
    bool later = disturbed->uptime_ns > own->uptime_ns + burst_ns;
    return later && slow_frame_ns(disturbed) > slow_frame_ns(own) ? disturbed : own;
}

/* Nothing in a recording is old: nobody has watched it go by. */
static const struct summary_slow_frame *find_worst_unseen(const struct process_view *process,
                                                          const struct map *seen)
{
    const struct summary_slow_frame *worst = NULL;
    ARRAY_FOR_EACH (frame, &process->summary->slow_frames) {
        if ((worst && slow_frame_ns(frame) < slow_frame_ns(worst)) ||
            (slow_frame_is_disturbed(frame) && !slow_frame_is_very_slow(frame)))
            continue;
        if ((process->recorded || slow_frame_age_ms(process, frame) < old_ms) &&
            !map_find(seen, slow_frame_id(process, frame)) && counts(process->summary, frame))
            worst = frame;
    }
    return worst;
}

void incident_find(struct process_view *process, const struct map *seen)
{
    const struct summary_slow_frame *latest = find_latest(process->summary);
    const struct summary_slow_frame *worst = find_worst_unseen(process, seen);
    bool severe = worst && slow_frame_is_very_slow(worst);
    /* Of a hitch that comes again and again, the latest tells as much as the worst. */
    bool stands_out = worst && (!latest || slow_frame_ns(worst) / 2 >= slow_frame_ns(latest) ||
                                (severe && slow_frame_is_disturbed(latest)));
    process->notable = stands_out ? worst : latest;
    process->incident = severe ? worst : NULL;
}

void incident_see(const struct process_view *process, const struct summary_slow_frame *frame,
                  struct map *seen)
{
    /* Slightly worse ones too, or the user would have to look at each of a series. */
    ARRAY_FOR_EACH (other, &process->summary->slow_frames)
        if ((double)slow_frame_ns(other) <= 1.25 * (double)slow_frame_ns(frame))
            or_die(map_put(seen, slow_frame_id(process, other), 0));
}

bool incident_outranks(const struct process_view *process, const struct process_view *other)
{
    if (!process->notable || !other)
        return process->notable;
    if (!process->incident != !other->incident)
        return process->incident;
    return process->incident ? slow_frame_ns(process->incident) > slow_frame_ns(other->incident)
                             : slow_frame_order_ms(process, process->notable) >
                                   slow_frame_order_ms(other, other->notable);
}

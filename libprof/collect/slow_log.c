/* Chooses the slow frames to keep: each loop's worst, the latest and the worst of all, and those
 * that are the worst since some time. So the worst of the last minute is there, and of the last
 * hour. */
#include "libprof/collect/slow_log.h"

#include <sys/param.h>

enum {
    LATEST_KEPT = 8,
    WORST_KEPT = 8,
    DISTURBED_KEPT = 4,
};

static uint64_t ticks_of(const struct slow_log *log, size_t at)
{
    return slow_frame_ticks(&log->frames[at]->frame);
}

static const struct symbol *cause_of(const struct kept_frame *kept)
{
    return kept_has_waited(kept) ? kept->others->path : kept->frame.blames.items->path;
}

/* One hitch holds up many requests. The worst of them tells of it, with the one that caused it. */
static bool repeats(const struct slow_log *log, size_t at, size_t worse)
{
    const struct kept_frame *kept = log->frames[at], *other = log->frames[worse];
    return ticks_of(log, worse) + (worse > at) > ticks_of(log, at) &&
           distance(kept->frame.ended.end, other->frame.ended.end) < ticks_of(log, at) / 2 &&
           kept->frame.group == other->frame.group && cause_of(kept) == cause_of(other) &&
           (kept_has_waited(kept) || !kept_has_waited(other));
}

static void find_kinds(struct slow_log *log)
{
    for (size_t at = 0; at < log->count; at++) {
        struct kept_frame *kept = log->frames[at];
        kept->kind = reason_is_disturbance(kept->reason) ? KEPT_DISTURBED : KEPT_OWN;
        for (size_t i = 0; i < log->count && kept->kind == KEPT_OWN; i++)
            if (!reason_is_disturbance(log->frames[i]->reason) && repeats(log, at, i))
                kept->kind = KEPT_REPEAT;
    }
}

/* Where one frame stands among the others of its kind. */
struct standing {
    size_t later, worse, later_and_worse;
    uint64_t worst_later; /* ticks */
    bool most_work, worst_of_loop;
};

static struct standing standing_of(const struct slow_log *log, size_t at)
{
    struct standing standing = {.most_work = true, .worst_of_loop = true};
    const struct slow_frame *frame = &log->frames[at]->frame;
    for (size_t i = 0; i < log->count; i++) {
        const struct slow_frame *other = &log->frames[i]->frame;
        bool later = i > at, worse = ticks_of(log, i) + later > ticks_of(log, at);
        if (other->group == frame->group) {
            standing.most_work &= other->ended.work + later <= frame->ended.work;
            standing.worst_of_loop &= !worse;
        }
        if (log->frames[i]->kind == log->frames[at]->kind) {
            standing.later += later;
            standing.worst_later = MAX(standing.worst_later, later ? ticks_of(log, i) : 0);
            standing.worse += worse;
            standing.later_and_worse += later && worse;
        }
    }
    return standing;
}

/* The higher, the sooner it goes. Of those that no later one passes, that is the one that a later
 * one comes closest to. */
static double expendability(const struct slow_log *log, size_t at)
{
    struct standing standing = standing_of(log, at);
    enum kept_kind kind = log->frames[at]->kind;
    if (standing.most_work || standing.worst_of_loop)
        return -2 * SLOW_KEPT + 1 / (double)(ticks_of(log, at) + 1);
    if (kind == KEPT_REPEAT ||
        (kind == KEPT_DISTURBED && standing.later && standing.worse >= DISTURBED_KEPT - 2))
        return SLOW_KEPT + (double)standing.worse;
    if (standing.later < LATEST_KEPT || standing.worse < WORST_KEPT)
        return (double)standing.worse - SLOW_KEPT - 1;
    double closeness = (double)standing.worst_later / (double)(ticks_of(log, at) + 1);
    return (double)standing.later_and_worse + closeness / (closeness + 1);
}

static bool is_still_worst(const struct slow_log *log, size_t at)
{
    struct standing standing = standing_of(log, at);
    return log->frames[at]->frame.by_length ? standing.worst_of_loop : standing.most_work;
}

void slow_log_drop(struct slow_log *log, size_t at)
{
    summary_free(log->frames[at]->detail);
    heap_free(log->frames[at]);
    memmove(log->frames + at, log->frames + at + 1, (--log->count - at) * sizeof(void *));
}

void slow_log_add(struct slow_log *log, struct kept_frame *frame)
{
    size_t at = log->count++;
    for (; at && log->frames[at - 1]->frame.ended.end > frame->frame.ended.end; at--)
        log->frames[at] = log->frames[at - 1];
    log->frames[at] = frame;

    for (at = log->count; at--;)
        if (log->frames[at]->frame.verdict == VERDICT_WORST && !is_still_worst(log, at))
            slow_log_drop(log, at);
    if (log->count <= SLOW_KEPT)
        return;
    find_kinds(log);
    size_t first = 0;
    double most = expendability(log, 0);
    for (at = 1; at < log->count; at++) {
        double own = expendability(log, at);
        first = own > most ? at : first;
        most = own > most ? own : most;
    }
    slow_log_drop(log, first);
}

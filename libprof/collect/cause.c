/* Looks for a slow frame's cause on other threads.
 *
 * Nobody tells us who waits for whom. But a wait ends just after the work that it waited for. So
 * another thread's scope is the cause if it did far more than usual, and stopped shortly before the
 * scope that the frame's own thread blames. One that merely ran all the while is not. */
#include "libprof/collect/cause.h"

#include "libprof/collect/bystander.h"
#include "protocol/wait_name.h"

#include <sys/param.h>

enum {
    USUAL_FRAMES = 8,
    USUAL_MS = 50,
    MANY_CALLS = 4,
    AWAITED_KEPT = 3,
};

void cause_start(struct cause_search *search, struct kept_frame *kept)
{
    const struct slow_frame *frame = &kept->frame;
    uint64_t length = MAX(frame->ended.usual_length, 1);
    uint64_t frames = MAX(USUAL_FRAMES, USUAL_MS * clock_facts.ticks_per_ms / length);
    uint64_t span = saturating_sub(frame->ended.start, frame->group->first_start);
    span = MIN(span, frames * length);
    *search = (struct cause_search){
        .kept = kept,
        .usual_since = frame->ended.start - span,
        .usual_frames = MAX((double)span / (double)length, 1),
        .wait_end = frame->ended.end,
        .wait_scope_end = frame->ended.end,
        .excess = slow_frame_excess(frame),
        .named_as_wait = frame->was_suspended,
    };
    if (frame->blames.count) {
        const struct blame *own = frame->blames.items;
        search->excess = MIN(search->excess, saturating_sub(own->self, own->usual));
        search->named_as_wait |= name_may_be_wait(own->path->text);
    }
}

/* It took at least so many times as much of the time as in the usual frames. */
static bool is_busier(const struct cause_search *search, const struct suspect *suspect,
                      double times)
{
    const struct ended_frame *frame = &search->kept->frame.ended;
    return (double)suspect->blame.self * (double)(frame->start - search->usual_since) >=
           times * (double)suspect->before.self * (double)frame->length;
}

/* Its calls were much longer than ever, or it was much busier. */
static bool is_unusual(const struct cause_search *search, const struct suspect *suspect)
{
    double self = (double)suspect->blame.self, calls = (double)MAX(suspect->blame.count, 1);
    if (self * (double)suspect->ever.count >= 2 * (double)suspect->ever.self * calls &&
        (suspect->ever.count || !suspect->ever.self))
        return true;
    return calls >= MANY_CALLS && is_busier(search, suspect, 1.5);
}

/* The usual work of its group may follow a job, and the waiting scope may have some of its own. */
static bool group_worked_until_the_end(const struct cause_search *search,
                                       const struct suspect *suspect, uint64_t tolerance)
{
    const struct blames *own = &search->kept->frame.blames;
    uint64_t until = map_get(&search->worked_until, suspect->blame.group);
    tolerance += clock_facts.ticks_per_ms + (own->count ? own->items->usual : 0);
    return MAX(until, suspect->last_end) + tolerance >= search->wait_end;
}

/* The scheduler's count holds other frames' waits too. So one that slept in a named wait, through a
 * long call, is not put down to a crowded machine. */
static bool is_excused(const struct cause_search *search, bool through_unusual_call)
{
    const struct kept_frame *kept = search->kept;
    if (kept->reason == REASON_NO_CORE && frame_slept_in_work(&kept->frame.ended) &&
        search->named_as_wait)
        return !through_unusual_call;
    return reason_is_disturbance(kept->reason);
}

/* It ended an unusual named wait on other threads: of a job for the frame, or of the first in its
 * queue. */
static bool ended_others_wait(const struct cause_search *search, const struct suspect *suspect)
{
    ARRAY_FOR_EACH (wait, &search->suspects)
        if (wait->first_long_end && !wait->is_idle && name_is_wait(wait->blame.path->text) &&
            distance(suspect->last_end, wait->first_long_end) <= clock_facts.ticks_per_ms &&
            is_unusual(search, wait) && group_worked_until_the_end(search, wait, 0))
            return true;
    return false;
}

/* A thread that computes may be spinning until a job is done, and the others of a pool have work of
 * their own: then it must explain half the excess. */
static enum awaited judge_alone(const struct cause_search *search, const struct suspect *suspect)
{
    const struct kept_frame *kept = search->kept;
    const struct blames *own = &kept->frame.blames;
    const char *name = suspect->blame.path->text;
    bool waited = kept->reason == REASON_BLOCKED || kept->frame.by_length || search->named_as_wait;
    bool in_same_pool = suspect->blame.group == kept->frame.own_group->index;
    bool is_own =
        !kept->frame.was_suspended && (!own->count || strcmp(name, own->items->path->text) == 0);
    uint64_t least = search->excess / (waited && !in_same_pool ? 4 : 2);
    bool has_unusual_call = suspect_has_long_call(search, suspect) && is_unusual(search, suspect);
    if (is_excused(search, has_unusual_call) || is_own || name_is_wait(name) ||
        blame_excess(&suspect->blame) < (int64_t)least ||
        (!waited && is_unit_of_its_own(&kept->frame, suspect)))
        return AWAITED_NOT;
    /* Where a pool's threads each have long calls of their own, one ends at any moment. */
    if (in_same_pool && !search->named_as_wait && suspect->is_long_elsewhere)
        return AWAITED_NOT;
    bool may_wait = name_may_be_wait(name);
    bool held_up_a_job = !in_same_pool && suspect_has_long_call(search, suspect) &&
                         ended_others_wait(search, suspect);
    if (!search->named_as_wait && !held_up_a_job &&
        !group_worked_until_the_end(search, suspect, search->excess / 10))
        return AWAITED_NOT;
    /* As when the driver holds up the render thread in Present. */
    if (suspect->is_idle)
        return !may_wait && has_unusual_call && group_worked_until_the_end(search, suspect, 0)
                   ? AWAITED_LIKELY
                   : AWAITED_NOT;
    if (suspect->ended_near >= least && is_unusual(search, suspect))
        return !may_wait ? AWAITED_SURELY : waited ? AWAITED_LIKELY : AWAITED_NOT;
    bool never_rested =
        4 * suspect->ended_at_once >= 3 * search->excess && is_busier(search, suspect, 1.1);
    bool fits = held_up_a_job ||
                (suspect->ended_at_once >= least && (suspect_has_long_call(search, suspect) ||
                                                     (search->named_as_wait && never_rested)));
    return waited && !may_wait && fits ? AWAITED_LIKELY : AWAITED_NOT;
}

/* It is unusual; and it is one long call, or its group stopped just as the wait did. */
static bool is_clear(const struct cause_search *search, const struct suspect *suspect)
{
    return suspect->awaited == AWAITED_SURELY &&
           (suspect_has_long_call(search, suspect) ||
            (suspect->stopped && group_worked_until_the_end(search, suspect, 0)));
}

static enum awaited judge(const struct cause_search *search, const struct suspect *suspect)
{
    enum awaited awaited = judge_alone(search, suspect);
    if (!awaited || !suspect_is_bystander(search, suspect))
        return awaited;
    uint64_t lag = search->named_as_wait ? search->excess / 20 : 0;
    bool stopped_with_wait = suspect->stopped && group_worked_until_the_end(search, suspect, lag);
    return stopped_with_wait || ended_others_wait(search, suspect) ? AWAITED_PERHAPS : AWAITED_NOT;
}

/* Beside a clear cause, what only may have been waited for most likely was not. Nor was a
 * bystander, beside any. */
static void judge_all(struct cause_search *search)
{
    bool any_is_clear = false, any_is_likely = false;
    ARRAY_FOR_EACH (suspect, &search->suspects) {
        suspect_find_usual(search, suspect);
        suspect->awaited = judge(search, suspect);
        any_is_clear |= is_clear(search, suspect);
        any_is_likely |= suspect->awaited >= AWAITED_LIKELY;
    }
    ARRAY_FOR_EACH (suspect, &search->suspects)
        if (any_is_clear ? !is_clear(search, suspect)
                         : any_is_likely && suspect->awaited == AWAITED_PERHAPS)
            suspect->awaited = AWAITED_NOT;
}

/* Of two with nearly the same excess, the later may have waited for the earlier. */
static bool comes_before(const struct suspect *one, const struct suspect *other)
{
    int64_t excess = blame_excess(&one->blame), others = blame_excess(&other->blame);
    if (one->awaited != other->awaited)
        return one->awaited > other->awaited;
    if (one->awaited && llabs(excess - others) < excess / 8)
        return one->last_end < other->last_end;
    return excess > others;
}

static struct suspect *next_suspect(struct cause_search *search)
{
    struct suspect *next = NULL;
    ARRAY_FOR_EACH (suspect, &search->suspects)
        if (suspect->blame.path && !suspect->blame.role &&
            (!suspect->is_idle || suspect->awaited) &&
            blame_excess(&suspect->blame) >= (int64_t)(search->excess / 4) &&
            (!next || comes_before(suspect, next)))
            next = suspect;
    return next;
}

void cause_finish(struct cause_search *search)
{
    struct kept_frame *kept = search->kept;
    judge_all(search);
    const struct suspect *first = next_suspect(search);
    if ((!first || first->awaited < AWAITED_LIKELY) && !is_excused(search, true))
        cause_blame_suspended(search);
    size_t most_awaited = kept->other_count ? 0 : AWAITED_KEPT;

    /* What others did is beside the point while this thread computed for itself. */
    bool computed = !kept->frame.by_length && kept->reason != REASON_BLOCKED;
    for (struct suspect *next; kept->other_count < OTHERS_KEPT && (next = next_suspect(search));) {
        bool awaited = kept->other_count < most_awaited && next->awaited;
        if (!awaited && computed && !kept->other_count && !search->named_as_wait)
            break;
        next->blame.role = awaited ? ROLE_AWAITED : ROLE_MEANWHILE;
        suspect_adjust(search, next);
        kept->others[kept->other_count++] = next->blame;
    }
    if (kept_has_waited(kept))
        kept->waited_in = kept->frame.blames.items->path;
    if (kept_has_waited(kept) && kept->reason == REASON_NO_CORE)
        kept->reason = REASON_UNKNOWN;
    array_free(&search->suspects);
    map_free(&search->indexes);
    map_free(&search->worked_until);
    array_free(&search->jobs);
    map_free(&search->job_indexes);
}

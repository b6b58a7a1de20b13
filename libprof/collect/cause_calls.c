/* Reads from the threads' calls when a slow frame's wait ended, and what the others did by then. */
#include "libprof/collect/suspect.h"
#include "libprof/collect/turn_reader.h"
#include "libprof/measure/fiber_context.h"
#include "protocol/containers/keyed.h"

#include <sys/param.h>

/* One context of one thread, as its records show it. Between two of them its counters are unknown,
 * so what it did in the frame may be short by up to a period of the log. */
struct track {
    const struct context *context;
    struct counts first, at_start, at_end, last; /* its counters */
    bool in_frame, has_long_call; /* the second: of half the excess, at any time in the log */
    uint64_t longest, last_end;   /* of its stretches that began before the wait ended */
    uint64_t self_at_wait_end, self_at_horizon, early;
};

static uint64_t overlap(const struct call_record *record, const struct ended_frame *frame)
{
    return saturating_sub(MIN(record->end, frame->end), MAX(record->from, frame->start));
}

/* The wait is its scope's longest stretch, or if there were many like that, the last of them.
 * One that spins through short calls ends with the last, even if an earlier one was interrupted. */
void cause_add_own_thread(struct cause_search *search, const seen_calls *calls)
{
    const struct slow_frame *frame = &search->kept->frame;
    uint64_t longest = 0;
    ARRAY_FOR_EACH (call, calls) {
        uint64_t length = overlap(&call->record, &frame->ended);
        if (!length || !frame->blames.count || call->context->path != frame->blames.items->path ||
            (frame->request && frame->by_length) || frame->was_suspended)
            continue;
        longest = MAX(longest, length);
        if (length > longest / 2 || longest < search->excess / 8)
            search->wait_end = MIN(call->record.end, frame->ended.end);
    }
    ARRAY_FOR_EACH (call, calls)
        if (longest && call->context->path == frame->blames.items->path &&
            call->record.state == CALL_ENDED && call->record.end >= search->wait_end)
            search->wait_scope_end = MIN(search->wait_scope_end, call->record.end);
    search->horizon = MIN(search->wait_end + search->excess / 8, clock_profile_time());
}

/* Its context's counters at a moment that is not after the record. */
static struct counts counts_at(const struct call_record *record, uint64_t time)
{
    time = MAX(time, record->from);
    return (struct counts){record->self - saturating_sub(record->end, time),
                           record->count - (record->state == CALL_ENDED && record->end > time)};
}

static void follow(struct track *track, const struct call_record *record,
                   const struct cause_search *search)
{
    const struct ended_frame *frame = &search->kept->frame.ended;
    track->has_long_call |= record->end - record->from >= search->excess / 2;
    if (record->end <= frame->start) {
        track->at_start = track->at_end = counts_at(record, record->end);
    } else if (record->from < frame->end || record->end == frame->end) {
        if (!track->in_frame) {
            track->at_start = counts_at(record, frame->start);
            track->at_start.count = record->count - (record->state == CALL_ENDED);
            if (record->end - record->from >= search->excess / 2)
                track->early = saturating_sub(frame->start, MAX(record->from, search->usual_since));
        }
        track->in_frame = true;
        track->at_end = counts_at(record, frame->end);
        if (record->from < search->wait_end) {
            uint64_t length = overlap(record, frame);
            track->longest = MAX(track->longest, length);
            /* Usual calls that follow one long one are not what anybody waited for. */
            bool one_long = 4 * track->longest >= 3 * (track->at_end.self - track->at_start.self);
            if (!one_long || 2 * length >= track->longest)
                track->last_end = record->end;
        }
    }
    if (record->from < search->wait_end)
        track->self_at_wait_end = counts_at(record, MIN(record->end, search->wait_end)).self;
    if (record->from < search->horizon)
        track->self_at_horizon = counts_at(record, MIN(record->end, search->horizon)).self;
    uint64_t latest_mark = search->kept->frame.group->last_end;
    if (record->from < latest_mark)
        track->last = counts_at(record, MIN(record->end, latest_mark));
}

/* The scope that ends a wait may itself end a little later, as when the waiter takes its core. But
 * so does one that waited for this frame, which only their names tell apart. */
static bool ended_within(const struct cause_search *search, const struct track *track,
                         uint64_t tolerance)
{
    bool may_be_late = search->named_as_wait &&
                       (!context_idle(track->context) || search->kept->frame.was_suspended);
    uint64_t late = may_be_late ? MIN(tolerance, search->excess / 8) : 0;
    return track->last_end + tolerance >= search->wait_end &&
           track->last_end <= search->wait_end + late;
}

static bool stays_busy(const struct cause_search *search, const struct track *track)
{
    uint64_t since = saturating_sub(search->horizon, search->wait_end);
    return since >= clock_facts.ticks_per_ms &&
           4 * saturating_sub(track->self_at_horizon, track->self_at_wait_end) >= 3 * since;
}

/* As a load in the background does: in one long call, or in short ones of a kind that the usual
 * frames did not have. Others may be the next frame's jobs. */
static bool goes_on(const struct cause_search *search, const struct track *track,
                    struct counts before)
{
    return stays_busy(search, track) &&
           (track->last_end >= search->horizon ||
            (track->longest < search->excess / 2 && before.self < call_period(0)));
}

/* What it did in the usual frames. The log may miss a burst of under two periods in each, and then
 * the mean since it first ran must do. */
static struct counts counts_before(const struct cause_search *search, const struct track *track)
{
    struct counts logged = {saturating_sub(track->at_start.self, track->first.self),
                            (uint32_t)(track->at_start.count - track->first.count)};
    uint64_t start = search->kept->frame.ended.start, born = track->context->born;
    if (born >= search->usual_since)
        return logged;
    double part = (double)(start - search->usual_since) / (double)(start - born);
    double self = part * (double)track->at_start.self;
    bool is_brief = self < 2 * (double)call_period(0) * search->usual_frames;
    return is_brief && self > (double)logged.self
               ? (struct counts){(uint64_t)self, (uint64_t)(part * (double)track->at_start.count)}
               : logged;
}

/* The most by which a wait may outlast what it waited for, as a part of the excess. */
static double allowed_lag(const struct cause_search *search, const struct suspect *suspect,
                          const struct track *track)
{
    /* The last in the queue for a lock gets it long after its holder let go. */
    if (search->named_as_wait)
        return track->longest >= search->excess / 2 ? 0.5 : 0.1;
    /* With no name to say that it was a wait, only a close match is more than chance. */
    return is_unit_of_its_own(&search->kept->frame, suspect) ? 0.01 : 0.1;
}

static void add_track(struct cause_search *search, const struct group *group,
                      const struct track *track, uint64_t longest_call)
{
    uint64_t key = (uint64_t)group->index << 32 | track->context->path->index;
    struct suspect *suspect = keyed_item(&search->suspects, &search->indexes, key);
    if (!suspect)
        return;
    uint64_t self = saturating_sub(track->at_end.self, track->at_start.self);
    suspect->blame.path = track->context->path;
    suspect->blame.group = group->index;
    suspect->in_request |= track->context->in_request;
    suspect->in_fibers |= 2 * LOAD(track->context->self_in_fibers) > LOAD(track->context->self);
    suspect->blame.self += self;
    suspect->blame.count += (uint32_t)(track->at_end.count - track->at_start.count);
    struct counts before = counts_before(search, track);
    suspect->before.self += before.self;
    suspect->before.count += before.count;
    suspect->early += track->early;
    suspect->is_idle |= context_idle(track->context) && !search->kept->frame.was_suspended;
    suspect->after.self += saturating_sub(track->last.self, track->at_end.self);
    suspect->after.count += saturating_sub(track->last.count, track->at_end.count);
    suspect->ever.self += track->at_start.self;
    suspect->ever.count += track->at_start.count;

    uint64_t at_once = clock_facts.ticks_per_ms +
                       (uint64_t)((double)search->excess * allowed_lag(search, suspect, track));
    if (!ended_within(search, track, at_once + search->kept->frame.ended.usual_length) ||
        goes_on(search, track, before)) {
        suspect->is_long_elsewhere |= track->has_long_call;
        return;
    }
    /* A run of ordinary requests or frames holds up no other, unless that says that it waited. */
    if (is_unit_of_its_own(&search->kept->frame, suspect) && !search->named_as_wait)
        self = MIN(self, longest_call);
    suspect->stopped |= !stays_busy(search, track);
    suspect->ended_near = MAX(suspect->ended_near, self);
    if (ended_within(search, track, at_once))
        suspect->ended_at_once = MAX(suspect->ended_at_once, self);
    suspect->longest = MAX(suspect->longest, track->longest);
    suspect->last_end = MAX(suspect->last_end, track->last_end);
    if (track->longest >= search->excess / 2 &&
        (!suspect->first_long_end || track->last_end < suspect->first_long_end))
        suspect->first_long_end = track->last_end;
}

/* Where a fiber's own scopes explain its frame, they are in the logs too, and its like have work of
 * their own; which only a wait for them makes of interest. */
static bool is_own_or_alike(const struct cause_search *search, const struct context *context)
{
    const struct slow_frame *frame = &search->kept->frame;
    if (!frame->fiber_loop || frame->was_suspended)
        return false;
    for (size_t i = 0; i < frame->blames.count; i++)
        if (frame->blames.items[i].path == context->path)
            return true;
    return !search->named_as_wait && LOAD(context->self_in_fibers) &&
           fiber_context_loop(context->fiber_loop, context->path) ==
               fiber_loop_whole(frame->fiber_loop);
}

void cause_add_other_thread(struct cause_search *search, const struct thread *thread,
                            struct group *group, const seen_calls *calls)
{
    const struct slow_frame *frame = &search->kept->frame;
    ARRAY(struct track) tracks = {0};
    struct map indexes = {0};
    bool idle_may_count = frame->was_suspended ? frame->by_length
                                               : search->named_as_wait && group != frame->own_group;
    uint64_t longest_call = 0, worked_until = map_get(&search->worked_until, group->index);
    ARRAY_FOR_EACH (call, calls) {
        const struct context *context = call->context;
        const struct call_record *record = &call->record;
        bool in_unit =
            frame->request ? context->in_request : context->site && !context_idle(context);
        if (in_unit && record->end > frame->ended.start && record->start < frame->ended.end)
            longest_call = MAX(longest_call, record->end - record->start);
        if (!context_idle(context) && (context->site || group->kind != GROUP_WORKERS) &&
            record->from < search->wait_end)
            worked_until = MAX(worked_until, MIN(record->end, search->wait_end));
        bool may_idle = idle_may_count && !context->awaits_work;
        if ((context_idle(context) && !may_idle) || is_own_or_alike(search, context) ||
            (!context->site && group->kind == GROUP_WORKERS))
            continue;
        struct track *track = keyed_item(&tracks, &indexes, context->number);
        if (!track)
            break;
        if (!track->context) {
            struct counts first = counts_at(record, search->usual_since);
            first.count = record->count - (record->state == CALL_ENDED);
            *track = (struct track){
                .context = context, .first = first, .at_start = first, .at_end = first};
        }
        follow(track, record, search);
    }
    ARRAY_FOR_EACH (track, &tracks) {
        const struct group *served =
            track->context ? group_of_context(thread, track->context, group) : NULL;
        /* A loop that moves runs on one thread at a time. Its others wait, unless they run jobs. */
        if (served && !(served == frame->group &&
                        (served->turns_at || (served->moves && !track->context->site))))
            add_track(search, served, track, longest_call);
    }
    map_put(&search->worked_until, group->index, worked_until);
    array_free(&tracks);
    map_free(&indexes);
}

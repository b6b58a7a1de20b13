/* Looks for a slow frame's cause on other threads.
 *
 * Nobody tells us who waits for whom. But a wait ends just after the work that it waited for. So
 * another thread's scope is the cause if it did far more than usual, and stopped shortly before the
 * scope that the frame's own thread blames. One that merely ran all the while is not. */
#include "libprof/collect/cause.h"

#include "libprof/collect/turn_reader.h"
#include "libprof/measure/fiber_context.h"
#include "protocol/containers/keyed.h"
#include "protocol/wait_name.h"

#include <math.h>
#include <sys/param.h>

enum {
    USUAL_FRAMES = 8,
    USUAL_MS = 50,
    MANY_CALLS = 4,
    AWAITED_KEPT = 3,
    FAR_ABOVE = 4,        /* times */
    UNLOGGED_PERIODS = 4, /* at both ends, on two threads */
};

/* One context of one thread, as its records show it. Between two of them its counters are unknown,
 * so what it did in the frame may be short by up to a period of the log. */
struct track {
    const struct context *context;
    struct counts first, at_start, at_end, last; /* its counters */
    bool in_frame, has_long_call; /* the second: of half the excess, at any time in the log */
    uint64_t longest, last_end;   /* of its stretches that began before the wait ended */
    uint64_t self_at_wait_end, self_at_horizon;
};

/* One path, on all the threads of a group. */
struct suspect {
    struct blame blame;
    struct counts before, ever; /* in the usual frames, and up to this one */
    struct counts after;        /* in the loop's frames since */
    /* Its most time on one thread, of those where it stopped so shortly before the wait did. */
    uint64_t ended_near, ended_at_once;
    uint64_t longest, last_end;
    bool is_long_elsewhere;     /* on a thread where it did not stop so */
    bool in_request, in_fibers; /* the second: those that mark frames */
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
        .excess = slow_frame_excess(frame),
        .named_as_wait = frame->was_suspended,
    };
    if (frame->blames.count) {
        const struct blame *own = frame->blames.items;
        search->excess = MIN(search->excess, saturating_sub(own->self, own->usual));
        search->named_as_wait |= name_is_wait(own->path->text) || name_may_be_wait(own->path->text);
    }
}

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
    uint64_t late = search->named_as_wait ? MIN(tolerance, search->excess / 8) : 0;
    return track->last_end + tolerance >= search->wait_end &&
           track->last_end <= search->wait_end + late;
}

/* As a load in the background does: in one long call, or in short ones of a kind that the usual
 * frames did not have. Others may be the next frame's jobs. */
static bool goes_on(const struct cause_search *search, const struct track *track,
                    struct counts before)
{
    uint64_t since = saturating_sub(search->horizon, search->wait_end);
    uint64_t self = saturating_sub(track->self_at_horizon, track->self_at_wait_end);
    bool is_new = before.self < call_period(0);
    return since >= clock_facts.ticks_per_ms &&
           (track->last_end >= search->horizon ||
            (4 * self >= 3 * since && track->longest < search->excess / 2 && is_new));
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

/* It lies in another request, or in another frame of the same pool or of fibers; so it is no job of
 * this one. */
static bool is_unit_of_its_own(const struct slow_frame *frame, const struct suspect *suspect)
{
    if (frame->fiber_loop)
        return suspect->in_fibers;
    return frame->request ? suspect->in_request
                          : suspect->blame.group == frame->group->index && !frame->group->moves;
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
    suspect->ended_near = MAX(suspect->ended_near, self);
    if (ended_within(search, track, at_once))
        suspect->ended_at_once = MAX(suspect->ended_at_once, self);
    suspect->longest = MAX(suspect->longest, track->longest);
    suspect->last_end = MAX(suspect->last_end, track->last_end);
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
    uint64_t longest_call = 0;
    ARRAY_FOR_EACH (call, calls) {
        const struct context *context = call->context;
        const struct call_record *record = &call->record;
        bool in_unit =
            frame->request ? context->in_request : context->site && !context_idle(context);
        if (in_unit && record->end > frame->ended.start && record->start < frame->ended.end)
            longest_call = MAX(longest_call, record->end - record->start);
        bool may_idle = frame->was_suspended && frame->by_length && !context->awaits_work;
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
    array_free(&tracks);
    map_free(&indexes);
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

enum awaited {
    AWAITED_NOT,
    AWAITED_LIKELY,
    AWAITED_SURELY,
};

/* A thread that computes may be spinning until a job is done, and the others of a pool have work of
 * their own: then it must explain half the excess. */
static enum awaited was_awaited(const struct cause_search *search, const struct suspect *suspect)
{
    const struct kept_frame *kept = search->kept;
    const struct blames *own = &kept->frame.blames;
    const char *name = suspect->blame.path->text;
    bool waited = kept->reason == REASON_BLOCKED || kept->frame.by_length || search->named_as_wait;
    bool in_same_pool = suspect->blame.group == kept->frame.own_group->index;
    bool is_own =
        !kept->frame.was_suspended && (!own->count || strcmp(name, own->items->path->text) == 0);
    uint64_t least = search->excess / (waited && !in_same_pool ? 4 : 2);
    if (reason_is_disturbance(kept->reason) || is_own || name_is_wait(name) ||
        blame_excess(&suspect->blame) < (int64_t)least ||
        (!waited && is_unit_of_its_own(&kept->frame, suspect)))
        return AWAITED_NOT;
    /* Where a pool's threads each have long calls of their own, one ends at any moment. */
    if (in_same_pool && !search->named_as_wait && suspect->is_long_elsewhere)
        return AWAITED_NOT;
    bool may_wait = name_may_be_wait(name);
    if (suspect->ended_near >= least && is_unusual(search, suspect))
        return !may_wait ? AWAITED_SURELY : waited ? AWAITED_LIKELY : AWAITED_NOT;
    bool never_rested =
        4 * suspect->ended_at_once >= 3 * search->excess && is_busier(search, suspect, 1.1);
    bool fits = suspect->ended_at_once >= least &&
                (suspect->longest >= search->excess / 2 || (search->named_as_wait && never_rested));
    return waited && !may_wait && fits ? AWAITED_LIKELY : AWAITED_NOT;
}

/* Of two with nearly the same excess, the later may have waited for the earlier. */
static bool comes_before(const struct cause_search *search, const struct suspect *one,
                         const struct suspect *other)
{
    enum awaited sure = was_awaited(search, one), other_sure = was_awaited(search, other);
    int64_t excess = blame_excess(&one->blame), others = blame_excess(&other->blame);
    if (sure != other_sure)
        return sure > other_sure;
    if (sure && llabs(excess - others) < excess / 8)
        return one->last_end < other->last_end;
    return excess > others;
}

static struct suspect *next_suspect(struct cause_search *search)
{
    struct suspect *next = NULL;
    ARRAY_FOR_EACH (suspect, &search->suspects)
        if (suspect->blame.path && !suspect->blame.role &&
            blame_excess(&suspect->blame) >= (int64_t)(search->excess / 4) &&
            (!next || comes_before(search, suspect, next)))
            next = suspect;
    return next;
}

/* A thread that goes on as ever does more in a longer frame. */
static void scale_usual(struct blame *blame, const struct ended_frame *frame)
{
    double usual_frames = (double)frame->length / (double)MAX(frame->usual_length, 1);
    blame->usual = (uint64_t)((double)blame->usual * usual_frames);
    blame->usual_count = (uint64_t)((double)blame->usual_count * usual_frames);
}

static void set_usual(struct blame *blame, struct counts sum, double frames)
{
    blame->usual = (uint64_t)((double)sum.self / frames);
    /* The usual frames' edges are not known exactly, so neither is their last call. */
    double calls = (double)sum.count / frames;
    if (calls > 0.5 && fabs(calls - round(calls)) * frames <= 1.5)
        calls = round(calls);
    blame->usual_count = (uint64_t)(calls * USUAL_COUNT_FRAMES);
}

/* Of requests or frames, at once. */
static bool runs_many(const struct group *group)
{
    return group->of_fibers ? LOAD(group->turns_at->fibers.several) : !group_has_singles(group);
}

/* If one of the frames before waited for it too, those are not usual: but that one knows what is.
 */
static void inherit_usual(const struct cause_search *search, struct suspect *suspect)
{
    const struct slow_frame *frame = &search->kept->frame;
    for (size_t i = 0; i < aggregate.slow.count && !runs_many(frame->group); i++) {
        const struct kept_frame *earlier = aggregate.slow.frames[i];
        if (earlier->frame.group != frame->group ||
            earlier->frame.ended.end <= search->usual_since ||
            earlier->frame.ended.end > frame->ended.start)
            continue;
        for (const struct blame *blame = earlier->others;
             blame < earlier->others + earlier->other_count; blame++)
            if (blame->role == ROLE_AWAITED && blame->path == suspect->blame.path &&
                blame->group == suspect->blame.group)
                suspect->before = suspect->ever =
                    (struct counts){(uint64_t)((double)blame->usual * search->usual_frames),
                                    (uint64_t)((double)blame->usual_count * search->usual_frames /
                                               USUAL_COUNT_FRAMES)};
    }
}

/* A loop's first frame has none before it. */
static void find_usual(const struct cause_search *search, struct suspect *suspect)
{
    const struct slow_frame *frame = &search->kept->frame;
    uint64_t length = MAX(frame->ended.usual_length, 1);
    uint64_t since = saturating_sub(frame->group->last_end, frame->ended.end);
    if (frame->ended.start - search->usual_since < length / 2 && since >= length / 2)
        set_usual(&suspect->blame, suspect->after, (double)since / (double)length);
    else
        set_usual(&suspect->blame, suspect->before, search->usual_frames);
}

/* Before a thread's first record in the frame and after its last, brief calls go unseen. So a count
 * is not under the usual unless more are missing than fit in there. */
static void allow_for_unlogged_calls(struct blame *blame)
{
    uint64_t usual_calls = blame->usual_count / USUAL_COUNT_FRAMES;
    if (blame->count < usual_calls && (usual_calls - blame->count) * blame->usual <=
                                          UNLOGGED_PERIODS * call_period(0) * usual_calls)
        blame->count = usual_calls;
}

double usual_ns_at_most(const struct entry *entry, const struct slow_frame *frame)
{
    const struct buckets *calls = entry->histogram.buckets[SPAN_RUN];
    if (!calls || entry->histogram.lost || entry->idle || frame->by_length)
        return INFINITY;
    unsigned far = clock_bucket(FAR_ABOVE * frame->ended.usual_work + clock_facts.ticks_per_ms);
    double ns = 0;
    uint64_t below = 0;
    for (unsigned bucket = calls->first; bucket < MIN(calls->end, far); bucket++) {
        below += calls->counts[bucket - calls->first];
        ns += histogram_floor_ns(bucket + 1) * (double)calls->counts[bucket - calls->first];
    }
    uint64_t count = entry->in[SPAN_RUN].calls.count;
    return 2 * below > count ? ns * (double)count / (double)below : INFINITY;
}

/* Where threads come and go, the logs miss much of the usual frames. The totals miss nothing. */
static void allow_for_lost_logs(const struct cause_search *search, struct blame *blame)
{
    const struct slow_frame *frame = &search->kept->frame;
    const struct group *group = aggregate.groups[blame->group];
    uint64_t run = saturating_sub(frame->ended.end, frame->group->first_start);
    if (group->logs_lost_at <= search->usual_since || !run)
        return;
    struct counts sum = {0};
    for (const struct entry *entry = group->entries; entry; entry = entry->next_in_group) {
        if (entry->path == blame->path && !entry->idle) {
            sum.self +=
                clock_ticks_in(fmin(entry->in[SPAN_RUN].self_ns, usual_ns_at_most(entry, frame)));
            sum.count += entry->in[SPAN_RUN].calls.count;
        }
    }
    double frames = (double)run / (double)MAX(frame->ended.usual_length, 1);
    if ((double)sum.self / frames > (double)blame->usual)
        set_usual(blame, sum, frames);
}

/* Where many requests or frames run at once, the ordinary calls beside a long one are for those. */
static void leave_out_others_jobs(const struct cause_search *search, struct suspect *suspect)
{
    struct blame *blame = &suspect->blame;
    if (!runs_many(search->kept->frame.group) || blame->count < 2 ||
        suspect->longest < search->excess / 2)
        return;
    uint64_t other_call = saturating_sub(blame->self, suspect->longest) / (blame->count - 1);
    uint64_t usual_call =
        suspect->ever.count ? suspect->ever.self / suspect->ever.count : other_call;
    if (other_call > 2 * usual_call || FAR_ABOVE * other_call > suspect->longest)
        return;
    blame->usual = usual_call;
    blame->self = suspect->longest;
    blame->count = 1;
    blame->usual_count = USUAL_COUNT_FRAMES;
}

void cause_finish(struct cause_search *search)
{
    struct kept_frame *kept = search->kept;
    ARRAY_FOR_EACH (suspect, &search->suspects) {
        inherit_usual(search, suspect);
        find_usual(search, suspect);
    }

    /* What others did is beside the point while this thread computed for itself. */
    bool computed = !kept->frame.by_length && kept->reason != REASON_BLOCKED;
    for (struct suspect *next; kept->other_count < OTHERS_KEPT && (next = next_suspect(search));) {
        bool awaited = kept->other_count < AWAITED_KEPT && was_awaited(search, next);
        if (!awaited && computed && !kept->other_count && !search->named_as_wait)
            break;
        next->blame.role = awaited ? ROLE_AWAITED : ROLE_MEANWHILE;
        if (awaited) {
            leave_out_others_jobs(search, next);
            allow_for_unlogged_calls(&next->blame);
        } else {
            allow_for_lost_logs(search, &next->blame);
            scale_usual(&next->blame, &kept->frame.ended);
        }
        kept->others[kept->other_count++] = next->blame;
        if (awaited)
            kept->waited_in = kept->frame.blames.items->path;
    }
    array_free(&search->suspects);
    map_free(&search->indexes);
}

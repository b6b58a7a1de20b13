/* What is usual for a scope that ran on other threads during a slow frame. */
#include "libprof/collect/suspect.h"

#include "libprof/collect/slow_usual.h"

#include <math.h>
#include <sys/param.h>

enum {
    FAR_ABOVE = 4,        /* times */
    UNLOGGED_PERIODS = 4, /* at both ends, on two threads */
};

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

/* Undoes scale_usual. */
static struct counts usual_over(const struct kept_frame *kept, const struct blame *blame,
                                double frames)
{
    const struct ended_frame *frame = &kept->frame.ended;
    if (blame->role == ROLE_MEANWHILE)
        frames *= (double)MAX(frame->usual_length, 1) / (double)MAX(frame->length, 1);
    return (struct counts){(uint64_t)((double)blame->usual * frames),
                           (uint64_t)((double)blame->usual_count * frames / USUAL_COUNT_FRAMES)};
}

/* If it stood out in one of the frames before, those are not usual: but that one knows what is. */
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
             blame < earlier->others + earlier->other_count; blame++) {
            bool stood_out = blame->role == ROLE_AWAITED || blame->self > 2 * blame->usual;
            if (stood_out && blame->role != ROLE_SUSPENDED && blame->path == suspect->blame.path &&
                blame->group == suspect->blame.group) {
                suspect->before = usual_over(earlier, blame, search->usual_frames);
                suspect->ever = blame->role == ROLE_AWAITED ? suspect->before : suspect->ever;
                suspect->early = 0;
            }
        }
    }
}

/* A loop's first frame has none before it. */
void suspect_find_usual(const struct cause_search *search, struct suspect *suspect)
{
    inherit_usual(search, suspect);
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
        !suspect_has_long_call(search, suspect))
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

void suspect_adjust(const struct cause_search *search, struct suspect *suspect)
{
    if (suspect->blame.role == ROLE_AWAITED) {
        suspect->blame.usual = saturating_sub(
            suspect->blame.usual, (uint64_t)((double)suspect->early / search->usual_frames));
        leave_out_others_jobs(search, suspect);
        allow_for_unlogged_calls(&suspect->blame);
    } else {
        allow_for_lost_logs(search, &suspect->blame);
        scale_usual(&suspect->blame, &search->kept->frame.ended);
    }
}

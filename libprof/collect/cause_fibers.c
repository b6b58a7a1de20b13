/* Looks for a slow frame's cause where no thread worked for it: in a job whose fiber was suspended.
 *
 * As on threads, the sign is that it went on just before the wait ended. It must also have begun
 * in the frame, since any fiber may resume at any time. */
#include "libprof/collect/reader.h"
#include "libprof/collect/suspect.h"
#include "libprof/collect/timeline.h"
#include "libprof/measure/away.h"
#include "protocol/containers/keyed.h"
#include "protocol/wait_name.h"

#include <sys/param.h>

/* Of one site: the call that was suspended longest. */
struct suspended_job {
    struct seen_call call;
    const struct group *group;
    uint64_t calls, usual; /* the least of theirs, since each long one raises it */
    bool is_long_anyway;   /* one of them is from before the frame */
};

static uint64_t away_of(const struct call_record *record)
{
    return record->end - record->from;
}

/* Whatever holds up a thread also holds up its fibers. So one that resumed on the frame's own
 * counts only if a scope ran it, as a wait for jobs does. With no name to say that it was a wait,
 * only a close match is more than chance. */
static bool may_have_ended_wait(const struct cause_search *search, const struct seen_call *call,
                                bool on_own_thread)
{
    const struct slow_frame *frame = &search->kept->frame;
    const struct blame *own = frame->blames.items;
    uint64_t lag = saturating_sub(search->wait_end, call->record.end + clock_facts.ticks_per_ms);
    if (call->record.end > search->wait_scope_end || call->context->awaits_work ||
        strcmp(call->context->path->text, own->path->text) == 0)
        return false;
    if (name_may_be_wait(own->path->text))
        return lag <= frame->ended.usual_length + search->excess / 10;
    return search->kept->reason == REASON_BLOCKED && !frame->was_suspended && !frame->by_length &&
           !(on_own_thread && own->path == &unscoped_path) && lag <= own->usual &&
           away_of(&call->record) >= search->excess - search->excess / 8;
}

void cause_add_resumed(struct cause_search *search, const struct thread *thread,
                       const struct group *group, seen_calls *calls)
{
    const struct slow_frame *frame = &search->kept->frame;
    calls_read_resumed(thread, frame->ended.start, calls);
    ARRAY_FOR_EACH (call, calls) {
        if (!frame->blames.count || away_of(&call->record) < search->excess / 2)
            continue;
        struct suspended_job *job =
            keyed_item(&search->jobs, &search->job_indexes, (uintptr_t)call->context->site);
        if (!job)
            return;
        job->usual = job->calls ? MIN(job->usual, call->record.self) : call->record.self;
        job->calls++;
        job->is_long_anyway |= call->record.start < frame->ended.start;
        if (away_of(&call->record) > away_of(&job->call.record) &&
            may_have_ended_wait(search, call, thread == frame->thread)) {
            job->call = *call;
            job->group = group;
        }
    }
}

/* A job has another path under each thread's own scopes. */
static uint64_t all_suspended(const struct symbol *path, uint64_t *born)
{
    double ns = 0;
    for (const struct entry *entry = aggregate.first_entry; entry; entry = entry->next) {
        if (entry->in[SPAN_RUN].suspended_ns > 0 && strcmp(entry->path->text, path->text) == 0) {
            ns += entry->in[SPAN_RUN].suspended_ns;
            *born = MIN(*born, entry->born);
        }
    }
    return clock_ticks_in(ns);
}

/* Its usual is that of one call, or less if most frames have none. No path if it is not unusual. */
static struct blame blame_of(const struct slow_frame *frame, const struct suspended_job *job)
{
    const struct symbol *path = job->call.context->path;
    uint64_t away = MIN(away_of(&job->call.record), frame->ended.length), born = frame->ended.end;
    uint64_t all = all_suspended(path, &born);
    if (!away_is_unusual(away, job->usual, all, frame->ended.end - born))
        return (struct blame){0};
    double per_frame = (double)all / (double)MAX(frame->group->frames[SPAN_RUN].work.count, 1);
    double calls = job->usual ? MIN(per_frame / (double)job->usual, 1) : 0;
    return (struct blame){.path = path,
                          .self = away,
                          .usual = (uint64_t)(calls * (double)job->usual),
                          .count = 1,
                          .usual_count = (uint64_t)(calls * USUAL_COUNT_FRAMES + 0.5),
                          .role = ROLE_SUSPENDED,
                          .group = job->group->index};
}

/* Of two with nearly the same time, the later waited for the earlier, and the outer for the inner.
 */
static bool comes_before(const struct call_record *one, const struct call_record *other)
{
    if (8 * MIN(away_of(one), away_of(other)) < 7 * MAX(away_of(one), away_of(other)))
        return away_of(one) > away_of(other);
    return one->end != other->end ? one->end < other->end : one->depth > other->depth;
}

void cause_blame_suspended(struct cause_search *search)
{
    struct kept_frame *kept = search->kept;
    const struct suspended_job *first = NULL;
    bool has_read = false;
    ARRAY_FOR_EACH (job, &search->jobs) {
        if (!job->group || job->is_long_anyway ||
            (first && !comes_before(&job->call.record, &first->call.record)))
            continue;
        if (!has_read) {
            reader_read_living(true);
            reader_read_living(false);
        }
        has_read = true;
        struct blame blame = blame_of(&kept->frame, job);
        if (blame.path && blame_excess(&blame) >= (int64_t)(search->excess / 2)) {
            first = job;
            kept->others[0] = blame;
        }
    }
    if (!first)
        return;
    kept->other_count = 1;
    struct seen_call bar = first->call;
    bar.record.depth = 1;
    timeline_add_lane(kept->detail, &kept->frame.ended, "(suspended)", 0,
                      &(seen_calls){.items = &bar, .count = 1});
}

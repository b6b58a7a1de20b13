/* Whether a scope has done as much before, while no frame was slow. */
#include "libprof/collect/bystander.h"

#include <sys/param.h>

enum {
    LEAST_TIMES = 2
};

/* Those that overlap make one spell. It takes the place of the oldest. */
void bystander_note_slow(const struct ended_frame *frame)
{
    struct slow_spell *spells = aggregate.slow_spells, *oldest = spells;
    for (struct slow_spell *spell = spells; spell < spells + SLOW_SPELLS; spell++) {
        if (frame->start < spell->end && spell->start < frame->end) {
            *spell =
                (struct slow_spell){MIN(spell->start, frame->start), MAX(spell->end, frame->end)};
            return;
        }
        oldest = spell->end < oldest->end ? spell : oldest;
    }
    aggregate.slow_spells_since = MAX(aggregate.slow_spells_since, oldest->end);
    *oldest = (struct slow_spell){frame->start, frame->end};
}

static bool was_harmless(uint64_t start, uint64_t end, uint64_t self)
{
    for (size_t i = 0; i < SLOW_SPELLS; i++) {
        const struct slow_spell *spell = &aggregate.slow_spells[i];
        if (start < spell->end && spell->start < end && spell->end - spell->start >= self / 2)
            return false;
    }
    return true;
}

/* In one call if the suspect had one, or else in one stretch; and so much that a frame which waited
 * for it would have been slow. `calls` are one context's. */
static unsigned count_harmless(const struct cause_search *search, const struct suspect *suspect,
                               const seen_calls *calls, uint64_t since)
{
    const struct ended_frame *frame = &search->kept->frame.ended;
    bool one_call = suspect_has_long_call(search, suspect);
    uint64_t least = one_call ? suspect->longest / 3 * 2 : suspect->ended_near / 4 * 3;
    least = MAX(least, 2 * frame->usual_work);
    unsigned times = 0;
    const struct seen_call *first = calls->items;
    ARRAY_FOR_EACH (call, calls) {
        const struct call_record *last = &call->record;
        while (first < call && (one_call || first->record.end + least + least / 8 < last->end))
            first++;
        uint64_t start = first->record.from,
                 self = last->self - first->record.self + (first->record.end - start);
        if (self >= least && start >= since && last->end < frame->start) {
            times += was_harmless(start, last->end, self);
            first = call + 1;
        }
    }
    return times;
}

/* Leaves those of the context that has most of the path's time. */
static void keep_calls_of(seen_calls *calls, const struct symbol *path)
{
    const struct seen_call *most = NULL;
    ARRAY_FOR_EACH (call, calls)
        if (call->context->path == path && (!most || call->record.self > most->record.self))
            most = call;
    const struct context *context = most ? most->context : NULL;
    size_t count = 0;
    ARRAY_FOR_EACH (call, calls)
        if (call->context == context && !call->still_open)
            calls->items[count++] = *call;
    calls->count = count;
}

bool suspect_is_bystander(const struct cause_search *search, const struct suspect *suspect)
{
    uint64_t since = MAX(search->kept->frame.group->first_start, aggregate.slow_spells_since);
    seen_calls calls = {0};
    unsigned times = 0;
    for (struct thread *thread = thread_first(); thread && times < LEAST_TIMES;
         thread = thread->next) {
        const struct group *group = living_or_ended_group(thread);
        if (!group || group->index != suspect->blame.group)
            continue;
        calls_read(thread, since, &calls);
        keep_calls_of(&calls, suspect->blame.path);
        times += count_harmless(search, suspect, &calls, since);
    }
    array_free(&calls);
    return times >= LEAST_TIMES;
}

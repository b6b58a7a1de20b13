/* Threads run the same loop if they end their frames at the same place in the code, and work in the
 * same scopes. The place alone would not do: an engine's wrapper, or an FFI, makes all marks at
 * one, and may put one scope around them too (see routine.h). */
#include "libprof/collect/loop_match.h"

#include "libprof/collect/group.h"
#include "libprof/collect/routine.h"
#include "protocol/wait_name.h"

enum {
    MOST_MIXED = 16 /* more threads than that are surely a pool */
};

/* The outermost scope in which its ended calls have spent most time. One that has never ended, such
 * as a thread's main function, says nothing of the loop inside it. */
static const struct symbol *main_path(const struct thread *thread, bool idle)
{
    const struct context *heaviest = NULL;
    uint32_t count = LOAD_ACQUIRE(thread->tree.count);
    CONTEXTS_IN (context, LOAD_ACQUIRE(thread->tree.all), count)
        if (LOAD(context->count) && context_idle(context) == idle &&
            (!heaviest || LOAD(context->sum) > LOAD(heaviest->sum)))
            heaviest = context;
    return heaviest ? heaviest->path : NULL;
}

static bool has_run(const struct group *group, const struct symbol *path)
{
    for (const struct entry *entry = group->entries; entry; entry = entry->next_in_group)
        if (entry->path == path)
            return true;
    return false;
}

struct group *group_successor_of_path(const struct group *dissolved, const struct symbol *path)
{
    for (uint32_t i = aggregate.group_count; --i > dissolved->index;)
        if (aggregate.groups[i]->kind == GROUP_LOOP && has_run(aggregate.groups[i], path))
            return aggregate.groups[i];
    return NULL;
}

struct group *group_of_open_scope(const struct context *innermost)
{
    for (const struct context *context = innermost; context->site; context = context->caller) {
        struct group *found = NULL;
        unsigned count = 0;
        for (uint32_t i = 0; i < aggregate.group_count; i++) {
            if (aggregate.groups[i]->turns_at && has_run(aggregate.groups[i], context->path)) {
                found = aggregate.groups[i];
                count++;
            }
        }
        if (count == 1)
            return found;
    }
    return NULL;
}

/* With `add_them`, it also notes those that are new. */
static bool shares_a_place(struct group *group, const struct loop *loop, bool add_them)
{
    bool shares = false;
    for (size_t i = 0; i < LOOP_PLACES; i++) {
        const void *place = LOAD(loop->places[i]), **known = group->places;
        while (known < group->places + GROUP_PLACES - 1 && *known && *known != place)
            known++;
        shares |= place && *known == place;
        if (add_them && !*known)
            *known = place;
    }
    return shares;
}

void group_add_places(struct group *group, const struct loop *loop)
{
    shares_a_place(group, loop, true);
}

/* A quick test, for where there are many loops. */
static bool is_worth_matching(const struct group *group, const struct symbol *work,
                              const struct symbol *wait)
{
    return !work || !group->main_path || has_run(group, work) ||
           (wait && name_is_source_of_work(wait->text) && has_run(group, wait));
}

struct group *group_find_loop(const struct thread *thread, const struct loop *loop,
                              const struct symbol **name)
{
    const struct symbol *work = main_path(thread, false), *wait = main_path(thread, true);
    bool brief = LOAD(thread->state) != THREAD_LIVE && LOAD(loop->totals.count) < DETECTOR_WARM_UP;
    struct group *found = NULL, *likely = NULL;
    *name = work;
    for (uint32_t i = 0; i < aggregate.group_count; i++) {
        struct group *group = aggregate.groups[i];
        if (group->kind != GROUP_LOOP || !shares_a_place(group, loop, false))
            continue;
        struct routine_match match = brief || !is_worth_matching(group, work, wait)
                                         ? (struct routine_match){0}
                                         : routines_match(group, thread, NULL);
        if (match.verdict == ROUTINES_SAME)
            return group;
        if (match.verdict == ROUTINES_DIFFER) {
            group->main_path = match.others ? match.others : group->main_path;
            *name = match.own ? match.own : *name;
            continue;
        }
        if (!likely && work && has_run(group, work))
            likely = group;
        /* A thread for each request may do any kind of work, and one of a pool none yet. */
        bool unknown = !work || !group->main_path || brief;
        if (!found && unknown &&
            (group_has_stem_of(group, thread) || (wait && has_run(group, wait))))
            found = group;
    }
    return likely ? likely : found;
}

struct group *group_better_than(const struct group *own, const struct thread *thread,
                                const struct loop *loop)
{
    if (own->kind != GROUP_LOOP || !handover_moves(&loop->handover))
        return NULL;
    const struct symbol *name;
    struct group *found = group_find_loop(thread, loop, &name);
    return found && found->index < own->index && group_has_stem_of(found, thread) ? found : NULL;
}

static bool is_greater(const struct group *group, const struct group *other)
{
    return group->threads_ever != other->threads_ever ? group->threads_ever > other->threads_ever
                                                      : group->index < other->index;
}

bool group_is_wrong(struct group *own, const struct thread *thread,
                    const struct frame_totals *taken)
{
    if (own->takes_the_rest || own->threads_ended)
        return false;
    const struct symbol *work = main_path(thread, false), *wait = main_path(thread, true);
    for (uint32_t i = 0; i < aggregate.group_count; i++) {
        struct group *group = aggregate.groups[i];
        if (group->kind == GROUP_LOOP && is_greater(group, own) &&
            shares_a_place(group, LOAD_ACQUIRE(thread->run.loop), false) &&
            is_worth_matching(group, work, wait) &&
            routines_match(group, thread, NULL).verdict == ROUTINES_SAME)
            return true;
    }
    return own->threads_ever > 1 && own->threads_ever <= MOST_MIXED &&
           routines_match(own, thread, taken).verdict == ROUTINES_DIFFER;
}

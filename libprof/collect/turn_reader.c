/* Adds to each of a thread's loops what its contexts have done for it. */
#include "libprof/collect/turn_reader.h"

#include "libprof/collect/group.h"
#include "libprof/collect/loop_reader.h"

bool thread_takes_turns(const struct thread *thread)
{
    const struct loop *loop = LOAD_ACQUIRE(thread->run.loop);
    return LOAD_ACQUIRE(thread->run.turns) || (loop && place_is_apart(LOAD(loop->handover.place)));
}

/* The slow frames from before the second loop began are the first one's. */
void group_split(struct group *group, const struct place *place)
{
    struct place *older = place ? LOAD(place->older) : NULL;
    if (older)
        group_dissolve(group, group_for_place(place_loop(older)), LOAD(place->mixed_since));
    else
        group_dissolve(group, NULL, 0);
}

struct group *group_of_context(const struct thread *thread, const struct context *context,
                               struct group *own)
{
    uint8_t turn = LOAD_ACQUIRE(context->turn);
    struct group *group =
        turn ? group_for_place(LOAD_ACQUIRE(thread->run.turns)->items[turn - 1]->place) : NULL;
    return group ? group : own;
}

/* In the order that add_part in turn.c pairs with. */
static struct counts read_ended(const struct context *context, const struct turn_part *part,
                                uint64_t frames)
{
    struct counts all = {LOAD_ACQUIRE(part->all.self), LOAD_ACQUIRE(part->all.count)};
    if (LOAD_ACQUIRE(part->frame) <= frames)
        return all;
    context_mark_dirty((struct context *)context); /* to take the rest once the frame has ended */
    return (struct counts){LOAD(part->ended.self), LOAD(part->ended.count)};
}

void context_read_turns(const struct reading *reading, const struct context *context)
{
    const struct turn_part *parts = LOAD_ACQUIRE(context->turn_parts);
    const struct entry *bound = reading->taken[context->number].entry;
    if (parts && bound && context->site &&
        bound->group != group_of_context(reading->thread, context, reading->group))
        context_move(reading, context);

    struct counts **taken = &reading->taken[context->number].by_turn;
    if (parts && !*taken)
        *taken = arena_take(reading->arena, BUDGET_COUNTERS, TURN_LOOPS * sizeof **taken);
    for (size_t i = 0; parts && *taken && i < TURN_LOOPS; i++) {
        const struct membership *turn = &reading->turns[i];
        struct counts ended =
            read_ended(context, &parts[i], turn->group ? turn->loop->totals.count : 0);
        if (!turn->group || (ended.self <= (*taken)[i].self && ended.count <= (*taken)[i].count))
            continue;
        struct entry *entry = aggregate_entry_of(turn->group, context);
        if (!entry)
            continue;
        struct context_counters growth = {
            .framed_self_ns = (double)clock_ns(take_growth(&(*taken)[i].self, ended.self)),
            .framed_count = take_growth(&(*taken)[i].count, ended.count),
        };
        growth.self_ns = context->site ? 0 : growth.framed_self_ns; /* the rest is waiting */
        entry_keep(entry);
        entry_enter_window(entry);
        for (enum span span = SPAN_RUN; span < SPAN_COUNT; span++)
            context_counters_add(&entry->in[span], &growth);
    }
}

/* Between a thread's marks for two loops lie the rest of the first one's task and the start of the
 * second one's. Nothing says where one ends, and a task may mark before its work, after it or in
 * the middle. So each place learns which scopes always run just before it and just after. Any other
 * scope goes by the loop that has most often had two marks running on one thread: the side of its
 * mark that looks more like such a stretch is where its work lies. A set of scopes is 64 bits, by
 * their paths. */
#include "libprof/measure/stretch.h"

#include <sys/param.h>

enum {
    LEVELS = 2,   /* below the mark; a deeper scope goes with its caller */
    ALIKE = 1024, /* the score for a place's own scopes, and again for its own amount of work */
    MOST_VOTES = 8,
};

static uint64_t bit_of(const struct stretch *stretch, const struct context *context)
{
    while (context->depth > stretch->depth + LEVELS)
        context = context->caller;
    return context->site && !context_idle(context) ? 1ULL << context->path->index % 64 : 0;
}

/* The scopes that always run on this place's side of the stretch, and of those, the ones that do
 * not always run on its other side too. */
struct claim {
    uint64_t always, only;
};

static struct claim claim_of(const struct stretch *stretch, const struct place *place)
{
    uint64_t not_before = LOAD(place->not_before), not_after = LOAD(place->not_after);
    return place == stretch->from ? (struct claim){~not_after, ~not_after & not_before}
                                  : (struct claim){~not_before, ~not_before & not_after};
}

struct place *stretch_owner(const struct stretch *stretch, const struct context *context)
{
    struct place *from = stretch->from, *to = stretch->to;
    struct place *known = LOAD(from->own_stretches) > LOAD(to->own_stretches) ? from : to;
    struct place *other = known == from ? to : from;
    uint64_t bit = bit_of(stretch, context);
    if (claim_of(stretch, known).only & bit)
        return known;
    if (claim_of(stretch, other).only & ~claim_of(stretch, known).always & bit)
        return other;
    return LOAD(known->alike_after) > LOAD(known->alike_before) ? from : to;
}

static int likeness(const struct place *place, uint64_t scopes, uint64_t work)
{
    uint64_t own_work = LOAD(place->own_work);
    if (!LOAD(place->own_stretches) || LOAD(place->own_scopes) & ~scopes)
        return 0;
    return (int)(ALIKE * (MIN(work, own_work) + 1) / (MAX(work, own_work) + 1)) + ALIKE;
}

static int bounded(int votes)
{
    return MIN(MAX(votes, -MOST_VOTES), MOST_VOTES);
}

/* Work on both sides of a mark counts as before it. */
static void vote_on_sides(const struct stretch *stretch)
{
    struct place *from = stretch->from, *to = stretch->to;
    bool after_from = false, before_to = false;
    RAN_FOR_EACH (context, stretch->tree, UNIT_FRAME)
        if (context->depth > stretch->depth && !context_idle(context))
            *(stretch_owner(stretch, context) == from ? &after_from : &before_to) = true;
    STORE(from->works_after, bounded(LOAD(from->works_after) + 2 * after_from));
    STORE(to->works_after, bounded(LOAD(to->works_after) - 3 * before_to));
}

void stretch_learn(const struct stretch *stretch)
{
    struct place *from = stretch->from, *to = stretch->to;
    if (stretch->is_partial)
        return;
    uint64_t scopes = 0, work = context_scoped_work(stretch->tree);
    RAN_FOR_EACH (context, stretch->tree, UNIT_FRAME)
        scopes |= bit_of(stretch, context);
    STORE(from->not_after, LOAD(from->not_after) | ~scopes);
    STORE(to->not_before, LOAD(to->not_before) | ~scopes);
    if (from == to) {
        STORE(to->own_scopes, LOAD(to->own_stretches) ? LOAD(to->own_scopes) & scopes : scopes);
        STORE(to->own_work, work);
        OWNER_ADD(to->own_stretches, 1);
        return;
    }
    STORE(from->alike_after, (3 * LOAD(from->alike_after) + likeness(from, scopes, work)) / 4);
    STORE(to->alike_before, (3 * LOAD(to->alike_before) + likeness(to, scopes, work)) / 4);
    vote_on_sides(stretch);
}

bool stretch_marks_first(const struct place *place)
{
    return LOAD(place->works_after) > 0;
}

static bool each_has_more(uint64_t one, uint64_t other)
{
    return one & ~other && other & ~one;
}

bool stretch_scopes_differ(const struct place *one, const struct place *other)
{
    uint64_t not_before[] = {LOAD(one->not_before), LOAD(other->not_before)};
    uint64_t not_after[] = {LOAD(one->not_after), LOAD(other->not_after)};
    return each_has_more(not_before[0], not_before[1]) ||
           each_has_more(not_after[0], not_after[1]) ||
           each_has_more(not_before[0] & not_after[0], not_before[1] & not_after[1]);
}

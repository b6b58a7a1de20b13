/* The threads of a pool may also run different scopes: by chance at first, or for good if each
 * serves one client or tenant. So more than that must speak for two loops. */
#include "libprof/collect/routine.h"

#include "libprof/base/clock.h"
#include "libprof/collect/group.h"
#include "protocol/containers/keyed.h"
#include "protocol/wait_name.h"

#include <sys/param.h>

enum {
    EVEN_FRAMES = 4,
    ENOUGH_PAIRS = 64, /* of frames, one from each side: at worst, 1 pool in 170 starts so */
    HARDLY_EVER = 16,  /* times as seldom */
};

/* The thread, or the group's other threads. */
struct side {
    uint64_t frames, threads;
    double length_ns; /* of its mean frame */
    bool keeps_pace;  /* it idles to keep its frames even */

    /* How many scopes a frame has that the other side hardly ever runs, and how many that it does.
     */
    double own_scopes, shared_scopes;
    struct path_part {
        const struct symbol *path;
        uint64_t calls[2], users; /* by side; and how many of the group's contexts have it */
        double self_ns;
        bool idle;
    } main; /* see routine_match */
};

struct comparison {
    struct side sides[2];
    const struct symbol *shared_wait; /* an idle scope that is named as a wait for work */
};

static struct side side_of(uint64_t frames, double work_ns, double length_ns, uint64_t longest_ns)
{
    double mean_ns = length_ns / (double)MAX(frames, 1);
    bool even = frames >= EVEN_FRAMES && (double)longest_ns < 2 * mean_ns;
    return (struct side){frames, 1, mean_ns, .keeps_pace = even && work_ns < 0.99 * length_ns};
}

static struct side own_side(const struct frame_totals *totals)
{
    uint64_t frames = LOAD_ACQUIRE(totals->count);
    struct side side =
        side_of(frames, (double)clock_ns(LOAD(totals->work)),
                (double)clock_ns(LOAD(totals->length)), clock_ns(LOAD(totals->max_length)));
    side.keeps_pace |= LOAD(totals->paced) > 0;
    return side;
}

static struct side others_side(const struct group *group, const struct frame_totals *taken)
{
    const struct frame_counters *all = &group->frames[SPAN_RUN];
    struct frame_totals own = taken ? *taken : (struct frame_totals){0};
    struct side side = side_of(saturating_sub(all->work.count, own.count),
                               all->work.sum_ns - (double)clock_ns(own.work),
                               all->length_ns - (double)clock_ns(own.length), all->max_length_ns);
    side.keeps_pace |= group->paced_frames > own.paced;
    side.threads = group->threads_ever - (taken != NULL);
    return side;
}

static void add_part(struct comparison *comparison, const struct path_part *part)
{
    if (part->idle) {
        if (part->calls[0] && part->calls[1] && name_awaits_work(part->path->text))
            comparison->shared_wait = part->path;
        return;
    }
    double shares[2]; /* of the frames that have it, at most */
    for (int i = 0; i < 2; i++)
        shares[i] = MIN((double)part->calls[i] / (double)comparison->sides[i].frames, 1);
    for (int i = 0; i < 2; i++) {
        struct side *side = &comparison->sides[i];
        bool is_own = shares[i] > HARDLY_EVER * shares[!i];
        *(is_own ? &side->own_scopes : &side->shared_scopes) += shares[i];
        if (is_own && shares[i] > 0.5 && part->self_ns >= side->main.self_ns)
            side->main = *part;
    }
}

/* False if there is no memory. */
static bool compare_scopes(struct comparison *comparison, const struct group *group,
                           const struct thread *thread, bool is_member)
{
    ARRAY(struct path_part) parts = {0};
    struct map indexes = {0};
    struct path_part *part = &(struct path_part){0};
    for (const struct entry *entry = group->entries; entry && part; entry = entry->next_in_group) {
        if ((part = keyed_item(&parts, &indexes, 2 * entry->path->index + entry->idle))) {
            part->path = entry->path;
            part->idle = entry->idle;
            part->calls[1] += entry->in[SPAN_RUN].calls.count;
            part->users = MAX(part->users, entry->users);
            part->self_ns += entry->in[SPAN_RUN].self_ns;
        }
    }
    uint32_t count = LOAD_ACQUIRE(thread->tree.count);
    CONTEXTS_IN (context, LOAD_ACQUIRE(thread->tree.all), count) {
        bool idle = context_idle(context);
        if (part && (part = keyed_item(&parts, &indexes, 2 * context->path->index + idle))) {
            part->path = context->path;
            part->idle = idle;
            part->calls[0] += LOAD(context->count);
            part->self_ns += is_member ? 0 : (double)clock_ns(LOAD(context->self));
        }
    }
    for (size_t i = 0; part && i < parts.count; i++) {
        uint64_t *calls = parts.items[i].calls;
        calls[1] = saturating_sub(calls[1], is_member ? calls[0] : 0);
        add_part(comparison, &parts.items[i]);
    }
    array_free(&parts);
    map_free(&indexes);
    return part;
}

/* A handle may name what it works on, such as a room. */
static bool is_named_in_code(const struct symbol *path)
{
    const struct symbol *site = LOAD_ACQUIRE(path->related);
    return site && site->parent;
}

/* For threads of one name. */
static bool seem_a_pool(const struct comparison *comparison, bool numbered)
{
    const struct side *own = &comparison->sides[0], *others = &comparison->sides[1];
    bool others_are_alike = others->threads > 1 && (!others->main.path || others->main.users > 1);
    return (comparison->shared_wait && name_is_source_of_work(comparison->shared_wait->text)) ||
           (own->shared_scopes > 0.5 && (numbered || others_are_alike));
}

static bool seem_two_loops(const struct comparison *comparison, bool names_differ)
{
    const struct side *own = &comparison->sides[0], *others = &comparison->sides[1];
    bool rates_differ =
        2 * MAX(own->length_ns, others->length_ns) > 3 * MIN(own->length_ns, others->length_ns);
    int paced = comparison->shared_wait ? 0 : own->keeps_pace + others->keeps_pace;
    bool no_chance =
        (double)own->frames * (double)others->frames >= ENOUGH_PAIRS * (double)others->threads;
    if (!own->main.path && !others->main.path)
        return false;
    /* One runs all that the other does, and more; as a pool's sick thread may. */
    if (!own->main.path || !others->main.path)
        return rates_differ && no_chance && (names_differ || paced == 2);
    if (rates_differ)
        return no_chance || paced;
    return no_chance && (names_differ || own->shared_scopes <= 0.5 ||
                         is_named_in_code(own->main.path) || is_named_in_code(others->main.path));
}

struct routine_match routines_match(const struct group *group, const struct thread *thread,
                                    const struct frame_totals *taken)
{
    struct comparison comparison = {
        .sides = {own_side(&LOAD_ACQUIRE(thread->run.loop)->totals), others_side(group, taken)}};
    const struct side *own = &comparison.sides[0], *others = &comparison.sides[1];
    if (!own->frames || !others->frames || !compare_scopes(&comparison, group, thread, taken))
        return (struct routine_match){0};
    struct routine_match match = {.own = own->main.path, .others = others->main.path};
    bool names_differ = !group_has_stem_of(group, thread);
    bool alike = own->shared_scopes > 0.5 && own->own_scopes < 0.5 && others->own_scopes < 0.5;
    if (alike ||
        (!names_differ && seem_a_pool(&comparison, group_numbers_its_threads(group, thread))))
        match.verdict = ROUTINES_SAME;
    else if (seem_two_loops(&comparison, names_differ))
        match.verdict = ROUTINES_DIFFER;
    return match;
}

/* The threads of a pool may also run different scopes: by chance at first, or for good if each
 * serves one client or tenant. So more than that must speak for two loops. */
#include "libprof/collect/routine.h"

#include "libprof/base/clock.h"
#include "libprof/collect/group.h"
#include "protocol/containers/keyed.h"
#include "protocol/wait_name.h"

#include <sys/param.h>

#define TWO_RATES 1.5 /* times, at the least */

enum {
    EVEN_FRAMES = 4,
    ENOUGH_PAIRS = 64, /* of frames, one from each side: at worst, 1 pool in 170 starts so */
    HARDLY_EVER = 16,  /* times as seldom */
};

/* What one side has done in one path, in its frames. */
struct part {
    const struct symbol *path;
    bool idle, is_own; /* the second: the other side hardly ever runs it */
    uint64_t calls, users;
    double self_ns, total_ns;
};

/* The thread, or the group's other threads. */
struct side {
    uint64_t frames, threads;
    double length_ns, idle_ns; /* of its mean frame */
    bool keeps_pace;           /* it idles to keep its frames even */
    double own_scopes;         /* how many a frame has */
    struct part main;          /* see routine_match */
    double longest_ns[2];      /* of its shared work and of its own, with what lies in a scope */
    struct part wait;          /* its longest idling */
};

static struct side side_of(uint64_t frames, double work_ns, double length_ns, uint64_t longest_ns)
{
    double mean_ns = length_ns / (double)MAX(frames, 1);
    bool even = frames >= EVEN_FRAMES && (double)longest_ns < 2 * mean_ns;
    return (struct side){frames, 1, mean_ns, (length_ns - work_ns) / (double)MAX(frames, 1),
                         .keeps_pace = even && work_ns < 0.99 * length_ns};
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

static void add_part(struct side *side, struct part part, double others_share)
{
    double share = MIN((double)part.calls / (double)side->frames, 1);
    part.is_own = share > HARDLY_EVER * others_share;
    if (share * HARDLY_EVER < 1)
        return;
    if (part.idle) {
        side->wait = part.total_ns >= side->wait.total_ns ? part : side->wait;
        return;
    }
    side->longest_ns[part.is_own] = MAX(side->longest_ns[part.is_own], part.total_ns);
    if (!part.is_own)
        return;
    side->own_scopes += share;
    side->main = share > 0.5 && part.self_ns >= side->main.self_ns ? part : side->main;
}

struct parts {
    ARRAY(struct path_parts { struct part of[2]; }) list;
    struct map indexes;
    bool failed;
};

static void count(struct parts *parts, int side, struct part more)
{
    struct path_parts *both =
        keyed_item(&parts->list, &parts->indexes, 2 * more.path->index + more.idle);
    parts->failed |= !both;
    if (!both)
        return;
    struct part before = both->of[side];
    more.calls += before.calls;
    more.users = MAX(more.users, before.users);
    more.self_ns += before.self_ns;
    more.total_ns += before.total_ns;
    both->of[side] = more;
}

/* False if there is no memory. */
static bool compare_scopes(struct side sides[2], const struct group *group,
                           const struct thread *thread, bool is_member)
{
    struct parts parts = {0};
    uint32_t contexts = LOAD_ACQUIRE(thread->tree.count);
    CONTEXTS_IN (context, LOAD_ACQUIRE(thread->tree.all), contexts)
        count(&parts, 0,
              (struct part){context->path, context_idle(context),
                            .calls =
                                saturating_sub(LOAD(context->count), LOAD(context->unframed.count)),
                            .self_ns = (double)clock_ns(LOAD(context->self)),
                            .total_ns = (double)clock_ns(LOAD(context->sum))});
    for (const struct entry *entry = group->entries; entry; entry = entry->next_in_group) {
        const struct context_counters *in = &entry->in[SPAN_RUN];
        count(&parts, 1,
              (struct part){entry->path, entry->idle, .calls = in->framed_count, entry->users,
                            in->self_ns, in->calls.sum_ns});
    }
    ARRAY_FOR_EACH (both, &parts.list) {
        struct part *of = both->of;
        if (is_member) {
            of[1].calls = saturating_sub(of[1].calls, of[0].calls);
            of[1].self_ns -= of[0].self_ns;
            of[1].total_ns -= of[0].total_ns;
        }
        for (int i = 0; i < 2; i++)
            add_part(&sides[i], of[i], MIN((double)of[!i].calls / (double)sides[!i].frames, 1));
    }
    array_free(&parts.list);
    map_free(&parts.indexes);
    return !parts.failed;
}

/* A handle may name what it works on, such as a room. */
static bool is_named_in_code(const struct symbol *path)
{
    const struct symbol *site = LOAD_ACQUIRE(path->related);
    return site && site->parent;
}

static bool share_their_outer_scope(const struct side *own, const struct side *others)
{
    return 2 * own->longest_ns[0] > own->longest_ns[1] &&
           2 * others->longest_ns[0] > others->longest_ns[1];
}

/* If it is named as a wait for work; or NULL. */
static const char *shared_wait(const struct side *own, const struct side *others)
{
    const struct symbol *wait = own->wait.path;
    return wait && wait == others->wait.path && name_awaits_work(wait->text) ? wait->text : NULL;
}

static bool have_two_rates(const struct side *own, const struct side *others)
{
    return MAX(own->length_ns, others->length_ns) >
           TWO_RATES * MIN(own->length_ns, others->length_ns);
}

static int count_paced(const struct side *own, const struct side *others)
{
    return shared_wait(own, others) ? 0 : own->keeps_pace + others->keeps_pace;
}

/* A pool's sick thread is slower too, but by its work. */
static bool idle_to_keep_two_rates(const struct side *own, const struct side *others)
{
    const struct side *slow = own->length_ns > others->length_ns ? own : others;
    const struct side *fast = slow == own ? others : own;
    return own->main.path && others->main.path && count_paced(own, others) == 2 &&
           have_two_rates(own, others) && slow->idle_ns > TWO_RATES * fast->idle_ns;
}

/* For threads of one name. A runtime numbers any threads, so that alone makes no pool. */
static bool seem_a_pool(const struct side *own, const struct side *others, bool numbered)
{
    const char *wait = shared_wait(own, others);
    bool others_are_alike = others->threads > 1 && (!others->main.path || others->main.users > 1);
    return (wait && name_is_source_of_work(wait)) ||
           (share_their_outer_scope(own, others) && (numbered || others_are_alike) &&
            !idle_to_keep_two_rates(own, others));
}

static bool seem_two_loops(const struct side *own, const struct side *others, bool names_differ)
{
    bool rates_differ = have_two_rates(own, others);
    int paced = count_paced(own, others);
    bool no_chance =
        (double)own->frames * (double)others->frames >= ENOUGH_PAIRS * (double)others->threads;
    if (!own->main.path && !others->main.path)
        return false;
    /* One runs all that the other does, and more; as a pool's sick thread may. */
    if (!own->main.path || !others->main.path)
        return rates_differ && no_chance && (names_differ || paced == 2);
    if (rates_differ)
        return no_chance || paced;
    return no_chance && (names_differ || !share_their_outer_scope(own, others) ||
                         is_named_in_code(own->main.path) || is_named_in_code(others->main.path));
}

struct routine_match routines_match(const struct group *group, const struct thread *thread,
                                    const struct frame_totals *taken)
{
    struct side sides[] = {own_side(&LOAD_ACQUIRE(thread->run.loop)->totals),
                           others_side(group, taken)};
    const struct side *own = &sides[0], *others = &sides[1];
    if (!own->frames || !others->frames || !compare_scopes(sides, group, thread, taken))
        return (struct routine_match){0};
    struct routine_match match = {.own = own->main.path, .others = others->main.path};
    bool names_differ = !group_has_stem_of(group, thread);
    bool alike =
        share_their_outer_scope(own, others) && own->own_scopes < 0.5 && others->own_scopes < 0.5;
    if (alike ||
        (!names_differ && seem_a_pool(own, others, group_numbers_its_threads(group, thread))))
        match.verdict = ROUTINES_SAME;
    else if (seem_two_loops(own, others, names_differ))
        match.verdict = ROUTINES_DIFFER;
    return match;
}

/* The threads of a pool may also run different scopes: by chance at first, or for good if each
 * serves one client or tenant. So more than that must speak for two loops. */
#include "libprof/collect/routine.h"

#include "libprof/base/clock.h"
#include "libprof/collect/group.h"
#include "protocol/wait_name.h"

#include <sys/param.h>

enum {
    EVEN_FRAMES = 4,
    ENOUGH_PAIRS = 64, /* of frames, one from each side: at worst, 1 pool in 170 starts so */
};

/* One side's frames. */
struct side {
    uint64_t frames;
    double length_ns; /* their mean */
    bool keeps_pace;  /* it idles to keep them even */
};

/* By a path's index, with room for the two that stand for no scope. */
struct path_set {
    uint64_t bits[MAX_PATHS / 64 + 1];
};

static void add_path(struct path_set *set, const struct symbol *path)
{
    set->bits[path->index / 64] |= 1ULL << path->index % 64;
}

static bool has_path(const struct path_set *set, const struct symbol *path)
{
    return set->bits[path->index / 64] >> path->index % 64 & 1;
}

static struct side side_of(uint64_t frames, double work_ns, double length_ns, uint64_t longest_ns)
{
    double mean_ns = length_ns / (double)MAX(frames, 1);
    bool even = frames >= EVEN_FRAMES && (double)longest_ns < 2 * mean_ns;
    return (struct side){frames, mean_ns, even && work_ns < 0.99 * length_ns};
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
    taken = taken ? taken : &(struct frame_totals){0};
    struct side side =
        side_of(saturating_sub(all->work.count, taken->count),
                all->work.sum_ns - (double)clock_ns(taken->work),
                all->length_ns - (double)clock_ns(taken->length), all->max_length_ns);
    side.keeps_pace |= group->paced_frames > taken->paced;
    return side;
}

struct comparison {
    struct own_scopes scopes;
    const struct symbol *shared_wait; /* an idle scope of both that is named as a wait for work */
};

static struct comparison compare_scopes(const struct group *group, const struct thread *thread,
                                        bool is_member, const struct side sides[2])
{
    static struct path_set own, others; /* not on the stack of a thread that is ending */
    own = others = (struct path_set){0};
    struct comparison found = {0};
    uint32_t count = LOAD_ACQUIRE(thread->tree.count);
    struct context **contexts = LOAD_ACQUIRE(thread->tree.all);
    CONTEXTS_IN (context, contexts, count)
        add_path(&own, context->path);

    double most_ns = -1;
    for (const struct entry *entry = group->entries; entry; entry = entry->next_in_group) {
        const struct context_counters *in = &entry->in[SPAN_RUN];
        bool is_shared = has_path(&own, entry->path);
        if (entry->users > (is_member && is_shared))
            add_path(&others, entry->path);
        if (!is_shared && !entry->idle && 2 * in->calls.count > sides[1].frames &&
            in->self_ns > most_ns) {
            found.scopes.of_others = entry->path;
            most_ns = in->self_ns;
        }
    }

    uint64_t most = 0;
    CONTEXTS_IN (context, contexts, count) {
        bool is_shared = has_path(&others, context->path);
        if (is_shared && context->awaits_work)
            found.shared_wait = context->path;
        if (!is_shared && !context_idle(context) && 2 * LOAD(context->count) > sides[0].frames &&
            LOAD(context->self) >= most) {
            found.scopes.of_thread = context->path;
            most = LOAD(context->self);
        }
    }
    return found;
}

/* A handle may name what it works on, such as a room. */
static bool is_named_in_code(const struct symbol *path)
{
    const struct symbol *site = LOAD_ACQUIRE(path->related);
    return site && site->parent;
}

struct own_scopes routines_compare(const struct group *group, const struct thread *thread,
                                   const struct frame_totals *taken)
{
    const struct side sides[] = {own_side(&LOAD_ACQUIRE(thread->run.loop)->totals),
                                 others_side(group, taken)};
    bool come_and_go = group->threads_ever > 1 && !group_is_whole(group);
    if (!sides[0].frames || !sides[1].frames || come_and_go ||
        group_numbers_its_threads(group, thread))
        return (struct own_scopes){0};
    struct comparison found = compare_scopes(group, thread, taken, sides);
    if (!found.scopes.of_thread || !found.scopes.of_others ||
        (found.shared_wait && name_is_source_of_work(found.shared_wait->text)))
        return (struct own_scopes){0};

    bool rates_differ = 2 * MAX(sides[0].length_ns, sides[1].length_ns) >
                        3 * MIN(sides[0].length_ns, sides[1].length_ns);
    if (rates_differ && !found.shared_wait && (sides[0].keeps_pace || sides[1].keeps_pace))
        return found.scopes;
    uint64_t other_threads = group->threads_ever - (taken != NULL);
    bool no_chance =
        (double)sides[0].frames * (double)sides[1].frames >= ENOUGH_PAIRS * (double)other_threads;
    bool other_code =
        is_named_in_code(found.scopes.of_thread) || is_named_in_code(found.scopes.of_others);
    return no_chance && (rates_differ || other_code || !group_has_stem_of(group, thread))
               ? found.scopes
               : (struct own_scopes){0};
}

/* A thread's call contexts, and their counters. Only the thread itself changes them, except that
 * the collector clears `dirty`. Times are in ticks. */
#pragma once

#include "libprof/base/atomic.h"
#include "libprof/base/buckets.h"
#include "libprof/measure/site.h"

enum {
    MAX_CONTEXTS = 65536,
    TALLY_BUCKETS = 48,
    TALLY_CALLS = 1 << 15,
    CONTEXTS_AHEAD = 8,      /* how far the fast path prefetches */
    CHECKPOINT_FRAMES = 251, /* a prime, so that no rhythm of the program's always misses them */
};

/* What is timed and judged as a whole. A thread may have one of each open. */
enum unit_kind {
    UNIT_FRAME,
    UNIT_REQUEST,
    UNIT_KINDS,
};

struct counts {
    uint64_t self, count;
};

/* See usual.h. The last two wrap. */
struct checkpoint {
    uint64_t self;
    uint32_t count, frames;
};

/* A scope as reached through one chain of open scopes. */
struct context {
    /* The first cache line is for a begin and an end. */
    _Alignas(CACHE_LINE) uint64_t edge; /* by which it was last entered: see context_edge */
    const void *site_ahead;             /* the site of the context CONTEXTS_AHEAD on: to prefetch */
    uint64_t self, sum, count;
    uint32_t fast_min, fast_max; /* of the calls that the fast path has counted */
    uint64_t stamp;              /* its tree's when it was last entered; released after the marks */
    uint16_t tally_phase;        /* see context_tally_is_due */
    uint8_t tally_first;         /* its first bucket */
    uint8_t fast_cells;          /* how many of its cells the fast path may count in */
    uint8_t latest_cell;         /* of a call that is not yet in the tally */
    bool dirty;                  /* released after any change, for the collector to exchange */
    bool in_request, awaits_work; /* fixed; the second is of an idle scope, and goes by its name */

    /* The second has the counters as they were when it first ran in a frame, and the lower half of
     * a tally of the calls that are not yet in the histogram. */
    _Alignas(CACHE_LINE) struct counts frame_mark;
    uint16_t tally[TALLY_BUCKETS];

    struct counts request_mark;
    uint64_t *self_by_tag;         /* TAG_SLOTS of them, once a frame has had a tag */
    uint32_t tally_version;        /* 0 until it is in use */
    uint16_t misses, misses_since; /* calls outside the tally, since `count` was that */
    uint64_t min, max;             /* of the other calls */
    struct buckets *buckets;
    struct request_usual *usual;
    uint64_t suspended, usual_suspended; /* of its ended calls, and of one that was: see away.h */
    uint64_t suspended_self;             /* of requests, with it as the innermost scope */
    uint64_t open_suspensions;           /* of requests: see suspension.h */

    /* The rest is rarely touched. */
    struct checkpoint older, newer;
    struct counts unframed; /* what came before the first mark, and in no frame since */
    bool histogram_lost;
    bool to_compare; /* false between uses */

    /* Of the fibers that mark frames: see fiber_context.h. The last two are fixed. */
    struct counts fiber_mark; /* as when one began to run */
    uint64_t self_in_fibers;
    const struct fiber_loop *fiber_loop; /* if it is that loop's own */
    struct context *original;            /* if it is a copy */

    /* On a thread that takes turns at several loops: see turn.h. Both are released. */
    uint8_t turn; /* 1 + the number of the one that it serves; or 0 */
    struct turn_part *turn_parts;

    /* Fixed. The sites and paths up the chain of callers are the ones that are open in it. */
    uint16_t depth;
    uint32_t number; /* in its thread, from 0; a caller's is lower */
    const struct symbol *site, *path;
    struct context *caller;
    struct context *base; /* itself, or in a recursion the context that last opened a new site */
    uint64_t set_hash;    /* of the open sites and their paths, in any order */
    uint64_t born;        /* profile time */
    struct context *first_of_path, *next_of_path, *next_idle;
};

_Static_assert(offsetof(struct context, frame_mark) == CACHE_LINE,
               "a context is laid out by cache line");

/* The contexts that have run in the open frame or request. Each joins as it is first entered, so
 * the unit's end need not look at them. */
struct open_unit {
    uint64_t since;       /* the tree's stamp at its start, released; 0 if none is open */
    struct context **ran; /* the idle ones first. It has room for all the tree's contexts */
    uint32_t count, idle_count;
};

/* One table serves several kinds of key. It is not the project's map, whose heap takes a lock. */
struct context_slot {
    uint64_t key;
    struct context *context;
};

struct context_tree {
    /* In front of the table. A caller's callees are neighbours here, so a frame touches few lines.
     */
    struct context **cache;
    size_t cache_mask;

    uint64_t stamp; /* goes up as each unit starts */
    struct open_unit units[UNIT_KINDS];

    struct context_slot *slots;
    size_t slot_mask, slots_used;
    uint32_t capacity;
    uint32_t first_checkpoint_frames; /* for a new context */

    struct context **all; /* by number; released when it moves */
    uint32_t count;       /* released after the newest is in `all` */
    uint32_t reordered;   /* contexts that differ from another only in the order of their callers */
    struct context *root; /* the time outside every scope */
    struct context *first_idle;
    struct arena context_arena, arena; /* apart, so that contexts lie side by side */
};

/* A placeholder: it is never found in the cache or the table, and is never a caller. */
extern struct context placeholder_context;

/* Makes the root, in a tree that is zeroed apart from its arenas. */
bool context_tree_start(struct context_tree *tree);

/* The context in which `site` runs when it is entered from `caller`, cached and joined to the open
 * units. Past a limit, that is one for the overflow row; NULL if there is no memory even for that.
 * `now` is the profile time. */
struct context *context_enter(struct context_tree *tree, struct context *caller,
                              const struct symbol *site, unsigned flags, uint64_t now);

/* Finds or makes the loop's copy of a context, whose callees are all the loop's own. Without memory
 * it returns the original. */
struct context *context_copy(struct context_tree *tree, struct context *original,
                             const struct fiber_loop *loop, uint64_t now);

/* NULL if the path has none. */
struct context *context_of_path(const struct context_tree *tree, const struct symbol *path);

/* All that its contexts have counted so far is in no frame. */
void context_tree_leave_unframed(struct context_tree *tree);

/* Counts an ended call, and may open the fast path to calls like it. */
void context_count_call(struct context_tree *tree, struct context *context, uint64_t duration);

void context_empty_tally(struct context_tree *tree, struct context *context);

/* A caller and a site's key in one word. An address has 48 bits, of which a context's last 6 are 0.
 */
static inline uint64_t context_edge(const struct context *caller, uint32_t site_key)
{
    return (uintptr_t)caller << 16 | site_key;
}

/* The slot that holds the key, or the empty one where it belongs. */
static inline struct context_slot *context_slot_for(struct context_slot *slots, size_t mask,
                                                    uint64_t key)
{
    size_t at = (key ^ key >> 29) * 0x9e3779b97f4a7c15 >> 40 & mask;
    while (slots[at].key != key && slots[at].context)
        at = (at + 1) & mask;
    return &slots[at];
}

static inline struct context *context_find(const struct context_tree *tree, uint64_t key)
{
    return context_slot_for(tree->slots, tree->slot_mask, key)->context;
}

/* Of the site by which it was last entered. */
static inline uint32_t context_key(const struct context *context)
{
    return context->edge & ((1U << 22) - 1);
}

static inline unsigned context_flags(const struct context *context)
{
    return LOAD(context->edge) & SITE_FLAGS;
}

static inline bool context_idle(const struct context *context)
{
    return context_flags(context) & PROF_IDLE_;
}

static inline bool context_ran(const struct context_tree *tree, const struct context *context,
                               enum unit_kind unit)
{
    return context->stamp >= tree->units[unit].since;
}

/* What it has done in the open unit, in which it has run. */
static inline struct counts context_part(const struct context *context, enum unit_kind unit)
{
    const struct counts *mark = unit == UNIT_FRAME ? &context->frame_mark : &context->request_mark;
    return (struct counts){context->self - mark->self, context->count - mark->count};
}

static inline uint64_t context_min(const struct context *context)
{
    uint64_t min = LOAD(context->min), fast_min = LOAD(context->fast_min);
    return fast_min < UINT32_MAX && fast_min < min ? fast_min : min;
}

static inline uint64_t context_max(const struct context *context)
{
    uint64_t max = LOAD(context->max), fast_max = LOAD(context->fast_max);
    return fast_max > max ? fast_max : max;
}

static inline void context_set_mark(const struct context *context, struct counts *mark)
{
    STORE(mark->self, context->self);
    STORE(mark->count, context->count);
}

/* It is emptied before any cell can overflow. */
static inline bool context_tally_is_due(const struct context *context)
{
    return context->count % TALLY_CALLS == context->tally_phase;
}

static inline void context_list(struct open_unit *unit, struct context *context, bool idle)
{
    unit->ran[unit->count] =
        idle && unit->count > unit->idle_count ? unit->ran[unit->idle_count] : context;
    if (idle)
        unit->ran[unit->idle_count] = context;
    FENCE_SIGNAL();
    unit->count++;
    FENCE_SIGNAL();
    unit->idle_count += idle;
}

/* Call it as the context is entered. The stamp comes before the lists, so that it is in none twice,
 * wherever a signal handler jumps out. `plain` promises that it is not idle, nor in a request. */
ALWAYS_INLINE void context_join_some(struct context_tree *tree, struct context *context, bool plain)
{
    bool in_frame = !context_ran(tree, context, UNIT_FRAME);
    bool in_request = !plain && !context_ran(tree, context, UNIT_REQUEST);
    bool idle = !plain && context_idle(context);
    if (USUALLY(in_frame))
        context_set_mark(context, &context->frame_mark);
    if (in_request)
        context_set_mark(context, &context->request_mark);
    STORE_RELEASE(context->stamp, tree->stamp);
    FENCE_SIGNAL();
    if (USUALLY(in_frame))
        context_list(&tree->units[UNIT_FRAME], context, idle);
    if (in_request)
        context_list(&tree->units[UNIT_REQUEST], context, idle);
}

static inline void context_join_units(struct context_tree *tree, struct context *context)
{
    if (context->stamp != tree->stamp)
        context_join_some(tree, context, false);
}

static inline struct context **context_cache_slot(const struct context_tree *tree, uint64_t edge)
{
    uint64_t of_caller = (edge >> 22) * 0x9e3779b1 >> 16;
    return &tree->cache[(of_caller + (edge >> SITE_FLAG_BITS)) & tree->cache_mask];
}

/* Has the fast path find this context by this edge. */
static inline void context_cache(struct context_tree *tree, struct context *context, uint64_t edge)
{
    STORE(context->edge, edge);
    *context_cache_slot(tree, edge) = context;
}

static inline void context_mark_dirty(struct context *context)
{
    STORE_RELEASE(context->dirty, true);
}

/* NOLINTBEGIN(bugprone-macro-parentheses): `name` is a declarator */
#define CONTEXTS_IN(name, array, count)                                 \
    for (struct context **at_ = (array), **end_ = at_ + (count), *name; \
         at_ < end_ && (name = *at_); at_++)
/* NOLINTEND(bugprone-macro-parentheses) */

/* For the tree's own thread. Callers come first. */
#define CONTEXT_FOR_EACH(name, tree) CONTEXTS_IN (name, (tree)->all, (tree)->count)
#define RAN_FOR_EACH(name, tree, unit) \
    CONTEXTS_IN (name, (tree)->units[unit].ran, (tree)->units[unit].count)
#define IDLE_FOR_EACH(name, tree, unit) \
    CONTEXTS_IN (name, (tree)->units[unit].ran, (tree)->units[unit].idle_count)

static inline uint64_t context_idle_part(const struct context_tree *tree, enum unit_kind unit)
{
    uint64_t idle = 0;
    IDLE_FOR_EACH (context, tree, unit)
        idle += context_part(context, unit).self;
    return idle;
}

struct idle_time {
    uint64_t all, for_work; /* the second in scopes that are named as a wait for work */
};

/* Since the tree began. */
static inline struct idle_time context_idle_time(const struct context_tree *tree)
{
    struct idle_time time = {0};
    for (const struct context *context = tree->first_idle; context; context = context->next_idle) {
        time.all += context->self;
        time.for_work += context->awaits_work ? context->self : 0;
    }
    return time;
}

/* The open frame's time in scopes that are not idle. */
static inline uint64_t context_scoped_work(const struct context_tree *tree)
{
    uint64_t work = 0;
    RAN_FOR_EACH (context, tree, UNIT_FRAME)
        if (context->site && !context_idle(context))
            work += context_part(context, UNIT_FRAME).self;
    return work;
}

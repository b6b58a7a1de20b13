/* A thread's call contexts, and their counters. Only the thread itself changes them, except that
 * the collector clears `dirty`. Times are in ticks. */
#pragma once

#include "libprof/base/atomic.h"
#include "libprof/base/buckets.h"
#include "libprof/measure/site.h"

enum {
    MAX_CONTEXTS = 65536,
    CONTEXT_BATCH = CACHE_LINE,
    CONTEXTS_AHEAD = 8,      /* how far the fast path prefetches */
    NO_BUCKET = 255,         /* an empty place in a batch */
    EDGE_UNLISTED = 1 << 21, /* see context_list */
};

/* A scope as reached through one chain of open scopes. */
struct context {
    /* The first cache line is for a begin and an end. */
    _Alignas(CACHE_LINE) uint64_t edge; /* by which it was last entered: see context_edge */
    const void *site_ahead;             /* the site of the context CONTEXTS_AHEAD on: to prefetch */
    uint64_t self, sum, count;
    uint32_t fast_min, fast_range; /* the durations that the fast path may count: none is new */
    uint8_t batched;               /* released after that many are in the batch */
    bool dirty;                    /* released after any change, for the collector to exchange */

    /* The second has the buckets of the calls that are not yet in the histogram. */
    _Alignas(CACHE_LINE) uint8_t batch[CONTEXT_BATCH];

    /* The third is for a frame's end. On a thread without frames, the marked values are those at
     * the first mark of the process. */
    uint64_t marked_self, marked_count;
    uint64_t frame_self; /* in the frame that ended last */
    uint64_t usual_self; /* see loop.h */
    uint32_t era;
    uint32_t listed_at;
    uint64_t *self_by_tag; /* TAG_SLOTS of them, once a frame has had a tag */
    uintptr_t bucket_zero; /* where that would be, in `buckets` */
    uint64_t scratch;      /* 0 between uses */

    /* The rest is rarely touched. */
    uint64_t unframed_self, unframed_count; /* the part of the marked values that is in no frame */
    uint64_t min, max;
    struct buckets *buckets;
    bool histogram_lost;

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

_Static_assert(offsetof(struct context, marked_self) == 2UL * CACHE_LINE &&
                   offsetof(struct context, unframed_self) == 3UL * CACHE_LINE,
               "a context is laid out by cache line");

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

    struct context_slot *slots;
    size_t slot_mask, slots_used;

    /* The contexts that the next frame's end looks at: those that are open, or ran in this frame or
     * the one before. It has room for them all. */
    struct context **listed;
    uint32_t listed_count, capacity;

    struct context *to_flush; /* its batch has one place left */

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

/* The context in which `site` runs when it is entered from `caller`. Past a limit, that is one for
 * the overflow row; NULL if there is no memory even for that. `now` is the profile time. */
struct context *context_enter(struct context_tree *tree, struct context *caller,
                              const struct symbol *site, unsigned flags, uint64_t now);

/* Counts an ended call, and widens the range that the fast path takes. */
void context_count_call(struct context_tree *tree, struct context *context, uint64_t duration);

/* For a call that has taken one of the last two places in the batch, and is not yet in `batched`.
 */
void context_batch_is_nearly_full(struct context_tree *tree, struct context *context);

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

static inline unsigned context_flags(const struct context *context)
{
    return LOAD(context->edge) & SITE_FLAGS;
}

static inline bool context_idle(const struct context *context)
{
    return context_flags(context) & PROF_IDLE_;
}

/* A place in the list counts only if the context agrees. So the list stays sound wherever a signal
 * handler jumps out of a change to it. */
static inline void context_list_at(struct context_tree *tree, struct context *context, uint32_t at)
{
    tree->listed[at] = context;
    FENCE_SIGNAL();
    context->listed_at = at;
}

/* A context that is not listed has EDGE_UNLISTED in its edge, so it is not found in the cache, and
 * its next begin comes here. */
static inline void context_list(struct context_tree *tree, struct context *context)
{
    if (!(context->edge & EDGE_UNLISTED))
        return;
    if (context->listed_at >= tree->listed_count || tree->listed[context->listed_at] != context) {
        if (tree->listed_count == tree->capacity)
            return;
        context_list_at(tree, context, tree->listed_count);
        FENCE_SIGNAL();
        tree->listed_count++;
    }
    FENCE_SIGNAL();
    STORE(context->edge, context->edge & ~(uint64_t)EDGE_UNLISTED);
}

static inline struct context **context_cache_slot(const struct context_tree *tree, uint64_t edge)
{
    uint64_t of_caller = (edge >> 22) * 0x9e3779b1 >> 16;
    return &tree->cache[(of_caller + (edge >> SITE_FLAG_BITS)) & tree->cache_mask];
}

/* Has the fast path find this context by this edge. */
static inline void context_cache(struct context_tree *tree, struct context *context, uint64_t edge)
{
    context_list(tree, context);
    STORE(context->edge, edge | (context->edge & EDGE_UNLISTED));
    *context_cache_slot(tree, edge) = context;
}

/* Moves the marks on to this self time and all its calls, and counts none of that as in a frame.
 * The marks are released last, so the collector never takes it for a frame's. */
static inline void context_skip_to(struct context *context, uint64_t self)
{
    OWNER_ADD(context->unframed_self, self - context->marked_self);
    OWNER_ADD(context->unframed_count, context->count - context->marked_count);
    STORE_RELEASE(context->marked_self, self);
    STORE_RELEASE(context->marked_count, context->count);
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
#define LISTED_FOR_EACH(name, tree) CONTEXTS_IN (name, (tree)->listed, (tree)->listed_count)

/* A thread's call contexts, and their counters. Only the thread itself changes them. */
#pragma once

#include "libprof/base/atomic.h"
#include "libprof/base/buckets.h"
#include "libprof/base/symbol.h"
#include "libprof/prof.h"

enum {
    MAX_CONTEXTS = 65536,
    DECK_CARDS = 64,
};

/* What the collector has already taken from a context. Only it uses this. */
struct context_taken {
    struct entry *entry;
    uint64_t self, sum, count, framed_self, framed_count; /* in the context's own terms */
    double self_ns, sum_ns;                               /* as they went into the entry */
    uint64_t framed_self_ns;
    struct buckets *buckets;
    uint64_t *self_by_tag;
};

struct context {
    struct prof_context hot;

    /* What each frame's end updates. On a thread without frames, the marked values are those at
     * the first mark of the process. */
    uint64_t marked_self, marked_count;
    uint64_t framed_self, framed_count;
    uint64_t frame_self;      /* in the frame that ended last */
    uint64_t usual_self, era; /* see loop.h */
    uint64_t *self_by_tag;    /* TAG_SLOTS of them, once a frame has had a tag */
    struct context *next_listed;
    bool listed; /* among those that the next frame's end looks at */

    bool histogram_lost;
    uint32_t number; /* in its thread, from 0; a caller's is lower */
    uint64_t min, max;
    struct buckets *buckets;

    /* Fixed. The sites and paths up the chain of callers are the ones that are open in it. */
    const struct symbol *site, *path;
    struct context *caller;
    struct context *base; /* itself, or in a recursion the context that last opened a new site */
    uint64_t set_hash;    /* of the open sites and their paths, in any order */
    uint32_t depth;
    uint64_t born; /* profile time */

    struct context *first_of_path, *next_of_path, *next_idle;
    uint64_t scratch; /* 0 between uses */

    struct context_taken taken;
};

/* As in a garbage collector's card table, a scope marks the card of the counters that it wrote, so
 * that collecting costs by what ran. A deck holds the cards of 64 contexts. */
struct deck {
    union {
        unsigned char each[DECK_CARDS];
        uint64_t words[DECK_CARDS / 8];
    } cards;
    struct context *contexts[DECK_CARDS];
    struct deck *next;
};

struct context_tree {
    struct arena arena;
    struct context *root; /* the time outside every scope */
    struct deck *first_deck, *last_deck;
    struct context *first_idle;
    uint32_t count;
    uint32_t reordered; /* contexts that differ from another only in the order of their callers */
    struct context_slot *slots;
    size_t slot_count, slots_used;
};

/* Makes the root, in a tree that is zeroed apart from its arena. */
bool context_tree_start(struct context_tree *tree);

/* The context in which `site` runs when it is entered from `caller`. Past a limit, that is one for
 * the overflow row; NULL if there is no memory even for that. `now` is the profile time. */
struct context *context_enter(struct context_tree *tree, struct context *caller,
                              const struct symbol *site, unsigned flags, uint64_t now);

/* Counts an ended call, and widens the range that the fast path takes. */
void context_count_call(struct context_tree *tree, struct context *context, uint64_t duration);

/* Back to no calls and no time. */
void context_zero(struct context *context);

/* A full-size histogram's bucket for a duration in ticks. */
unsigned context_bucket(uint64_t duration);

static inline void context_mark_card(struct context *context)
{
    STORE_RELEASE(*context->hot.card, 1); /* pairs with the collector's exchange */
}

static inline bool context_idle(const struct context *context)
{
    return context->hot.flags & PROF_IDLE_;
}

/* Every context, callers first. Any thread may walk them. */
#define CONTEXT_FOR_EACH(context, tree)                                \
    for (struct deck *deck_ = LOAD_ACQUIRE((tree)->first_deck); deck_; \
         deck_ = LOAD_ACQUIRE(deck_->next))                            \
        for (struct context **at_ = deck_->contexts, *(context);       \
             at_ < deck_->contexts + DECK_CARDS && ((context) = LOAD_ACQUIRE(*at_)); at_++)

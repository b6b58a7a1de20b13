/* Finds and makes a thread's call contexts.
 *
 * Totals are exact as long as a context stands for one set of open scopes and one innermost. The
 * call tree also wants their order, but under mutual recursion the orders grow factorially. So each
 * order gets its own context while an allowance lasts; after that, it shares the first of its set.
 */
#include "libprof/measure/context.h"

#include "libprof/base/guard.h"
#include "libprof/base/loss.h"
#include "libprof/measure/site.h"
#include "protocol/containers/map.h"

enum {
    MAX_REORDERED = 1024,
    MAX_NESTING = 1024,
};

/* One table serves four kinds of key. It is not the project's map, which calls malloc. */
enum key_kind {
    BY_EDGE = 1, /* caller and site */
    BY_BASE,     /* the same for a recursive call, from anywhere in one recursion */
    BY_SET,
    BY_PATH,
};

struct context_slot {
    uint64_t key;
    struct context *context;
};

static uint64_t key_of(enum key_kind kind, uint64_t whole, uint64_t part)
{
    return hash_number(hash_number(kind, whole), part);
}

static struct context_slot *slot_for(struct context_slot *slots, size_t count, uint64_t key)
{
    size_t at = key & (count - 1);
    while (slots[at].context && slots[at].key != key)
        at = (at + 1) & (count - 1);
    return &slots[at];
}

static struct context *find(const struct context_tree *tree, uint64_t key)
{
    return tree->slots ? slot_for(tree->slots, tree->slot_count, key)->context : NULL;
}

static bool make_room(struct context_tree *tree, size_t more)
{
    if ((tree->slots_used + more) * 4 <= tree->slot_count * 3)
        return true;
    size_t count = tree->slot_count ? tree->slot_count * 2 : 32;
    struct context_slot *slots = arena_take(&tree->arena, BUDGET_COUNTERS, count * sizeof *slots);
    if (!slots)
        return false;
    for (size_t i = 0; i < tree->slot_count; i++)
        if (tree->slots[i].context)
            *slot_for(slots, count, tree->slots[i].key) = tree->slots[i];
    tree->slots = slots;
    tree->slot_count = count;
    return true;
}

/* The first context under a key stays. There must be room. */
static void remember(struct context_tree *tree, uint64_t key, struct context *context)
{
    struct context_slot *slot = slot_for(tree->slots, tree->slot_count, key);
    if (!slot->context) {
        *slot = (struct context_slot){key, context};
        tree->slots_used++;
    }
}

/* Gives a filled-in context its number and card. After this the collector can reach it. */
static struct context *add(struct context_tree *tree, const struct context *filled)
{
    uint32_t place = tree->count % DECK_CARDS;
    struct context *context = arena_take(&tree->arena, BUDGET_COUNTERS, sizeof *context);
    struct deck *deck =
        place ? tree->last_deck : arena_take(&tree->arena, BUDGET_COUNTERS, sizeof *deck);
    if (!context || !deck)
        return NULL;
    *context = *filled;
    context->number = tree->count++;
    context->base = context->base ? context->base : context;
    context->first_of_path = context->first_of_path ? context->first_of_path : context;
    /* The low bits scatter the callees of different callers over the cache. */
    context->hot.key = (uint64_t)tree->count << 32 | hash_mix(tree->count) % PROF_CACHE_SLOTS_;
    context->hot.card = &deck->cards.each[place];
    STORE_RELEASE(deck->contexts[place], context);
    if (!place) {
        STORE_RELEASE(*(tree->last_deck ? &tree->last_deck->next : &tree->first_deck), deck);
        tree->last_deck = deck;
    }
    return context;
}

bool context_tree_start(struct context_tree *tree)
{
    /* As a block, so that a stray PROF_END does not end it. */
    tree->root = add(tree, &(struct context){.hot.flags = PROF_BLOCK_, .path = &unscoped_path});
    return tree->root != NULL;
}

static struct context *add_callee(struct context_tree *tree, struct context *wanted)
{
    uint64_t by_path = key_of(BY_PATH, 0, wanted->path->index);
    struct context *first = wanted->first_of_path = find(tree, by_path);
    wanted->next_of_path = first ? first->next_of_path : NULL;
    wanted->next_idle = tree->first_idle;
    struct context *context = add(tree, wanted);
    if (!context)
        return NULL;
    if (first)
        first->next_of_path = context;
    if (context_idle(context))
        STORE_RELEASE(tree->first_idle, context);
    remember(tree, by_path, context);
    return context;
}

static const struct context *find_open(const struct context *context, const struct symbol *site)
{
    while (context && context->site != site)
        context = context->caller;
    return context;
}

/* NULL past a limit. The overflow row's contexts may pass them: each keeps the totals of its
 * callers whole, and there is at most one for each of those. */
static struct context *choose(struct context_tree *tree, struct context *caller,
                              const struct symbol *site, unsigned flags, uint64_t now)
{
    const struct context *open = find_open(caller, site);
    struct context wanted = {.hot.flags = flags, .site = site, .caller = caller, .born = now};
    wanted.path = open ? open->path : site_path(site, caller->site ? caller->path : NULL);
    wanted.base = open ? caller->base : NULL;
    wanted.depth = caller->depth + !open;
    wanted.set_hash = caller->set_hash + (open ? 0 : hash_number(site->index, wanted.path->index));

    uint64_t innermost = site_key(site, flags);
    uint64_t by_base = key_of(BY_BASE, caller->base->number, innermost);
    uint64_t by_set = key_of(BY_SET, wanted.set_hash, innermost);
    if (open && caller->base->site == site && caller->base->hot.flags == flags)
        return caller->base;
    if (open && find(tree, by_base))
        return find(tree, by_base);
    struct context *same_set = find(tree, by_set);
    if (same_set && tree->reordered >= MAX_REORDERED)
        return same_set;
    if (site != &overflow_site && (wanted.path == &overflow_path || tree->count > MAX_CONTEXTS ||
                                   wanted.depth > MAX_NESTING || budget_only_reserve_left()))
        return NULL;

    GUARDED;
    struct context *context = make_room(tree, 3) ? add_callee(tree, &wanted) : NULL;
    if (context) {
        tree->reordered += same_set != NULL;
        remember(tree, by_set, context);
        if (open)
            remember(tree, by_base, context);
    }
    return context;
}

struct context *context_enter(struct context_tree *tree, struct context *caller,
                              const struct symbol *site, unsigned flags, uint64_t now)
{
    uint64_t by_edge = key_of(BY_EDGE, caller->number, site_key(site, flags));
    struct context *context = find(tree, by_edge);
    if (context)
        return context;
    context = choose(tree, caller, site, flags, now);
    if (!context)
        return site == &overflow_site ? NULL
                                      : context_enter(tree, caller, &overflow_site, flags, now);

    GUARDED;
    if (make_room(tree, 1))
        remember(tree, by_edge, context);
    if (context->caller != caller && context->base != caller->base)
        loss_note(LOSS_CALL_ORDER);
    return context;
}

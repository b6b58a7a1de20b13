/* Finds and makes a thread's call contexts.
 *
 * Totals are exact as long as a context stands for one set of open scopes and one innermost. The
 * call tree also wants their order, but under mutual recursion the orders grow factorially. So each
 * order gets its own context while an allowance lasts; after that, it shares the first of its set.
 */
#include "libprof/measure/context.h"

#include "libprof/base/guard.h"
#include "libprof/base/loss.h"
#include "protocol/containers/map.h"
#include "protocol/wait_name.h"

enum {
    MAX_REORDERED = 1024,
    MAX_NESTING = 1024,
    FIRST_SLOTS = 32,
    FIRST_CAPACITY = 16,
    CACHE_SLOTS_EACH = 4, /* for each context that there is room for */
    MOST_CACHE_SLOTS = 16384,
};

/* The keys in the table, beside the edges. */
enum key_kind {
    BY_BASE = 1, /* an edge for a recursive call, from anywhere in one recursion */
    BY_SET,
    BY_PATH,
    BY_LOOP,
};

/* As a block, it sends PROF_END to the general path. */
struct context placeholder_context = {.edge = PROF_BLOCK_};

static uint64_t key_of(enum key_kind kind, uint64_t whole, uint64_t part)
{
    return hash_number(hash_number(kind, whole), part);
}

static bool make_room_in_table(struct context_tree *tree, size_t more)
{
    size_t size = tree->slots ? tree->slot_mask + 1 : 0;
    if ((tree->slots_used + more) * 4 <= size * 3)
        return true;
    size_t larger = size ? size * 2 : FIRST_SLOTS;
    struct context_slot *slots = arena_take(&tree->arena, BUDGET_COUNTERS, larger * sizeof *slots);
    if (!slots)
        return false;
    for (size_t i = 0; i < size; i++)
        if (tree->slots[i].context)
            *context_slot_for(slots, larger - 1, tree->slots[i].key) = tree->slots[i];
    tree->slots = slots;
    tree->slot_mask = larger - 1;
    return true;
}

/* The first context under a key stays. There must be room. */
static void remember(struct context_tree *tree, uint64_t key, struct context *context)
{
    struct context_slot *slot = context_slot_for(tree->slots, tree->slot_mask, key);
    if (!slot->context) {
        *slot = (struct context_slot){key, context};
        tree->slots_used++;
    }
}

/* The old arrays stay where they are, as the collector may be reading one. */
static bool make_room_in_arrays(struct context_tree *tree)
{
    if (tree->count < tree->capacity)
        return true;
    size_t capacity = tree->capacity ? 2 * tree->capacity : FIRST_CAPACITY;
    size_t cache_size = CACHE_SLOTS_EACH * capacity;
    cache_size = cache_size < MOST_CACHE_SLOTS ? cache_size : MOST_CACHE_SLOTS;
    struct context **all = arena_take(&tree->arena, BUDGET_COUNTERS,
                                      ((1 + UNIT_KINDS) * capacity + cache_size) * sizeof *all);
    if (!all)
        return false;
    struct context **cache = all + (1 + UNIT_KINDS) * capacity;
    for (size_t i = 0; i < tree->count; i++)
        all[i] = tree->all[i];
    for (enum unit_kind unit = 0; unit < UNIT_KINDS; unit++) {
        struct context **ran = all + (1 + unit) * capacity;
        for (size_t i = 0; i < tree->units[unit].count; i++)
            ran[i] = tree->units[unit].ran[i];
        tree->units[unit].ran = ran;
    }
    for (size_t i = 0; i < cache_size; i++)
        cache[i] = &placeholder_context;
    STORE_RELEASE(tree->all, all);
    tree->cache = cache;
    tree->cache_mask = cache_size - 1;
    tree->capacity = (uint32_t)capacity;
    return true;
}

/* Gives a filled-in context its number. After this the collector can reach it. */
static struct context *add(struct context_tree *tree, const struct context *filled)
{
    struct context *context =
        make_room_in_arrays(tree)
            ? arena_take(&tree->context_arena, BUDGET_COUNTERS, sizeof *context)
            : NULL;
    if (!context)
        return NULL;
    *context = *filled;
    context->older.frames = context->newer.frames = tree->first_checkpoint_frames;
    context->number = tree->count;
    context->fast_min = UINT32_MAX;
    context->base = context->base ? context->base : context;
    context->first_of_path = context->first_of_path ? context->first_of_path : context;
    /* These differ, so that scopes that run once a frame do not all empty theirs in the same one.
     */
    context->tally_phase = (uint16_t)((TALLY_CALLS - 1 - 61 * context->number) % TALLY_CALLS);
    tree->all[tree->count] = context;
    STORE_RELEASE(tree->count, tree->count + 1);
    return context;
}

bool context_tree_start(struct context_tree *tree)
{
    /* As a block, so that a stray PROF_END does not end it. */
    tree->root = add(tree, &(struct context){.edge = PROF_BLOCK_, .path = &unscoped_path});
    return tree->root && make_room_in_table(tree, 1);
}

struct context *context_of_path(const struct context_tree *tree, const struct symbol *path)
{
    return context_find(tree, key_of(BY_PATH, 0, path->index));
}

void context_tree_leave_unframed(struct context_tree *tree)
{
    CONTEXT_FOR_EACH (context, tree) {
        STORE(context->unframed.self, context->self);
        STORE(context->unframed.count, context->count);
    }
}

static struct context *add_callee(struct context_tree *tree, struct context *wanted)
{
    uint64_t by_path = key_of(BY_PATH, 0, wanted->path->index);
    struct context *first = wanted->first_of_path = context_find(tree, by_path);
    wanted->next_of_path = first ? first->next_of_path : NULL;
    wanted->next_idle = tree->first_idle;
    wanted->in_request = wanted->caller->in_request || wanted->edge & PROF_REQUEST_FLAG_;
    wanted->awaits_work = context_idle(wanted) && name_awaits_work(wanted->path->text);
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

struct context *context_copy(struct context_tree *tree, struct context *original,
                             const struct fiber_loop *loop, uint64_t now)
{
    uint64_t by_loop = key_of(BY_LOOP, original->number, (uintptr_t)loop);
    struct context *copy = context_find(tree, by_loop);
    if (copy || tree->count > MAX_CONTEXTS || budget_only_reserve_left())
        return copy ? copy : original;
    GUARDED;
    struct context wanted = {.edge = context_flags(original),
                             .fiber_loop = loop,
                             .original = original,
                             .depth = original->depth,
                             .site = original->site,
                             .path = original->path,
                             .caller = original->caller,
                             .set_hash = original->set_hash + by_loop,
                             .born = now};
    if (make_room_in_table(tree, 2))
        copy = wanted.site ? add_callee(tree, &wanted) : add(tree, &wanted);
    if (copy)
        remember(tree, by_loop, copy);
    return copy ? copy : original;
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
    struct context wanted = {.edge = flags, .site = site, .caller = caller, .born = now};
    wanted.path = open ? open->path : site_path(site, caller->site ? caller->path : NULL);
    wanted.fiber_loop = caller->fiber_loop;
    wanted.base = open ? caller->base : NULL;
    wanted.depth = (uint16_t)(caller->depth + !open);
    wanted.set_hash = caller->set_hash + (open ? 0 : hash_number(site->index, wanted.path->index));

    uint64_t innermost = (uint64_t)site_key(site, flags) << 1 | caller->in_request;
    uint64_t by_base = key_of(BY_BASE, caller->base->number, innermost);
    uint64_t by_set = key_of(BY_SET, wanted.set_hash, innermost);
    if (open && caller->base->site == site && context_flags(caller->base) == flags)
        return caller->base;
    if (open && context_find(tree, by_base))
        return context_find(tree, by_base);
    struct context *same_set = context_find(tree, by_set);
    if (same_set && tree->reordered >= MAX_REORDERED)
        return same_set;
    if (site != &overflow_site && (wanted.path == &overflow_path || tree->count > MAX_CONTEXTS ||
                                   wanted.depth > MAX_NESTING || budget_only_reserve_left()))
        return NULL;

    GUARDED;
    struct context *context = make_room_in_table(tree, 4) ? add_callee(tree, &wanted) : NULL;
    if (context) {
        tree->reordered += same_set != NULL;
        remember(tree, context_edge(caller, site_key(site, flags)), context);
        remember(tree, by_set, context);
        if (open)
            remember(tree, by_base, context);
    }
    return context;
}

static struct context *find_or_add(struct context_tree *tree, struct context *caller,
                                   const struct symbol *site, unsigned flags, uint64_t now)
{
    uint64_t by_edge = context_edge(caller, site_key(site, flags));
    struct context *context = context_find(tree, by_edge);
    if (context)
        return context;
    context = choose(tree, caller, site, flags, now);
    if (!context)
        return site == &overflow_site ? NULL
                                      : find_or_add(tree, caller, &overflow_site, flags, now);

    if (!context_find(tree, by_edge)) {
        GUARDED;
        if (make_room_in_table(tree, 1))
            remember(tree, by_edge, context);
    }
    if (context->caller != caller && context->base != caller->base)
        loss_note(LOSS_CALL_ORDER);
    return context;
}

struct context *context_enter(struct context_tree *tree, struct context *caller,
                              const struct symbol *site, unsigned flags, uint64_t now)
{
    struct context *context = find_or_add(tree, caller, site, flags, now);
    if (!context)
        return NULL;
    context_cache(tree, context, context_edge(caller, site_key(site, flags)));
    context_join_units(tree, context);
    return context;
}

/* Beginning and ending scopes in the general case: all that the fast path turns down. */
#include "libprof/measure/scope.h"

#include "libprof/base/guard.h"
#include "libprof/base/loss.h"
#include "libprof/lifecycle.h"
#include "libprof/measure/loop.h"
#include "libprof/measure/resync.h"
#include "libprof/measure/site.h"

THREAD_LOCAL unsigned prof_skipped;

static uintptr_t skip(unsigned flags)
{
    if (flags & PROF_BLOCK_)
        return 0;
    prof_skipped++;
    if (thread_self && !thread_held(thread_self))
        resync_invalidate(thread_self);
    return 0;
}

/* Measured scopes are about to go on top of the skipped ones. */
static struct prof_open *stack_skipped(struct thread *thread, struct prof_open *top)
{
    for (; prof_skipped && thread_has_room(thread, top); prof_skipped--, top++)
        STORE(top[1].context, &placeholder_context.hot);
    return top;
}

struct prof_open *scope_hold(void)
{
    if (LOAD(prof_paused) || guard_inside)
        return NULL;
    if ((!thread_self || thread_self->run.inherited) && !lifecycle_join())
        return NULL;
    struct prof_open *top = thread_self ? thread_hold(thread_self) : NULL;
    if (!top) {
        loss_note(LOSS_CALLS);
        return NULL;
    }
    top = stack_skipped(thread_self, top);
    if (!prof_skipped)
        return top;
    thread_release(thread_self, top);
    loss_note(LOSS_CALLS);
    return NULL;
}

static uintptr_t begin(const struct symbol *site, unsigned flags)
{
    struct prof_open *top = scope_hold();
    if (!top)
        return skip(flags);
    struct thread *thread = thread_self;
    uint64_t now = resync_if_stale(thread, &top, clock_ticks());
    struct context *caller = open_context(top);
    uint64_t key = caller->hot.key + site_key(site, flags);
    struct prof_context **cached = &thread->hot.cache[key % PROF_CACHE_SLOTS_];
    struct context *context = (struct context *)*cached;
    if (context->hot.gate != key)
        context = context_enter(&thread->tree, caller, site, flags, now - thread->run.offset);
    if (!context || !thread_has_room(thread, top)) {
        thread_release(thread, top);
        loss_note(LOSS_CALLS);
        return skip(flags);
    }
    if (thread->run.loop)
        loop_list(thread->run.loop, context);
    context->hot.gate = key;
    *cached = &context->hot;

    /* Making a context takes a microsecond or so, which is not the new scope's doing. */
    now += context->hot.count ? 0 : saturating_sub(clock_ticks(), now);
    thread_charge(thread, top, now);
    top++;
    STORE_RELEASE(top->context, &context->hot);
    STORE(top->start, now);
    thread_release(thread, top);
    return (uintptr_t)top;
}

uintptr_t prof_slow_begin(struct prof_site *site)
{
    return LOAD(prof_paused) ? skip(site->flags) : begin(site_resolve(site), site->flags);
}

static inline __attribute__((always_inline)) void begin_handle(prof_scope *scope, unsigned flags)
{
    const struct symbol *site = (const struct symbol *)(scope ? scope : prof_lookup(NULL));
    uint64_t key = site_key(site, flags);
    uintptr_t place;
    if (!prof_try_begin_(&key, &place))
        begin(site, flags);
}

void prof_begin(prof_scope *scope)
{
    begin_handle(scope, 0);
}

void prof_begin_idle(prof_scope *scope)
{
    begin_handle(scope, PROF_IDLE_);
}

static bool is_block(const struct prof_open *open)
{
    return !open_is_placeholder(open) && open->context->flags & PROF_BLOCK_;
}

/* Holds the thread and charges the time up to now. If it is held already, then a signal handler
 * has jumped out of an update, which will never be finished: the caller is sure of that. */
static struct prof_open *hold_to_end(struct thread *thread)
{
    thread_hold(thread);
    struct prof_open *top = thread_top(thread);
    /* With a fresh reading, a call shorter than any before would count as a longer one, and the
     * fast path's range would never come to include it. */
    uint64_t now =
        clock_facts.is_counter && thread->hot.ended_at ? thread->hot.ended_at : clock_ticks();
    STORE(thread->hot.ended_at, 0);
    now = resync_if_stale(thread, &top, now);
    thread_charge(thread, top, now);
    return top;
}

/* Ends the scopes above `keep`, whose own ends never came. */
static struct prof_open *end_leaks(struct thread *thread, struct prof_open *top,
                                   const struct prof_open *keep)
{
    for (; prof_skipped; prof_skipped--)
        loss_note(LOSS_UNBALANCED);
    for (; top > keep; top = thread_pop(thread, top)) {
        loss_note(LOSS_UNBALANCED);
        if (is_block(top))
            ATOMIC_ADD(thread->run.blocks_unwound, 1);
    }
    return top;
}

static void end_statement(struct thread *thread)
{
    if (!thread || thread_held(thread)) {
        loss_note(LOSS_UNBALANCED);
        return;
    }
    struct prof_open *top = hold_to_end(thread), *own = top;
    while (own > thread->stack && is_block(own))
        own--;
    if (own > thread->stack)
        top = thread_pop(thread, end_leaks(thread, top, own));
    else
        loss_note(LOSS_UNBALANCED);
    thread_release(thread, top);
}

static bool holds_place(const struct thread *thread, uintptr_t place)
{
    uintptr_t offset = place - (uintptr_t)thread->stack;
    return offset && offset < sizeof thread->stack && offset % sizeof *thread->stack == 0;
}

static size_t depth_of_place(const struct thread *thread, uintptr_t place)
{
    return (place - (uintptr_t)thread->stack) / sizeof *thread->stack;
}

/* The end of a block scope that is not open here: a coroutine has moved, or a goto has left junk in
 * the token. Unless an outer scope has ended it already, its own thread is asked to. */
static void end_elsewhere(uintptr_t place)
{
    struct thread *owner = thread_first();
    while (owner && !holds_place(owner, place))
        owner = owner->next;
    if (owner && LOAD(owner->run.blocks_unwound) > 0) {
        ATOMIC_ADD(owner->run.blocks_unwound, -1);
        return;
    }
    loss_note(LOSS_UNBALANCED);
    size_t depth = owner ? depth_of_place(owner, place) : 0;
    if (!owner || owner == thread_self || depth >= THREAD_MAX_ORPHAN_DEPTH ||
        owner->stack + depth > thread_top(owner))
        return;
    STORE(owner->run.orphaned_at, clock_profile_time());
    __atomic_or_fetch(&owner->run.orphans, 1ULL << depth, __ATOMIC_SEQ_CST);
    resync_invalidate(owner);
}

static void end_block(struct thread *thread, uintptr_t place)
{
    struct prof_open *own =
        thread && holds_place(thread, place) ? thread->stack + depth_of_place(thread, place) : NULL;
    if (!own || own > thread_top(thread) || !is_block(own)) {
        end_elsewhere(place);
        return;
    }
    struct prof_open *top = end_leaks(thread, hold_to_end(thread), own);
    thread_release(thread, top == own ? thread_pop(thread, top) : top);
}

void prof_slow_end(uintptr_t place)
{
    if (place)
        end_block(thread_self, place);
    else
        end_statement(thread_self);
}

void prof_end(void)
{
    prof_end_statement_();
}

void scope_end_all(void)
{
    struct thread *thread = thread_self;
    thread_release(thread, end_leaks(thread, hold_to_end(thread), thread->stack));
}

static unsigned stack_depth(const struct thread *thread)
{
    return thread ? (unsigned)(thread_top(thread) - thread->stack) : 0;
}

/* An interrupted update counts as a level, so that unwinding inside a signal handler can be told
 * from unwinding after a jump out of one. */
unsigned prof_depth(void)
{
    return stack_depth(thread_self) + (thread_self && thread_held(thread_self)) + prof_skipped;
}

void prof_unwind(unsigned depth)
{
    while (prof_skipped && prof_depth() > depth)
        prof_skipped--;
    if (prof_depth() <= depth)
        return;
    struct thread *thread = thread_self;
    struct prof_open *top = hold_to_end(thread);
    while (top > thread->stack + depth)
        top = thread_pop(thread, top);
    thread_release(thread, top);
}

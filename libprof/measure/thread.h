/* What the library keeps for each thread. These are reused and never unmapped, so any thread may
 * walk the list of them at any time. */
#pragma once

#include "libprof/base/atomic.h"
#include "libprof/measure/context.h"

#define THREAD_HELD (0xffULL << 56) /* in `top`, during an update */

enum {
    THREAD_MAX_OPEN = 65536,
    THREAD_MAX_ORPHAN_DEPTH = 63,
    THREAD_NAME_SIZE = 16,
};

enum thread_state {
    THREAD_FREE,
    THREAD_STARTING,
    THREAD_LIVE,
    THREAD_ENDED, /* until the collector has taken its last counters */
};

struct thread {
    struct prof_thread hot;
    struct thread *next;
    enum thread_state state;    /* published after all that the new state needs */
    struct prof_open *paid_end; /* the budget covers all up to here; NULL in a bare one */
    struct context_tree tree;

    struct thread_run {
        uint32_t tid;
        char name[THREAD_NAME_SIZE];
        bool outlives_destructors; /* so only the kernel can tell when it has ended */
        bool inherited;            /* by a fork child, which has not yet begun a scope */
        bool saw_first_mark;
        uint64_t offset;     /* of the clock, for `last` and the starts on the stack */
        uint64_t epoch_seen; /* see resync.h */
        struct loop *loop;   /* once it has marked a frame */

        /* Block scopes that began here and ended on another thread. That one writes these. */
        uint64_t orphans; /* a bit for each depth */
        uint64_t orphaned_at;
        int64_t blocks_unwound; /* ended by an outer scope, while their own ends may yet come */

        struct group *group; /* the collector's: where its counters have gone so far */
    } run;

    struct prof_open stack[THREAD_MAX_OPEN + 1]; /* the root first */
};

/* A place on the stack for a PROF_BEGIN that was not measured, so that its PROF_END ends nothing
 * else. It has this for its context, and time goes to the nearest real one below it. */
extern struct context placeholder_context;

static inline bool open_is_placeholder(const struct prof_open *open)
{
    return LOAD(open->context) == &placeholder_context.hot;
}

static inline struct context *open_context(const struct prof_open *open)
{
    struct prof_context *context;
    while ((context = LOAD_ACQUIRE(open->context)) == &placeholder_context.hot)
        open--;
    return (struct context *)context;
}

/* The calling thread's, or NULL if it has none. */
extern THREAD_LOCAL struct thread *thread_self;

/* The head of the list of them all. */
struct thread *thread_first(void);

/* Gives the calling thread its own. NULL if there is no memory. */
struct thread *thread_register(void);

/* The calling thread is ending: hands what it measured over to the collector. */
void thread_retire(void);

/* For the collector, once it is done with an ended thread. */
void thread_recycle(struct thread *thread);

/* In a fork child: forgets all threads but the calling one. */
void thread_after_fork(void);

/* Makes an inherited thread the child's first, with its scopes still open and nothing counted. */
void thread_start_afresh(struct thread *thread);

/* Whether one more scope fits on the stack above `top`. */
bool thread_has_room(struct thread *thread, const struct prof_open *top);

/* Starts an update, and returns the top of the stack; or NULL in a signal handler that has
 * interrupted one. thread_release ends it. */
static inline struct prof_open *thread_hold(struct thread *thread)
{
    struct prof_open *top = thread->hot.top;
    if ((uintptr_t)top & THREAD_HELD)
        return NULL;
    STORE(thread->hot.top, (struct prof_open *)((uintptr_t)top | THREAD_HELD));
    PROF_BARRIER_();
    return top;
}

static inline void thread_release(struct thread *thread, struct prof_open *top)
{
    STORE_RELEASE(thread->hot.top, top);
}

/* The top of the stack, held or not. */
static inline struct prof_open *thread_top(const struct thread *thread)
{
    return (struct prof_open *)((uintptr_t)LOAD_ACQUIRE(thread->hot.top) & ~THREAD_HELD);
}

static inline bool thread_held(const struct thread *thread)
{
    return (uintptr_t)LOAD_ACQUIRE(thread->hot.top) & THREAD_HELD;
}

static inline bool thread_orphaned(const struct thread *thread, const struct prof_open *open)
{
    size_t depth = (size_t)(open - thread->stack);
    return depth < THREAD_MAX_ORPHAN_DEPTH && LOAD_ACQUIRE(thread->run.orphans) >> depth & 1;
}

/* Gives the time since the last event to the innermost open scope. `now` must not be earlier. */
static inline void thread_charge(struct thread *thread, const struct prof_open *top, uint64_t now)
{
    OWNER_ADD(open_context(top)->hot.self, now - thread->hot.last);
    STORE_RELEASE(thread->hot.last, now);
}

/* Ends the scope at `top`, as of the last event, and returns the new top. */
struct prof_open *thread_pop(struct thread *thread, struct prof_open *top);

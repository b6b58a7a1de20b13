/* What the library keeps for each thread. These are reused and never unmapped, so any thread may
 * walk the list of them at any time. Times are in ticks. */
#pragma once

#include "libprof/base/free_list.h"
#include "libprof/base/pool.h"
#include "libprof/measure/call_log.h"
#include "libprof/measure/loop.h"

/* A token names a place on a stack: the thread in its high half, and the depth in its low half. The
 * high half starts from a value that no address or small number has. The low byte is 0, which
 * prof_enabled.h relies on. */
#define TOKEN_STEP 256U
#define TOKEN_FIRST_THREAD 0x50000000ULL
#define TOKEN_FIRST_FIBER 0x60000000ULL
#define TOKEN_HELD (1ULL << 63) /* in `top`, during an update */

enum {
    THREAD_MAX_OPEN = 65536,
    THREAD_MAX_ORPHAN_DEPTH = 63,
    THREAD_NAME_SIZE = 16,
};

enum thread_state {
    THREAD_FREE,
    THREAD_STARTING,
    THREAD_LIVE,
    THREAD_PARKED, /* between two that share it: see shared_thread.h */
    THREAD_ENDED,  /* until the collector has taken its last counters */
    THREAD_READ,   /* after that, while a slow frame may yet want its calls */
};

/* A PROF_BEGIN that was not measured has the placeholder for its context, so that its PROF_END ends
 * nothing else. Time then goes to the nearest real context below it. */
struct open_scope {
    struct context *context;
    uint64_t start;
};

struct thread {
    /* The fast path's. `top` and `last` are a sequence lock over the stack and the self times. */
    _Alignas(2 * CACHE_LINE) uint64_t top; /* the innermost open scope's token */
    uint64_t limit; /* the highest token that it may use; anyone may zero this: resync.h */
    struct open_scope *stack; /* the root first; released when it moves, and the old one stays */
    uint64_t last;            /* when a scope last began or ended */
    uint64_t max_gap, scale;  /* copies of the clock's, to save a cache line */
    uint64_t log_due;         /* see call_log.h */
    uint64_t token_bias;      /* what the program's tokens have over `top`, while it runs a fiber */
    struct context_tree tree;

    /* The first two are 0 unless it runs a fiber. */
    struct {
        unsigned base;                   /* the depth of its own scopes */
        uint64_t floor;                  /* and their token */
        uint64_t since;                  /* the latest switch */
        struct suspended_fiber *resumed; /* see away.h */
    } fiber;

    /* These stay from one run to the next. */
    struct call_log *calls; /* released */
    struct pool_cache spares;

    uint64_t own_cost; /* the time spent in the library: see cost.h */
    uint32_t stack_size;
    uint32_t number;       /* from 0, in the order of making */
    uint32_t token_number; /* at first that too; no two have the same */
    struct thread *next;
    uint64_t link;             /* in a free_list, once it has ended or is parked */
    struct thread *next_ended; /* the collector's */
    enum thread_state state;   /* released after all that the new state needs */

    struct thread_run {
        uint32_t tid;
        uint64_t born, first_born; /* profile time; the second of the first that had it */
        uint64_t serves_since;     /* profile time of its own first request; 0 before that */
        bool has_reported;         /* a slow request */
        char first_name[THREAD_NAME_SIZE], later_name[THREAD_NAME_SIZE];
        bool renamed;          /* released after `later_name`, which is then final */
        uint64_t name_due;     /* profile time: when to look at its name again */
        uintptr_t stack_top;   /* of the machine's stack that it was started on */
        bool has_signal_stack; /* or has tried to; released after signal_stack_install */
        bool runs_fibers;
        uint64_t sampled_from;     /* the collector's: see samples_add_unseen; 0 until then */
        bool outlives_destructors; /* so only the kernel can tell when it has ended */
        bool inherited;            /* by a fork child, which has not yet begun a scope */
        bool saw_first_mark;       /* released after what is unframed */
        uint64_t offset;           /* of the clock, for `last` and the starts on the stack */
        uint64_t epoch_seen;       /* see resync.h */
        struct loop *loop;         /* released at its first mark */
        struct turns *turns;       /* released; once it has these, `loop` counts no more frames */
        uint64_t turn_after_mark;  /* the next thread of a loop that moves sets it: handover.c */
        struct loop *requests;     /* released at its first request */
        struct request *request;   /* the open one */
        struct marking_fiber *marking_fiber; /* the one that it runs; released */
        struct notes *notes;                 /* released */

        /* See shared_thread.h. */
        struct sharing {
            bool is_shared, must_leave;
            bool is_member; /* the thread that has it now is one of a pool */
            uint32_t lives; /* of those before that */
            uint64_t requests_before;
            uint64_t started_after; /* the thread that has it now; 0 if nothing is known */
            struct thread *left;    /* the shared one that it has left */
        } sharing;

        /* Its latest stretch of work, in profile time: see jobs.h. */
        struct job_stretch {
            uint64_t since, until;
            uint64_t rested; /* how long it had done so by then */
        } job;

        /* Block scopes that began here and ended on another thread. That one writes these. */
        uint64_t orphans; /* a bit for each depth; set after `orphaned_at` */
        uint64_t orphaned_at;
        int64_t blocks_unwound; /* ended by an outer scope, while their own ends may yet come */
    } run;
};

/* The calling thread's, or NULL if it has none. */
extern THREAD_LOCAL struct thread *thread_self;

/* For good, once any has begun a scope after its destructors. */
extern bool threads_outlive_destructors;

/* The head of the list of them all. */
struct thread *thread_first(void);

/* One for the calling thread, or NULL if there is no memory. */
struct thread *thread_new(void);

/* Makes it the calling thread's, as if that were born at its last event. */
void thread_identify(struct thread *thread);

/* Whether a thread that starts now is to be sampled. */
bool thread_wants_signal_stack(void);

/* The calling thread is ending, and gives this one up; unless a signal handler has just given it
 * another. The second says whether it has ever tried. */
bool thread_detach(struct thread *thread);
bool thread_has_retired(void);

/* It is ending, and hands what it measured over to the collector. */
void thread_retire(void);

/* That alone, for one that no thread uses any more. */
void thread_hand_over(struct thread *thread);

/* For the collector: one of those, the latest first, or NULL; and once it is done with that. */
struct thread *thread_take_ended(void);
void thread_recycle(struct thread *thread);

/* Frees the memory of as many recycled ones as have not been needed since the last call. */
void thread_free_unused(void);

/* In a fork child: forgets all threads but the calling one. */
void thread_after_fork(void);

/* Makes an inherited thread the child's first, with its scopes still open and nothing counted. */
void thread_start_afresh(struct thread *thread);

/* Makes this context the one at `base`, and enters the scopes that are open above that from it. */
void thread_enter_again(struct thread *thread, struct context *caller, unsigned base,
                        unsigned depth);

/* Where a scope ends: notes a stack that is not the thread's, nor that of a fiber that we know of.
 */
void thread_check_stack(const struct thread *thread);

/* Now and then: does that, takes a signal stack if the sampler wants one, and notes a new name. */
void thread_look_around(struct thread *thread, bool scope_ends);

/* Makes room for one more scope above `depth`. The stack may move. */
bool thread_grow_stack(struct thread *thread, unsigned depth);

static inline bool thread_make_room(struct thread *thread, unsigned depth)
{
    return depth + 1 < thread->stack_size || thread_grow_stack(thread, depth);
}

/* Starts a frame or a request, in which the scopes from `first` to `depth` are open already. */
void thread_start_unit(struct thread *thread, enum unit_kind unit, unsigned first, unsigned depth);

/* Ends the scope at `depth`, as of the last event, and returns the new depth. */
unsigned thread_pop(struct thread *thread, unsigned depth);

/* NULL if the list is empty. */
static inline struct thread *thread_take_from(struct free_list *list)
{
    char *link = (char *)free_list_take(list);
    return link ? (struct thread *)(link - offsetof(struct thread, link)) : NULL;
}

static inline uint64_t thread_token(const struct thread *thread, unsigned depth)
{
    return (TOKEN_FIRST_THREAD + LOAD(thread->token_number)) << 32 | depth * TOKEN_STEP;
}

static inline unsigned token_depth(uint64_t token)
{
    return (uint32_t)token / TOKEN_STEP;
}

/* Held or not. Read this before the stack, which is then at least that large. */
static inline unsigned thread_depth(const struct thread *thread)
{
    return token_depth(LOAD_ACQUIRE(thread->top));
}

/* Whether it lives, or else is yet to be read for the last time. */
static inline bool thread_has_counters(const struct thread *thread)
{
    enum thread_state state = LOAD_ACQUIRE(thread->state);
    return state == THREAD_LIVE || state == THREAD_PARKED || state == THREAD_ENDED;
}

static inline bool thread_held(const struct thread *thread)
{
    return LOAD(thread->top) & TOKEN_HELD;
}

/* Starts an update. Until `top` is stored again, a scope in a signal handler stays out, and the
 * collector knows that what it reads may not belong together. */
static inline void thread_hold(struct thread *thread, uint64_t top)
{
    STORE(thread->top, top | TOKEN_HELD);
    FENCE_STORES(); /* pairs with the fence in thread_read_innermost */
}

static inline void thread_release(struct thread *thread, unsigned depth)
{
    STORE_RELEASE(thread->top, thread_token(thread, depth));
}

/* Sends the thread's next begin, end or mark through resync_now. */
static inline void thread_shut_fast_path(struct thread *thread)
{
    STORE(thread->limit, 0);
    STORE(thread->run.epoch_seen, 0);
}

static inline struct open_scope *thread_open(const struct thread *thread, unsigned depth)
{
    return LOAD_ACQUIRE(thread->stack) + depth;
}

static inline bool open_is_placeholder(const struct open_scope *open)
{
    return LOAD(open->context) == &placeholder_context;
}

/* The context that has the thread's time while this is the depth. */
static inline struct context *thread_context(const struct thread *thread, unsigned depth)
{
    const struct open_scope *open = thread_open(thread, depth);
    struct context *context;
    while ((context = LOAD_ACQUIRE(open->context)) == &placeholder_context)
        open--;
    return context;
}

static inline bool thread_orphaned(const struct thread *thread, unsigned depth)
{
    return depth < THREAD_MAX_ORPHAN_DEPTH && LOAD_ACQUIRE(thread->run.orphans) >> depth & 1;
}

static inline const char *thread_name(const struct thread *thread)
{
    return LOAD_ACQUIRE(thread->run.renamed) ? thread->run.later_name : thread->run.first_name;
}

/* The thread's own loop: NULL if it has none, or if that has proved to be its fibers'. */
static inline struct loop *thread_loop(const struct thread *thread)
{
    struct loop *loop = LOAD_ACQUIRE(thread->run.loop);
    return loop && !place_counts_fibers(LOAD(loop->fibers_at)) ? loop : NULL;
}

/* `thread` may be NULL. */
static inline struct pool_cache *thread_spares(struct thread *thread)
{
    return thread ? &thread->spares : NULL;
}

/* Of its last event. */
static inline uint64_t thread_profile_time(const struct thread *thread)
{
    return thread->last - thread->run.offset;
}

/* When the scope at this depth began, or was last resumed. */
static inline uint64_t thread_running_since(const struct thread *thread, unsigned depth)
{
    uint64_t start = LOAD(thread_open(thread, depth)->start), since = LOAD(thread->fiber.since);
    bool in_fiber = LOAD(thread->fiber.floor) && depth > LOAD(thread->fiber.base);
    return in_fiber ? start + saturating_sub(since, start) : start;
}

/* Whether an event goes into the call log. For an end, add the call's duration to its time. */
static inline bool thread_log_is_due(const struct thread *thread, uint64_t time)
{
    return (int64_t)(time - thread->log_due) >= 0;
}

/* Gives the time since the last event to the innermost open scope. `now` must not be earlier. */
static inline void thread_charge(struct thread *thread, unsigned depth, uint64_t now)
{
    uint64_t from = thread->last;
    OWNER_ADD(thread_context(thread, depth)->self, now - from);
    STORE(thread->last, now);
    if (thread_log_is_due(thread, now))
        call_log_add(thread, depth, from, CALL_OPEN);
}

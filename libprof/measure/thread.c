/* What the library keeps for each thread: its making, its stack and its reuse. */
#include "libprof/measure/thread.h"

#include "libprof/base/clock.h"
#include "libprof/measure/resync.h"

#include <stddef.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    STACK_STEP = 256,
    KEPT_READY = 64,   /* free ones beyond this many give their memory back */
    BARE_BYTES = 4096, /* what such a one still takes */
};

/* No key leads to it, and it leads to none. As a block it sends PROF_END to the library. */
struct context placeholder_context = {.hot = {.gate = UINT64_MAX, .flags = PROF_BLOCK_}};

/* What the fast path sees on a thread without its own: it turns back at the first test, and so
 * never writes here. */
static struct prof_open no_stack = {&placeholder_context.hot, 0};
static struct prof_thread no_thread = {.top = &no_stack};

THREAD_LOCAL struct prof_thread *prof_this_thread = &no_thread;
THREAD_LOCAL struct thread *thread_self;

static THREAD_LOCAL bool retired_before;
static struct thread *threads;
static int free_count;

struct thread *thread_first(void)
{
    return LOAD_ACQUIRE(threads);
}

static struct thread *reuse(void)
{
    for (struct thread *thread = thread_first(); thread && LOAD(free_count) > 0;
         thread = thread->next) {
        enum thread_state expected = THREAD_FREE;
        if (LOAD(thread->state) == THREAD_FREE &&
            COMPARE_SWAP(thread->state, &expected, THREAD_STARTING)) {
            ATOMIC_ADD(free_count, -1);
            return thread;
        }
    }
    return NULL;
}

static size_t paid_bytes(const struct thread *thread)
{
    return (size_t)((const char *)thread->paid_end - (const char *)thread);
}

static bool pay_for_use(struct thread *thread)
{
    if (thread->paid_end)
        return true;
    thread->paid_end = thread->stack + STACK_STEP;
    if (!budget_take(BUDGET_COUNTERS, paid_bytes(thread)))
        thread->paid_end = NULL;
    return thread->paid_end != NULL;
}

static struct thread *make(void)
{
    if (!budget_take(BUDGET_COUNTERS, BARE_BYTES))
        return NULL;
    struct thread *thread = memory_map(sizeof *thread);
    if (!thread) {
        budget_return(BUDGET_COUNTERS, BARE_BYTES);
        return NULL;
    }
    thread->state = THREAD_STARTING;
    thread->next = LOAD(threads);
    while (!COMPARE_SWAP(threads, &thread->next, thread))
        continue;
    return thread;
}

/* From now, as the calling thread. The fast path stays shut until resync_if_stale opens it. */
static void begin_run(struct thread *thread)
{
    struct thread_run *run = &thread->run;
    run->tid = (uint32_t)syscall(SYS_gettid);
    prctl(PR_GET_NAME, run->name);
    run->outlives_destructors = retired_before;
    run->inherited = false;
    STORE(run->saw_first_mark, false);
    STORE(run->loop, NULL);
    STORE(run->orphans, 0);
    STORE(run->blocks_unwound, 0);
    run->group = NULL;
    resync_invalidate(thread);

    struct clock_reading now = clock_read();
    STORE(run->offset, now.offset);
    STORE(thread->hot.last, now.ticks);
    thread->hot.max_gap = 250 * clock_facts.ticks_per_ms;
    for (struct prof_open *open = thread->stack; open <= thread->hot.top; open++)
        open->start = now.ticks;
    STORE_RELEASE(thread->state, THREAD_LIVE);
}

struct thread *thread_register(void)
{
    struct thread *thread = reuse();
    thread = thread ? thread : make();
    if (!thread)
        return NULL;
    if (!pay_for_use(thread) || !context_tree_start(&thread->tree)) {
        thread_recycle(thread);
        return NULL;
    }
    for (size_t slot = 0; slot < PROF_CACHE_SLOTS_; slot++)
        thread->hot.cache[slot] = &placeholder_context.hot;
    thread->stack[0].context = &thread->tree.root->hot;
    STORE(thread->hot.top, thread->stack);
    begin_run(thread);
    thread_self = thread;
    prof_this_thread = &thread->hot;
    return thread;
}

void thread_retire(void)
{
    struct thread *thread = thread_self;
    prof_this_thread = &no_thread;
    thread_self = NULL;
    retired_before = true;
    STORE_RELEASE(thread->state, THREAD_ENDED);
}

void thread_recycle(struct thread *thread)
{
    if (LOAD(free_count) < KEPT_READY) {
        arena_reset(&thread->tree.arena, BUDGET_COUNTERS);
    } else if (thread->paid_end) {
        arena_free(&thread->tree.arena, BUDGET_COUNTERS);
        memory_discard(&thread->hot, &thread->hot + 1);
        memory_discard(thread->stack, thread + 1);
        budget_return(BUDGET_COUNTERS, paid_bytes(thread));
        thread->paid_end = NULL;
    }
    thread->tree = (struct context_tree){.arena = thread->tree.arena};
    STORE_RELEASE(thread->state, THREAD_FREE);
    ATOMIC_ADD(free_count, 1);
}

void thread_after_fork(void)
{
    threads = thread_self;
    free_count = 0;
    if (!threads)
        return;
    threads->next = NULL;
    threads->state = THREAD_STARTING;
    threads->run.inherited = true;
    resync_invalidate(threads);
}

void thread_start_afresh(struct thread *thread)
{
    CONTEXT_FOR_EACH (context, &thread->tree)
        context_zero(context);
    begin_run(thread);
}

bool thread_has_room(struct thread *thread, const struct prof_open *top)
{
    if (top + 1 < thread->paid_end)
        return true;
    struct prof_open *end = thread->stack + THREAD_MAX_OPEN + 1;
    if (thread->paid_end == end || !budget_take(BUDGET_COUNTERS, STACK_STEP * sizeof *top))
        return false;
    thread->paid_end = end - thread->paid_end > STACK_STEP ? thread->paid_end + STACK_STEP : end;
    resync_invalidate(thread); /* to move the fast path's limit */
    return true;
}

struct prof_open *thread_pop(struct thread *thread, struct prof_open *top)
{
    if (thread_orphaned(thread, top))
        __atomic_and_fetch(&thread->run.orphans, ~(1ULL << (top - thread->stack)),
                           __ATOMIC_SEQ_CST);
    if (!open_is_placeholder(top) && !thread->run.inherited)
        context_count_call(&thread->tree, open_context(top),
                           saturating_sub(thread->hot.last, top->start));
    return top - 1;
}

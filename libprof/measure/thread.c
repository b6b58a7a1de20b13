/* What the library keeps for each thread: its making, its stack and its reuse. */
#include "libprof/measure/thread.h"

#include "libprof/base/clock.h"
#include "libprof/base/guard.h"

#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    FIRST_STACK_SIZE = 64,
    KEPT_READY = 64, /* free ones beyond this many give their memory back */
};

THREAD_LOCAL struct thread *thread_self;

static THREAD_LOCAL bool retired_before;
static struct thread *threads; /* only ever grows at the front, by COMPARE_SWAP */
static int free_count;
static struct arena arena;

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

static struct thread *make(void)
{
    struct thread *thread = arena_take(&arena, BUDGET_COUNTERS, sizeof *thread);
    if (!thread)
        return NULL;
    thread->state = THREAD_STARTING;
    thread->next = thread_first();
    do
        thread->number = thread->next ? thread->next->number + 1 : 0;
    while (!COMPARE_SWAP(threads, &thread->next, thread));
    return thread;
}

/* From now, as the calling thread. */
static void begin_run(struct thread *thread, unsigned depth)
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
    thread_shut_fast_path(thread);

    struct clock_reading now = clock_read();
    STORE(run->offset, now.offset);
    STORE(thread->last, now.ticks);
    STORE(thread->own_cost, 0);
    thread->max_gap = clock_facts.max_gap;
    thread->scale = clock_facts.scale;
    thread->stack[0].context = thread->tree.root;
    for (unsigned i = 0; i <= depth; i++)
        thread->stack[i].start = now.ticks;
    STORE_RELEASE(thread->state, THREAD_LIVE);
}

void thread_register(void)
{
    struct thread *thread = reuse();
    thread = thread ? thread : make();
    if (!thread)
        return;
    thread->stack_size = FIRST_STACK_SIZE;
    thread->stack =
        arena_take(&thread->tree.arena, BUDGET_COUNTERS, FIRST_STACK_SIZE * sizeof *thread->stack);
    if (!thread->stack || !context_tree_start(&thread->tree)) {
        thread_recycle(thread);
        return;
    }
    thread_release(thread, 0);
    begin_run(thread, 0);
    thread_self = thread;
}

void thread_retire(void)
{
    struct thread *thread = thread_self;
    thread_self = NULL;
    retired_before = true;
    STORE_RELEASE(thread->state, THREAD_ENDED);
}

void thread_recycle(struct thread *thread)
{
    struct context_tree *tree = &thread->tree;
    void (*give_back)(struct arena *, enum budget) =
        LOAD(free_count) < KEPT_READY ? arena_reset : arena_free;
    give_back(&tree->context_arena, BUDGET_COUNTERS);
    give_back(&tree->arena, BUDGET_COUNTERS);
    *tree = (struct context_tree){.context_arena = tree->context_arena, .arena = tree->arena};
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
    thread_shut_fast_path(threads);
}

/* The parent's contexts are left alone: each page that the child wrote to would be copied. */
void thread_start_afresh(struct thread *thread)
{
    struct context_tree tree = {0};
    if (!context_tree_start(&tree))
        return;
    thread->tree = tree;
    struct context *caller = tree.root;
    unsigned depth = thread_depth(thread);
    uint64_t now = clock_profile_time();
    for (struct open_scope *open = thread->stack + 1; open <= thread->stack + depth; open++) {
        if (open_is_placeholder(open))
            continue;
        struct context *callee = context_enter(&thread->tree, caller, open->context->site,
                                               context_flags(open->context), now);
        open->context = callee ? callee : &placeholder_context;
        caller = callee ? callee : caller;
    }
    begin_run(thread, depth);
}

bool thread_make_room(struct thread *thread, unsigned depth)
{
    if (depth + 1 < thread->stack_size)
        return true;
    if (depth == THREAD_MAX_OPEN)
        return false;
    GUARDED;
    uint32_t size = 2 * thread->stack_size;
    size = size < THREAD_MAX_OPEN ? size : THREAD_MAX_OPEN + 1;
    struct open_scope *larger =
        arena_take(&thread->tree.arena, BUDGET_COUNTERS, size * sizeof *larger);
    if (!larger)
        return false;
    memcpy(larger, thread->stack, thread->stack_size * sizeof *larger);
    STORE_RELEASE(thread->stack, larger);
    thread->stack_size = size;
    thread_shut_fast_path(thread); /* to move its limit */
    return true;
}

unsigned thread_pop(struct thread *thread, unsigned depth)
{
    const struct open_scope *open = &thread->stack[depth];
    if (thread_orphaned(thread, depth))
        __atomic_and_fetch(&thread->run.orphans, ~(1ULL << depth), __ATOMIC_SEQ_CST);
    if (!open_is_placeholder(open) && !thread->run.inherited)
        context_count_call(&thread->tree, open->context, saturating_sub(thread->last, open->start));
    return depth - 1;
}

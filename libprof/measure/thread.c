/* What the library keeps for each thread: its making, its stack and its reuse. */
#include "libprof/measure/thread.h"

#include "libprof/base/clock.h"
#include "libprof/base/guard.h"
#include "libprof/base/loss.h"
#include "libprof/base/settings.h"
#include "libprof/base/signal_stack.h"
#include "libprof/base/veto.h"
#include "libprof/measure/fiber.h"
#include "libprof/measure/request.h"
#include "libprof/measure/shared_thread.h"

#include <errno.h>
#include <pthread.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <unistd.h>

#define LARGEST_STACK (1UL << 30)

enum {
    FIRST_STACK_SIZE = 64,
    READY_PERCENT = 50, /* of the budget: past that, only a few free ones keep their memory */
    FEW_READY = 16,
};

THREAD_LOCAL struct thread *thread_self;
bool threads_outlive_destructors;

static THREAD_LOCAL bool retired_before;
static struct thread *threads; /* only ever grows at the front, by COMPARE_SWAP */
static struct arena arena;

/* Threads that map memory wait for each other, so a burst of new ones must find theirs ready. */
static struct unused {
    struct free_list ended, ready, bare; /* the last two are free, with memory and without */
    int ready_count, fewest_ready;
} unused;

struct thread *thread_first(void)
{
    return LOAD_ACQUIRE(threads);
}

static struct thread *take_ready(void)
{
    struct thread *thread = thread_take_from(&unused.ready);
    int left = thread ? ATOMIC_ADD(unused.ready_count, -1) : 0;
    if (left < LOAD(unused.fewest_ready))
        STORE(unused.fewest_ready, left);
    return thread;
}

static struct thread *make(void)
{
    struct thread *thread = arena_take(&arena, BUDGET_COUNTERS, sizeof *thread);
    if (!thread)
        return NULL;
    thread->next = thread_first();
    do
        thread->token_number = thread->number = thread->next ? thread->next->number + 1 : 0;
    while (!COMPARE_SWAP(threads, &thread->next, thread));
    return thread;
}

/* The kernel puts its random bytes near the top of the first thread's stack, and the C library puts
 * any other thread's descriptor at the top of its stack. In a fork child, either may be the one. */
static uintptr_t find_stack_top(uint32_t tid)
{
    uintptr_t first = getauxval(AT_RANDOM), other = (uintptr_t)pthread_self();
    uintptr_t here = (uintptr_t)__builtin_frame_address(0);
    if (fiber_current())
        return tid == (uint32_t)getpid() ? first : other;
    return other - here < first - here ? other : first;
}

static void take_signal_stack(struct thread_run *run)
{
    signal_stack_install(run->tid);
    STORE_RELEASE(run->has_signal_stack, true);
}

/* With no system call: by the kernel's ABI, a thread's CPU clock is named after its id. */
static uint32_t own_tid(void)
{
    clockid_t clock = 0;
    pthread_getcpuclockid(pthread_self(), &clock);
    return ~(uint32_t)clock >> 3;
}

void thread_identify(struct thread *thread)
{
    struct thread_run *run = &thread->run;
    STORE(run->tid, own_tid());
    STORE(run->born, thread_profile_time(thread));
    run->name_due = run->born;
    run->serves_since = 0;
    STORE(run->blocks_unwound, 0);
    thread->log_due = thread->last + call_period(0);
    run->stack_top = run->inherited ? run->stack_top : find_stack_top(run->tid);
}

bool thread_wants_signal_stack(void)
{
    return (settings.sample && !veto_reason()) || LOAD(signal_stacks_wanted);
}

/* From now, as the calling thread. */
static void begin_run(struct thread *thread, unsigned depth)
{
    struct thread_run *run = &thread->run;
    struct clock_reading now = clock_read();
    STORE(run->offset, now.offset);
    STORE(thread->last, now.ticks);
    thread_identify(thread);
    run->first_born = run->born;
    run->sharing = (struct sharing){0};
    run->has_reported = false;
    prctl(PR_GET_NAME, run->first_name);
    STORE(run->renamed, false);
    STORE(run->has_signal_stack, false);
    STORE(run->runs_fibers, false);
    STORE(run->sampled_from, 0);
    if (thread_wants_signal_stack())
        take_signal_stack(run);
    run->outlives_destructors = retired_before;
    if (retired_before)
        STORE(threads_outlive_destructors, true);
    run->inherited = false;
    STORE(run->saw_first_mark, false);
    STORE(run->loop, NULL);
    STORE(run->turns, NULL);
    STORE(run->turn_after_mark, 0);
    STORE(run->requests, NULL);
    STORE(run->notes, NULL);
    run->request = NULL;
    STORE(run->marking_fiber, NULL);
    run->job.rested = 0;
    STORE(run->orphans, 0);
    thread_shut_fast_path(thread);

    if (thread->calls)
        memset(thread->calls, 0, offsetof(struct call_log, records));
    fiber_attach(thread);
    STORE(thread->own_cost, 0);
    thread->max_gap = clock_facts.max_gap;
    thread->scale = clock_facts.scale;
    for (unsigned i = 0; i <= depth; i++)
        thread->stack[i].start = now.ticks;
    STORE_RELEASE(thread->state, THREAD_LIVE);
}

struct thread *thread_new(void)
{
    struct thread *thread = take_ready();
    thread = thread ? thread : thread_take_from(&unused.bare);
    thread = thread ? thread : make();
    if (!thread)
        return NULL;
    STORE(thread->state, THREAD_STARTING);
    thread->stack_size = FIRST_STACK_SIZE;
    thread->stack =
        arena_take(&thread->tree.arena, BUDGET_COUNTERS, FIRST_STACK_SIZE * sizeof *thread->stack);
    if (!thread->stack || !context_tree_start(&thread->tree)) {
        thread_recycle(thread);
        return NULL;
    }
    thread->stack[0].context = thread->tree.root;
    thread_release(thread, 0);
    begin_run(thread, 0);
    return thread;
}

/* A parent often names a thread just after starting it. One that goes on to change its name with
 * its task keeps the first of those. */
static void look_at_name(struct thread_run *run)
{
    if (run->renamed || run->sharing.lives)
        return;
    prctl(PR_GET_NAME, run->later_name);
    STORE_RELEASE(run->renamed, *run->later_name && strcmp(run->later_name, run->first_name) != 0);
}

void thread_check_stack(const struct thread *thread)
{
    stack_t of_signals;
    int error = errno;
    if (!thread->fiber.floor &&
        thread->run.stack_top - (uintptr_t)__builtin_frame_address(0) > LARGEST_STACK &&
        sigaltstack(NULL, &of_signals) == 0 && !(of_signals.ss_flags & SS_ONSTACK))
        loss_note(LOSS_SWITCHES);
    errno = error;
}

void thread_look_around(struct thread *thread, bool scope_ends)
{
    struct thread_run *run = &thread->run;
    uint64_t now = thread_profile_time(thread);
    int error = errno; /* a sandbox may refuse any of these calls */
    /* The sampler reserves none for a thread that has a sandbox of its own. */
    if (LOAD(signal_stacks_wanted) && !run->has_signal_stack && signal_stack_is_reserved(run->tid))
        take_signal_stack(run);
    if (run->sharing.is_shared)
        shared_thread_look_around(thread);
    if (now >= run->name_due && !run->inherited) {
        run->name_due = now + (now - run->born) / 2 + clock_facts.ticks_per_ms;
        look_at_name(run);
    }
    if (scope_ends)
        thread_check_stack(thread);
    errno = error;
}

bool thread_detach(struct thread *thread)
{
    retired_before = true;
    return COMPARE_SWAP(thread_self, &thread, NULL);
}

bool thread_has_retired(void)
{
    return retired_before;
}

void thread_retire(void)
{
    struct thread *thread = thread_self;
    look_at_name(&thread->run);
    thread_detach(thread);
    thread_hand_over(thread);
}

void thread_hand_over(struct thread *thread)
{
    if (thread->run.sharing.left)
        thread_hand_over(thread->run.sharing.left);
    STORE_RELEASE(thread->state, THREAD_ENDED);
    free_list_give(&unused.ended, &thread->link);
}

struct thread *thread_take_ended(void)
{
    return thread_take_from(&unused.ended);
}

static void make_free(struct thread *thread, bool keeps_memory)
{
    struct context_tree *tree = &thread->tree;
    void (*give_back)(struct arena *, enum budget) = keeps_memory ? arena_reset : arena_free;
    give_back(&tree->context_arena, BUDGET_COUNTERS);
    give_back(&tree->arena, BUDGET_COUNTERS);
    *tree = (struct context_tree){.context_arena = tree->context_arena, .arena = tree->arena};
    STORE_RELEASE(thread->state, THREAD_FREE);
    ATOMIC_ADD(unused.ready_count, keeps_memory);
    free_list_give(keeps_memory ? &unused.ready : &unused.bare, &thread->link);
}

void thread_recycle(struct thread *thread)
{
    make_free(thread, LOAD(unused.ready_count) < FEW_READY ||
                          budget_percent_taken(BUDGET_COUNTERS) < READY_PERCENT);
}

void thread_free_unused(void)
{
    struct thread *thread;
    for (int count = LOAD(unused.fewest_ready); count > 0 && (thread = take_ready()); count--)
        make_free(thread, false);
    STORE(unused.fewest_ready, LOAD(unused.ready_count));
}

void thread_after_fork(void)
{
    threads = thread_self;
    unused = (struct unused){0};
    shared_threads_after_fork();
    if (!threads)
        return;
    threads->next = NULL;
    threads->state = THREAD_STARTING;
    threads->run.inherited = true;
    threads->run.sharing = (struct sharing){0};
    threads->number = MAX(threads->number, threads->token_number); /* new ones count on from it */
    threads->run.request = NULL; /* it is the parent's to answer */
    thread_shut_fast_path(threads);
}

/* A fork child's request is the parent's to answer, and only a scope here. */
void thread_enter_again(struct thread *thread, struct context *caller, unsigned base,
                        unsigned depth)
{
    struct context_tree *tree = &thread->tree;
    uint64_t now = clock_profile_time();
    context_join_units(tree, caller);
    STORE_RELEASE(thread->stack[base].context, caller);
    for (struct open_scope *open = thread->stack + base + 1; open <= thread->stack + depth;
         open++) {
        if (open_is_placeholder(open))
            continue;
        unsigned flags =
            context_flags(open->context) & ~(thread->run.inherited ? PROF_REQUEST_FLAG_ : 0);
        struct context *callee = context_enter(tree, caller, open->context->site, flags, now);
        caller = callee ? callee : caller;
        STORE_RELEASE(open->context, callee ? callee : &placeholder_context);
    }
}

/* The parent's contexts are left alone: each page that the child wrote to would be copied. */
void thread_start_afresh(struct thread *thread)
{
    struct context_tree tree = {0};
    if (!context_tree_start(&tree))
        return;
    thread->tree = tree;
    thread_enter_again(thread, tree.root, 0, thread_depth(thread));
    begin_run(thread, thread_depth(thread));
}

bool thread_grow_stack(struct thread *thread, unsigned depth)
{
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

void thread_start_unit(struct thread *thread, enum unit_kind unit, unsigned first, unsigned depth)
{
    struct context_tree *tree = &thread->tree;
    tree->units[unit].idle_count = 0;
    FENCE_SIGNAL();
    tree->units[unit].count = 0;
    STORE_RELEASE(tree->units[unit].since, ++tree->stamp);
    for (unsigned i = first; i <= depth; i++)
        if (!open_is_placeholder(&thread->stack[i]))
            context_join_units(tree, thread->stack[i].context);
}

unsigned thread_pop(struct thread *thread, unsigned depth)
{
    const struct open_scope *open = &thread->stack[depth];
    if (thread_orphaned(thread, depth))
        __atomic_and_fetch(&thread->run.orphans, ~(1ULL << depth), __ATOMIC_SEQ_CST);
    if (open_is_placeholder(open) || thread->run.inherited)
        return depth - 1;
    uint64_t duration = saturating_sub(thread->last, open->start);
    context_count_call(&thread->tree, open->context, duration);
    if (thread_log_is_due(thread, thread->last + duration))
        call_log_add(thread, depth, thread->last, CALL_ENDED);
    if (thread->run.request && thread->run.request->depth == depth)
        request_end(thread);
    return depth - 1;
}

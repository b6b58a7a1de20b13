/* Stacks for the sampler's signal. */
#include "libprof/base/signal_stack.h"

#include "libprof/base/atomic.h"
#include "libprof/base/memory.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    /* The program's own handlers run on it too, if they ask for such a stack. */
    STACK_BYTES = 256 << 10,
    GUARD_BYTES = 64 << 10, /* a page, of any size */
    LEAST_BYTES = 8 << 10,  /* of the program's own */
    KEPT = -1,              /* in place of a thread's id: for good */
};

bool signal_stacks_wanted;

static struct {
    pid_t tid; /* 0 if it is free; taken by COMPARE_SWAP, which gives the right to `pages` */
    char *pages;
} stacks[SIGNAL_STACKS];

static bool take_free(stack_t *stack)
{
    pid_t tid = (pid_t)syscall(SYS_gettid);
    for (size_t i = 0; i < SIGNAL_STACKS; i++) {
        if (LOAD(stacks[i].tid) != tid &&
            (LOAD(stacks[i].tid) || !COMPARE_SWAP(stacks[i].tid, &(pid_t){0}, tid)))
            continue;
        if (!stacks[i].pages && (stacks[i].pages = memory_map(GUARD_BYTES + STACK_BYTES)))
            mprotect(stacks[i].pages, GUARD_BYTES, PROT_NONE);
        if (stacks[i].pages)
            *stack = (stack_t){.ss_sp = stacks[i].pages + GUARD_BYTES, .ss_size = STACK_BYTES};
        return stacks[i].pages;
    }
    return false;
}

/* Short-lived threads can use them all up between two of the sampler's sweeps. */
bool signal_stack_take(stack_t *stack)
{
    if (take_free(stack))
        return true;
    signal_stacks_sweep();
    return take_free(stack);
}

bool signal_stack_install(void)
{
    stack_t stack;
    return sigaltstack(NULL, &stack) == 0 &&
           (stack.ss_flags & SS_DISABLE
                ? signal_stack_take(&stack) && sigaltstack(&stack, NULL) == 0
                : stack.ss_size >= LEAST_BYTES);
}

void signal_stacks_sweep(void)
{
    for (size_t i = 0; i < SIGNAL_STACKS; i++) {
        pid_t tid = LOAD(stacks[i].tid);
        if (tid > 0 && syscall(SYS_tgkill, getpid(), tid, 0) != 0 && errno == ESRCH)
            COMPARE_SWAP(stacks[i].tid, &tid, 0);
    }
}

/* The child's thread has a new id, and may have inherited one. */
void signal_stacks_after_fork(void)
{
    stack_t own = {0};
    signal_stacks_wanted = false;
    if (stacks->pages)
        sigaltstack(NULL, &own);
    for (size_t i = 0; i < SIGNAL_STACKS && stacks[i].pages; i++)
        stacks[i].tid = stacks[i].pages + GUARD_BYTES == own.ss_sp ? KEPT : 0;
}

/* Stacks for the sampler's signal. */
#include "libprof/base/signal_stack.h"

#include "libprof/base/atomic.h"
#include "libprof/base/memory.h"
#include "libprof/base/stack_limits.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    /* The program's own handlers run on it too, if they ask for such a stack. */
    STACK_BYTES = 256 << 10,
    GUARD_BYTES = 64 << 10, /* a page, of any size */
    KEPT = -1,              /* in place of a thread's id: for good */
};

bool signal_stacks_wanted;

static bool one_is_too_small;

/* A thread and the sampler may both be making the thread's, so each word is set by a swap. */
static struct slot {
    pid_t tid; /* 0 if it is free */
    char *pages;
} slots[SIGNAL_STACKS];

static struct slot *find_slot(pid_t tid)
{
    for (struct slot *slot = slots; slot < slots + SIGNAL_STACKS; slot++)
        if (LOAD(slot->tid) == tid)
            return slot;
    return NULL;
}

static struct slot *take_slot(pid_t tid)
{
    struct slot *slot = find_slot(0);
    while (slot && !COMPARE_SWAP(slot->tid, &(pid_t){0}, tid))
        slot = find_slot(0);
    return slot;
}

/* By mmap alone, which is one call fewer for a sandbox to forbid. */
static void map_pages(struct slot *slot)
{
    char *pages = memory_map(GUARD_BYTES + STACK_BYTES);
    if (!pages)
        return;
    void *guard =
        mmap(pages, GUARD_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
    if (guard == MAP_FAILED || !COMPARE_SWAP(slot->pages, &(char *){NULL}, pages))
        munmap(pages, GUARD_BYTES + STACK_BYTES);
}

stack_t signal_stack_reserve(uint32_t tid)
{
    struct slot *slot = find_slot((pid_t)tid);
    slot = slot ? slot : take_slot((pid_t)tid);
    if (!slot) {
        signal_stacks_sweep(); /* short-lived threads can use them all up between two sweeps */
        slot = take_slot((pid_t)tid);
    }
    if (slot && !LOAD(slot->pages))
        map_pages(slot);
    char *pages = slot ? LOAD(slot->pages) : NULL;
    return pages ? (stack_t){.ss_sp = pages + GUARD_BYTES, .ss_size = STACK_BYTES} : (stack_t){0};
}

bool signal_stack_is_reserved(uint32_t tid)
{
    const struct slot *slot = find_slot((pid_t)tid);
    return slot && LOAD(slot->pages);
}

/* Not by the C library's name, which `profview run` wraps. */
void signal_stack_install(uint32_t tid)
{
    stack_t own = {0};
    if (syscall(SYS_sigaltstack, NULL, &own) != 0 || !(own.ss_flags & SS_DISABLE)) {
        signal_stack_note(own.ss_size);
        return;
    }
    stack_t ours = signal_stack_reserve(tid);
    if (ours.ss_size)
        syscall(SYS_sigaltstack, &ours, NULL);
}

void signal_stack_note(size_t bytes)
{
    if (bytes && bytes < LEAST_SIGNAL_STACK_BYTES)
        (void)EXCHANGE(one_is_too_small, true);
}

bool signal_stacks_have_room(void)
{
    return !LOAD_ACQUIRE(one_is_too_small);
}

void signal_stacks_sweep(void)
{
    for (struct slot *slot = slots; slot < slots + SIGNAL_STACKS; slot++) {
        pid_t tid = LOAD(slot->tid);
        if (tid > 0 && syscall(SYS_tgkill, getpid(), tid, 0) != 0 && errno == ESRCH)
            COMPARE_SWAP(slot->tid, &tid, 0);
    }
}

/* The child's thread has a new id, and may have inherited one. A slot may have been taken, and have
 * no pages yet. Free ones are not written to, since the child would have to copy their page. */
void signal_stacks_after_fork(void)
{
    stack_t own = {0};
    bool asked = false;
    signal_stacks_wanted = false;
    for (struct slot *slot = slots; slot < slots + SIGNAL_STACKS; slot++) {
        if (!slot->tid)
            continue;
        if (!asked)
            syscall(SYS_sigaltstack, NULL, &own);
        asked = true;
        slot->tid = slot->pages && slot->pages + GUARD_BYTES == own.ss_sp ? KEPT : 0;
    }
}

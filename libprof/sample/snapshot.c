/* Copies a thread's registers and stack. */
#include "libprof/sample/snapshot.h"

#include "libprof/base/stack_limits.h"
#include "libprof/sample/sandbox.h"

#include <sys/auxv.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

enum {
    PAGE = 4096,
    PAGES_AT_ONCE = 16,
    LARGEST_STACK = 64 << 20,
    FIBER_STACK_BYTES = 32 << 10, /* that are copied, since its top is not known */
};

/* A page at a time, as it may refuse the whole of a range that is only partly there. */
size_t memory_read(void *to, uint64_t address, size_t bytes)
{
    if (sandbox_has_appeared())
        return 0;
    size_t done = 0;
    for (long tid = syscall(SYS_gettid); done < bytes;) {
        struct iovec from[PAGES_AT_ONCE], into = {(char *)to + done, 0};
        size_t count = 0;
        for (uint64_t at = address + done; count < PAGES_AT_ONCE && done + into.iov_len < bytes;
             count++) {
            size_t length = MIN(PAGE - at % PAGE, bytes - done - into.iov_len);
            from[count] = (struct iovec){(void *)at, length};
            into.iov_len += length;
            at += length;
        }
        long more = syscall(SYS_process_vm_readv, tid, &into, 1UL, from, count, 0UL);
        done += more > 0 ? (size_t)more : 0;
        if (more != (long)into.iov_len)
            break;
    }
    return done;
}

/* The kernel puts its random bytes near the top of the first thread's stack. The C library puts any
 * other's descriptor at the top of its stack, and tells the kernel of a list in that. Or 0. */
static uint64_t find_stack_top(uint32_t tid)
{
    uint64_t list = 0;
    if (tid == (uint32_t)getpid())
        return getauxval(AT_RANDOM);
    syscall(SYS_get_robust_list, tid, &list, &(size_t){0});
    return list;
}

bool own_stack_measure(struct own_stack *stack, uint32_t tid)
{
    if (!stack->top)
        stack->low = stack->top = find_stack_top(tid);
    uint64_t before = stack->low;
    uint64_t reach = tid == (uint32_t)getpid() ? FIRST_THREAD_REACH : THREAD_REACH;
    while (stack->low && stack->top - stack->low < reach &&
           memory_read(&(char){0}, stack->low - 1, 1))
        stack->low = (stack->low - 1) / PAGE * PAGE;
    return stack->low != before;
}

/* Not by memcpy, in which a sanitizer would object to what lies between a function's variables. */
__attribute__((no_sanitize("address"))) static void copy_own_stack(struct snapshot *snapshot,
                                                                   struct own_stack own)
{
    typedef uint64_t __attribute__((vector_size(16), aligned(8), may_alias)) words;
    snapshot->start = MAX(snapshot->registers[REGISTER_SP] - RED_ZONE, own.low) & -sizeof(words);
    snapshot->bytes = MIN(own.top - snapshot->start, SNAPSHOT_BYTES) & -sizeof(words);
    const volatile words *from = (const words *)snapshot->start;
    words *to = (words *)snapshot->stack;
    for (size_t i = 0, count = snapshot->bytes / sizeof(words); i < count; i++)
        to[i] = from[i];
}

static void read_stack(struct snapshot *snapshot, uint64_t top)
{
    snapshot->start = snapshot->registers[REGISTER_SP] - RED_ZONE;
    size_t bytes =
        top - snapshot->start < LARGEST_STACK ? top - snapshot->start : FIBER_STACK_BYTES;
    snapshot->bytes = memory_read(snapshot->stack, snapshot->start, MIN(bytes, SNAPSHOT_BYTES));
}

void snapshot_of_signal(struct snapshot *snapshot, const ucontext_t *context, struct own_stack own)
{
    const mcontext_t *machine = &context->uc_mcontext;
#ifdef __x86_64__
    static const int indexes[REGISTERS] = {REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI,
                                           REG_RBP, REG_RSP, REG_R8,  REG_R9,  REG_R10, REG_R11,
                                           REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP};
    for (size_t i = 0; i < REGISTERS; i++)
        snapshot->registers[i] = (uint64_t)machine->gregs[indexes[i]];
    snapshot->pc = (uint64_t)machine->gregs[REG_RIP];
#else
    for (size_t i = 0; i < REGISTER_SP; i++)
        snapshot->registers[i] = machine->regs[i];
    snapshot->registers[REGISTER_SP] = machine->sp;
    snapshot->pc = machine->pc;
#endif
    snapshot->has_all_registers = true;
    snapshot->bytes = 0;
    /* Elsewhere only the kernel can read safely. It is not asked under a filter that is untried. */
    if (snapshot->registers[REGISTER_SP] - own.low < own.top - own.low)
        copy_own_stack(snapshot, own);
    else if (!sandbox_may_have_grown())
        read_stack(snapshot, own.top);
}

void snapshot_of_blocked(struct snapshot *snapshot, uint64_t pc, uint64_t sp, uint32_t tid)
{
    snapshot->pc = pc;
    snapshot->registers[REGISTER_SP] = sp;
    snapshot->has_all_registers = false;
    read_stack(snapshot, find_stack_top(tid));
}

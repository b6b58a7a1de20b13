/* Copies a thread's registers and stack. */
#include "libprof/sample/snapshot.h"

#include <sys/param.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

enum {
    UNKNOWN_STACK_BYTES = 32 << 10 /* of a fiber, or of a thread that has no scopes */
};

/* A page at a time, as it may refuse the whole of a range that is only partly there. */
size_t memory_read(void *to, uint64_t address, size_t bytes)
{
    enum {
        PAGE = 4096,
        PAGES = 16
    };
    size_t done = 0;
    for (long tid = syscall(SYS_gettid); done < bytes;) {
        struct iovec from[PAGES], into = {(char *)to + done, 0};
        size_t count = 0;
        for (uint64_t at = address + done; count < PAGES && done + into.iov_len < bytes; count++) {
            size_t length = MIN(PAGE - at % PAGE, bytes - done - into.iov_len);
            from[count] = (struct iovec){(void *)at, length};
            into.iov_len += length;
            at += length;
        }
        long more = syscall(SYS_process_vm_readv, tid, &into, 1, from, count, 0);
        done += more > 0 ? (size_t)more : 0;
        if (more != (long)into.iov_len)
            break;
    }
    return done;
}

static void copy_stack(struct snapshot *snapshot, uint64_t top)
{
    enum {
        LARGEST_STACK = 64 << 20
    };
    snapshot->start = snapshot->registers[REGISTER_SP] - RED_ZONE;
    size_t bytes =
        top - snapshot->start < LARGEST_STACK ? top - snapshot->start : UNKNOWN_STACK_BYTES;
    snapshot->bytes = memory_read(snapshot->stack, snapshot->start, MIN(bytes, SNAPSHOT_BYTES));
}

uint64_t snapshot_stack_pointer(const ucontext_t *context)
{
#ifdef __x86_64__
    return (uint64_t)context->uc_mcontext.gregs[REG_RSP];
#else
    return context->uc_mcontext.sp;
#endif
}

void snapshot_of_signal(struct snapshot *snapshot, const ucontext_t *context, uint64_t top)
{
    const mcontext_t *machine = &context->uc_mcontext;
#ifdef __x86_64__
    static const int places[REGISTERS] = {REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI,
                                          REG_RBP, REG_RSP, REG_R8,  REG_R9,  REG_R10, REG_R11,
                                          REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP};
    for (size_t i = 0; i < REGISTERS; i++)
        snapshot->registers[i] = (uint64_t)machine->gregs[places[i]];
    snapshot->pc = (uint64_t)machine->gregs[REG_RIP];
#else
    for (size_t i = 0; i < REGISTER_SP; i++)
        snapshot->registers[i] = machine->regs[i];
    snapshot->registers[REGISTER_SP] = machine->sp;
    snapshot->pc = machine->pc;
#endif
    snapshot->has_all_registers = true;
    copy_stack(snapshot, top);
}

void snapshot_of_blocked(struct snapshot *snapshot, uint64_t pc, uint64_t sp, uint64_t top)
{
    snapshot->pc = pc;
    snapshot->registers[REGISTER_SP] = sp;
    snapshot->has_all_registers = false;
    copy_stack(snapshot, top);
}

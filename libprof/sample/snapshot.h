/* A thread's registers and a copy of its stack, to be unwound later and elsewhere. Then no unwind
 * data, however bad, can make us read what is not there. */
#pragma once

#include "libprof/collect/samples.h"

#include <ucontext.h>

enum {
    SNAPSHOT_BYTES = 128 << 10,
#ifdef __x86_64__
    REGISTERS = 17, /* as DWARF numbers them */
    REGISTER_FP = 6,
    REGISTER_SP = 7,
    RED_ZONE = 128,
    HAS_X86_CODE = 1,
#else
    REGISTERS = 32,
    REGISTER_FP = 29,
    REGISTER_SP = 31,
    RED_ZONE = 0,
    HAS_X86_CODE = 0,
#endif
};

struct snapshot {
    uint64_t pc, registers[REGISTERS];
    bool has_all_registers; /* or only the stack pointer */
    uint64_t start;         /* the address of the copy */
    size_t bytes;
    char stack[SNAPSHOT_BYTES];
};

/* The part of the stack that a thread was started on which is known to be readable. It stays so
 * for as long as the thread runs on it. A zeroed one is not known yet. */
struct own_stack {
    uint64_t low, top;
};

/* Returns whether more of it is known now. */
bool own_stack_measure(struct own_stack *stack, uint32_t tid);

/* Safe in a signal handler. On the thread's own stack it makes no system call. */
void snapshot_of_signal(struct snapshot *snapshot, const ucontext_t *context, struct own_stack own);

void snapshot_of_blocked(struct snapshot *snapshot, uint64_t pc, uint64_t sp, uint32_t tid);

/* Reads the program's memory, as far as it is there. Returns how much. */
size_t memory_read(void *to, uint64_t address, size_t bytes);

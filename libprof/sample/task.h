/* What the kernel says of one of the program's threads. For the sampler's thread. */
#pragma once

#include "libprof/measure/thread.h"

/* 5016 for Linux 5.16. */
long task_kernel_version(void);

struct task_call {
    enum {
        TASK_UNKNOWN, /* as after the process has changed its user */
        TASK_RUNNING,
        TASK_BLOCKED,
    } state;
    long number; /* of the system call; -1 outside one, as in a page fault */
    uint64_t arguments[6], sp, pc;
};

struct task_call task_read_call(uint32_t tid);

struct task_status {
    char name[THREAD_NAME_SIZE];
    uint64_t blocked_signals; /* bit 0 is signal 1 */
    uint64_t seccomp_filters; /* their number plus the mode, which is all that old kernels tell */
    uint64_t sleeps;
    uint64_t locked_kb; /* of the process */
    bool runnable, may_add_filters;
};

bool task_read_status(uint32_t tid, struct task_status *status);

struct task_schedule {
    uint64_t delay_ns; /* in waits for a core that have ended */
    uint64_t turns;    /* on one */
};

/* It is left as it was if the kernel does not say. */
void task_read_schedule(uint32_t tid, struct task_schedule *schedule);

/* Whether its mask of signals is, for the moment, that of the call rather than its own. */
bool task_call_changes_mask(const struct task_call *call);

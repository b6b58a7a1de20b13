/* Seccomp filters for the scenarios to put themselves under. */
#pragma once

#include "tests/host/scenario.h"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

/* One action for these two calls, which may be the same, and another for the rest. */
static inline void add_filter(unsigned one, unsigned other, unsigned action, unsigned otherwise,
                              unsigned flags)
{
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, one, 1, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, other, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, action),
        BPF_STMT(BPF_RET | BPF_K, otherwise),
    };
    struct sock_fprog filter = {sizeof rules / sizeof *rules, rules};
    if (syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags, &filter) == 0)
        return;
    skip_if(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 ||
                syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags, &filter) != 0,
            "there is no seccomp");
}

static inline void filter_call(unsigned call, unsigned action)
{
    add_filter(call, call, action, SECCOMP_RET_ALLOW, 0);
}

static inline void refuse(unsigned call)
{
    filter_call(call, SECCOMP_RET_ERRNO | EPERM);
}

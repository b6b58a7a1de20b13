/* A filter cannot be read, only tried. One that the process started with is a launcher's, such as
 * Docker's or systemd's, and those let a program have children: so a child tries our calls. One
 * that the program has added may kill even for that, so nothing is tried under it. */
#include "libprof/sample/sandbox.h"

#include "libprof/base/guard.h"
#include "libprof/base/memory.h"
#include "libprof/base/syscalls.h"
#include "libprof/base/veto.h"
#include "libprof/sample/task.h"

#include <errno.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

/* The C library's clone, by the name that sanitizers do not take for a fork. */
int __clone(int (*body)(void *), void *stack, int flags, void *argument, ...);

#define CALL(name, needed)        \
    {                             \
        SYS_##name, #name, needed \
    }

/* Those that the sampler, libdw and its loading add to the library's. Each does nothing if its
 * first argument is -1 and the others are 0. */
static const struct call {
    long number;
    const char *name;
    bool needed; /* or it may fail, as long as it does not kill */
} calls[] = {
    CALL(process_vm_readv, true), CALL(timer_create, true),     CALL(timer_settime, true),
    CALL(timer_delete, true),     CALL(rt_sigaction, true),     CALL(pread64, true),
    CALL(sigaltstack, false),     CALL(get_robust_list, false), CALL(fcntl, false),
    CALL(lseek, false),           CALL(mremap, false),          CALL(sysinfo, false),
    CALL(tgkill, false),          CALL(uname, false),           CALL(getdents64, true),
#ifdef SYS_readlink
    CALL(readlink, false),
#else
    CALL(readlinkat, false),
#endif
};

static uint64_t first_filters;
static bool filter_needs_flag; /* as in Docker: a thread must first set no_new_privs */

/* All zeros if it cannot be read. */
static struct task_status own_status(void)
{
    struct task_status status = {0};
    task_read_status(sys_gettid(), &status);
    return status;
}

/* Some locked memory may be only a secret's. After mlockall, a new page is locked too. */
static bool locks_new_memory(void)
{
    uint64_t before_kb = own_status().locked_kb;
    if (!before_kb)
        return false;
    void *page = memory_map(1);
    bool locked = !page || own_status().locked_kb > before_kb;
    if (page)
        munmap(page, 1);
    return locked;
}

void sandbox_check_memory(void)
{
    struct rlimit space;
    if (sandbox_has_appeared())
        return;
    if (getrlimit(RLIMIT_AS, &space) == 0 && space.rlim_cur != RLIM_INFINITY)
        veto_set(
            "it would take some 200 MB of the address space that RLIMIT_AS (ulimit -v) limits");
    else if (locks_new_memory())
        veto_set("the program has called mlockall, and it would lock some 200 MB more");
}

__attribute__((constructor(101))) static void note_filters(void)
{
    GUARDED;
    struct task_status status = own_status();
    first_filters = status.seccomp_filters;
    filter_needs_flag = !status.may_add_filters;
    sandbox_check_memory();
}

bool sandbox_has_grown(uint64_t filters)
{
    return filters > first_filters;
}

const char *sandbox_fault(void)
{
    return sandbox_has_grown(own_status().seccomp_filters)
               ? "the program has put itself under a seccomp filter, which might kill it for that"
               : NULL;
}

bool sandbox_has_appeared(void)
{
    /* EINVAL is a kernel without seccomp. */
    long mode = first_filters ? 0 : syscall(SYS_prctl, PR_GET_SECCOMP, 0UL, 0UL, 0UL, 0UL);
    return mode > 0 || (mode < 0 && errno != EINVAL);
}

bool sandbox_is_absent(void)
{
    return !first_filters && !sandbox_has_appeared();
}

bool sandbox_may_have_grown(void)
{
    return first_filters &&
           (!filter_needs_flag || syscall(SYS_prctl, PR_GET_NO_NEW_PRIVS, 0UL, 0UL, 0UL, 0UL) != 0);
}

/* In the child. A limit of one byte keeps even a core dump's handler from being started. */
__attribute__((no_sanitize("address", "thread"))) static int make_calls(void *end)
{
    if (syscall(SYS_prlimit64, 0, RLIMIT_CORE, &(struct rlimit){1, 1}, NULL) != 0)
        syscall(SYS_prlimit64, 0, RLIMIT_CORE, &(struct rlimit){0, 0}, NULL);
    for (const struct call *call = calls; call != end; call++)
        if (syscall(call->number, -1L, 0L, 0L, 0L, 0L, 0L) < 0 && call->needed &&
            (errno == EPERM || errno == EACCES || errno == ENOSYS))
            return 1;
    return 0;
}

/* How a child ends that makes so many of the calls; or -1. It sends no SIGCHLD, and the program's
 * `wait` does not see it. It shares our memory, which then need not be copied: but before Linux
 * 5.16 its death would be that of all who do. */
static int try_first(size_t count)
{
    static _Alignas(16) char stack[16 << 10];
    int flags = task_kernel_version() >= 5016 ? CLONE_VM | CLONE_VFORK : 0, status = -1;
    int child = __clone(make_calls, stack + sizeof stack, flags, (void *)(calls + count));
    if (child > 0)
        syscall(SYS_wait4, child, &status, __WCLONE, NULL);
    return status;
}

const char *sandbox_try_calls(void)
{
    static char fault[96];
    if (!first_filters || try_first(COUNT_OF(calls)) == 0)
        return NULL;
    size_t count = 0;
    int status = try_first(count);
    while (status == 0 && count < COUNT_OF(calls))
        status = try_first(++count);
    if (!count || status <= 0)
        return "the program is under a seccomp filter, and no child could try what that allows";
    snprintf(fault, sizeof fault, "the program's seccomp filter forbids %s", calls[count - 1].name);
    return fault;
}

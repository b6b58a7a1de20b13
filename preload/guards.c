/* Calls after which a sample could kill the program. The sampler would learn of them too late, so
 * it is ended first. */
#include "libprof/base/stack_limits.h"
#include "preload/base.h"
#include "preload/real.h"
#include "preload/start.h"

#include <prof.h>
#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

extern void *__libc_stack_end;

enum {
    DESCRIPTOR_BYTES = 4 << 10 /* at most, of a thread's */
};

static pthread_t first_thread;

__attribute__((constructor)) static void note_first_thread(void)
{
    first_thread = pthread_self();
}

/* A vfork child has its parent's memory, but its calls do not affect the parent. */
static void stop_sampling(const char *reason)
{
    if (start_is_own_process())
        prof_stop_sampling(reason);
}

EXPORTED int prctl(int option, ...)
{
    va_list list;
    va_start(list, option);
    unsigned long arguments[4];
    for (size_t i = 0; i < COUNT_OF(arguments); i++)
        arguments[i] = va_arg(list, unsigned long);
    va_end(list);
    /* After these, a change of group would abort unless every thread had the same capabilities. */
    if (option == PR_SET_KEEPCAPS || option == PR_SET_SECUREBITS)
        start_stop_watcher();
    /* The C library has no function for the seccomp call, but all but root need this flag first. */
    if (option == PR_SET_SECCOMP || option == PR_SET_NO_NEW_PRIVS)
        stop_sampling(
            "the program has prepared for a seccomp filter, which might kill it for that");
    return REAL(prctl)(option, arguments[0], arguments[1], arguments[2], arguments[3]);
}

/* A sanitizer's runtime calls these two before the library can run, but never in a way that stops
 * sampling. */
UNINSTRUMENTED EXPORTED int sigaltstack(const stack_t *ss, stack_t *oss)
{
    if (!ss)
        return (int)syscall(SYS_sigaltstack, ss, oss);
    /* `ss` may not be readable. So the kernel is asked afterwards, and signals wait for that. */
    uint64_t all = UINT64_MAX, before;
    syscall(SYS_rt_sigprocmask, SIG_SETMASK, &all, &before, sizeof all);
    int result = (int)syscall(SYS_sigaltstack, ss, oss);
    stack_t now = {.ss_flags = SS_DISABLE};
    syscall(SYS_sigaltstack, NULL, &now);
    if (!(now.ss_flags & SS_DISABLE) && now.ss_size < LEAST_SIGNAL_STACK_BYTES)
        stop_sampling("a thread has a signal stack of under 8 KB, on which a signal may not fit");
    syscall(SYS_rt_sigprocmask, SIG_SETMASK, &before, NULL, sizeof before);
    return result;
}

/* The C library keeps any but the first thread's descriptor at the top of its stack. */
UNINSTRUMENTED EXPORTED int mprotect(void *addr, size_t len, int prot)
{
    uintptr_t page = (uintptr_t)addr;
    pthread_t self = pthread_self();
    if (!(prot & (PROT_READ | PROT_WRITE)) && page >= (uintptr_t)__builtin_frame_address(0) &&
        ((uintptr_t)__libc_stack_end - page < FIRST_THREAD_REACH ||
         (self != first_thread && (uintptr_t)self - page < THREAD_REACH + DESCRIPTOR_BYTES)))
        stop_sampling(
            "the program has made a page of a stack unreadable, which a sample would read");
    return (int)syscall(SYS_mprotect, addr, len, prot);
}

/* Brackets the rare work that the library does on one of the program's threads. */
#include "libprof/base/guard.h"

#include "protocol/containers/array.h"

#include <errno.h>
#include <pthread.h>

THREAD_LOCAL bool guard_inside;

void guard_enter(struct guard *guard)
{
    /* Blocked, these would kill a program that means to handle them. */
    static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS};
    guard->error = errno;
    sigset_t blocked;
    sigfillset(&blocked);
    for (size_t i = 0; i < COUNT_OF(faults); i++)
        sigdelset(&blocked, faults[i]);
    pthread_sigmask(SIG_BLOCK, &blocked, &guard->signals);
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &guard->cancel_state);
    guard->was_inside = guard_inside;
    guard_inside = true;
}

void guard_leave(const struct guard *guard)
{
    guard_inside = guard->was_inside;
    pthread_sigmask(SIG_SETMASK, &guard->signals, NULL);
    pthread_setcancelstate(guard->cancel_state, NULL);
    errno = guard->error;
}

/* Brackets the rare work that the library does on one of the program's threads. */
#include "libprof/base/guard.h"

#include "protocol/containers/array.h"

#include <errno.h>
#include <pthread.h>

THREAD_LOCAL bool guard_inside;

/* Present in a program built with ThreadSanitizer. They cover writes as well as reads. */
extern void AnnotateIgnoreReadsBegin(const char *file, int line) __attribute__((weak));
extern void AnnotateIgnoreReadsEnd(const char *file, int line) __attribute__((weak));

#if defined __has_feature
#define LIBRARY_HAS_TSAN __has_feature(thread_sanitizer)
#elif defined __SANITIZE_THREAD__
#define LIBRARY_HAS_TSAN 1
#else
#define LIBRARY_HAS_TSAN 0
#endif

/* Unless the library is built with it too, ThreadSanitizer sees our calls of memcpy and the like,
 * but not the atomics that order them, and would report races. */
void guard_set_inside(bool inside)
{
    void (*annotate)(const char *, int) =
        inside ? AnnotateIgnoreReadsBegin : AnnotateIgnoreReadsEnd;
    if (!LIBRARY_HAS_TSAN && annotate && inside != guard_inside)
        annotate("libprof", 0);
    guard_inside = inside;
}

void guard_fill_mask(sigset_t *blocked)
{
    static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS};
    sigfillset(blocked);
    for (size_t i = 0; i < COUNT_OF(faults); i++)
        sigdelset(blocked, faults[i]);
}

void guard_enter(struct guard *guard)
{
    guard->error = errno;
    sigset_t blocked;
    guard_fill_mask(&blocked);
    pthread_sigmask(SIG_BLOCK, &blocked, &guard->signals);
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &guard->cancel_state);
    guard->was_inside = guard_inside;
    guard_set_inside(true);
}

void guard_leave(const struct guard *guard)
{
    guard_set_inside(guard->was_inside);
    pthread_setcancelstate(guard->cancel_state, NULL);
    errno = guard->error;
    pthread_sigmask(SIG_SETMASK, &guard->signals, NULL); /* last: a handler may jump out */
}

/* The functions of the C library that this library wraps. */
#pragma once

#include <dlfcn.h>

/* A sanitizer's runtime calls dlsym and sigaltstack before instrumented code can run. */
#define UNINSTRUMENTED __attribute__((no_sanitize("address", "thread", "undefined")))

#define REAL_FUNCTIONS(X) \
    X(__poll_chk)         \
    X(__ppoll_chk)        \
    X(clock_nanosleep)    \
    X(epoll_pwait)        \
    X(epoll_pwait2)       \
    X(epoll_wait)         \
    X(nanosleep)          \
    X(poll)               \
    X(ppoll)              \
    X(prctl)              \
    X(pselect)            \
    X(select)             \
    X(sleep)              \
    X(thrd_sleep)         \
    X(usleep)

#define REAL_INDEX(name) REAL_INDEX_##name,
enum real_index {
    REAL_FUNCTIONS(REAL_INDEX) REAL_COUNT
};

/* Safe in a signal handler or an allocator, once constructors have run. */
#define REAL(name) ((__typeof__(&(name)))real_function(REAL_INDEX_##name))
void *real_function(enum real_index index);

__typeof__(&dlsym) real_dlsym(void);

/* Brackets the rare work that the library does on one of the program's threads, so that the
 * program cannot tell: no signal handler or cancellation cuts in, errno comes out as it went in,
 * and scopes that the work itself causes, in an instrumented malloc say, are not measured. */
#pragma once

#include "libprof/base/atomic.h"

#include <signal.h>
#include <stdbool.h>

struct guard {
    sigset_t signals;
    int error, cancel_state;
    bool was_inside;
};

extern THREAD_LOCAL bool guard_inside;

/* For the library's own threads, which are inside from their start to their end. */
void guard_set_inside(bool inside);

/* All signals but faults. Blocked, those would kill a program that means to handle them. */
void guard_fill_mask(sigset_t *blocked);

void guard_enter(struct guard *guard);
void guard_leave(const struct guard *guard);

/* Guards the rest of the block. */
#define GUARDED                                                \
    struct guard guard_ __attribute__((cleanup(guard_leave))); \
    guard_enter(&guard_)

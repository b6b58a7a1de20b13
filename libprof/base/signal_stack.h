/* Stacks for the sampler's signal, so that it takes no room on a fiber's small one. A thread keeps
 * its own until it ends, as its program may have come to rely on it. Safe in a signal handler,
 * but they may change errno. */
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>

enum {
    SIGNAL_STACKS = 256
};

/* While this is set, threads take one at their next scope. */
extern bool signal_stacks_wanted;

/* Fills in a new one for the calling thread to use. False if there is none. */
bool signal_stack_take(stack_t *stack);

/* Gives the calling thread one, unless it has its own. False if a signal then has no room. */
bool signal_stack_install(void);

/* Frees those of threads that have ended. */
void signal_stacks_sweep(void);

void signal_stacks_after_fork(void);

/* Stacks for the sampler's signal, so that it takes no room on a fiber's small one. A thread keeps
 * its own until it ends, as its program may have come to rely on it. These may change errno. */
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>

enum {
    SIGNAL_STACKS = 256
};

/* The sampler's. While it is set, threads may get the signal, and new ones take a stack at once. */
extern bool signal_stacks_wanted;

/* The stack that is set aside for this thread, found or made. Its size is 0 if there is none. */
stack_t signal_stack_reserve(uint32_t tid);
bool signal_stack_is_reserved(uint32_t tid);

/* Gives the calling thread, which has this id, its stack; unless it has one of the program's. */
void signal_stack_install(uint32_t tid);

/* Only a thread itself can learn of the stack that the program has given it, and a signal on one
 * that is too small is fatal. So once any is known to be, no thread gets the signal. 0 is none. The
 * first is safe in a signal handler. */
void signal_stack_note(size_t bytes);
bool signal_stacks_have_room(void);

/* Frees those of threads that have ended. */
void signal_stacks_sweep(void);

void signal_stacks_after_fork(void);

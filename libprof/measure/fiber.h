/* Fibers and coroutines. A running fiber's scopes lie on its thread's stack, above those that the
 * thread has open. A switch takes them off, and puts another's on. */
#pragma once

#include "libprof/measure/thread.h"

/* The calling thread now runs this fiber, or its own code if that is NULL. */
void fiber_switch(const void *id);

/* The one that the calling thread runs, or NULL. */
const void *fiber_current(void);

/* For a thread that has just got its counters, and may be in a fiber already. */
void fiber_attach(struct thread *thread);

/* Ends a block scope of a suspended fiber, as destroying a coroutine does. False if there is none.
 */
bool fiber_end_suspended(uint64_t token);

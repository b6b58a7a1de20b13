/* Which loop of fibers a context's time is for.
 *
 * A path belongs to the first loop whose fibers run it. Another that comes to run it too gets
 * contexts of its own from then on, so that no counter mixes two loops. */
#pragma once

#include "libprof/measure/fiber_loop.h"

/* A fiber has run in the context for so many ticks. Its loop may be NULL. */
void fiber_context_credit(struct context *context, struct fiber_loop *loop, uint64_t self);

/* Takes a context's `fiber_loop` and `path`, or an entry's. NULL if no loop has run the path. */
const struct fiber_loop *fiber_context_loop(const struct fiber_loop *own,
                                            const struct symbol *path);

/* Puts the scopes that are open above `base` in the contexts of this fiber's loop, or with NULL in
 * the thread's own. The thread must be held and charged. */
void fiber_contexts_choose(struct thread *thread, const struct marking_fiber *fiber, unsigned base,
                           unsigned depth);

void fiber_contexts_after_fork(void);

/* The part of reading that goes by the loops of fibers. The collector's lock must be held. */
#pragma once

#include "libprof/collect/builder.h"
#include "libprof/measure/fiber_loop.h"

/* They are read with any thread. */
void fiber_loops_read(const struct thread *thread);

/* Gives up the loop of a thread that marks no more, if its frames were its fibers'. */
void fiber_loops_take_over(const struct thread *thread, struct group *own);

/* Fills in how many fibers the group has, and the worst of them. */
void fiber_loop_describe(struct builder *builder, struct group *group, struct summary_thread *loop);

/* So much more of its self time was in fibers that mark frames. */
void fiber_entry_add(struct entry *entry, uint64_t ns);

/* The loop whose own scope it is, or NULL. */
const struct group *fiber_group_of_entry(const struct entry *entry);

/* NULL unless there is a fiber, and its frames count. */
const struct group *fiber_group(const struct marking_fiber *fiber);

/* Before aggregate_settle. A fiber mostly runs its scopes once more than it has frames: before its
 * first mark, or after its latest. This takes that share out of the time that is about to count. */
void fiber_loops_settle(void);

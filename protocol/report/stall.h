/* What sampling says of a stalled thread, and of a slow frame's functions, in words that every
 * report and screen shares. All that is added is printable, and on one line. */
#pragma once

#include "protocol/summary.h"

/* The stack of the thread that holds the mutex for which this one waits; NULL if unknown. */
const struct summary_stack *stall_holder(const struct summary *summary,
                                         const struct summary_stack *stack);

/* Whether it is one of a ring of threads, each waiting for a mutex that the next holds. */
bool stall_is_deadlock(const struct summary *summary, const struct summary_stack *stack);
bool summary_deadlocked(const struct summary *summary);

/* Whether some stalled thread waits for a mutex that this one holds. */
bool stall_is_holder(const struct summary *summary, const struct summary_stack *stack);

/* Adds "deadlock: waits for a mutex held by io 412, which waits for this thread", "waits for a
 * mutex held by io 412" or "blocked in read on /var/save.dat". False, with nothing added, if the
 * thread is not known to wait. */
bool stall_wait_write(const struct summary *summary, const struct summary_stack *stack,
                      struct text *out);

/* Adds up to `most` functions, the innermost first: "read < load_chunk < main". */
void stall_functions_write(const struct summary_stack *stack, size_t most, struct text *out);

/* The same for the chain that holds most of a slow frame's cause. False, with nothing added, if it
 * has no samples. */
bool slow_frame_functions_write(const struct summary_slow_frame *frame, size_t most,
                                struct text *out);

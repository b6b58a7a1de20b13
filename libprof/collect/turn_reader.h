/* The part of reading a thread that takes turns at several loops. The thread's own group is then
 * its pool, which marks no frames, and each of its contexts goes to the loop that it serves. */
#pragma once

#include "libprof/collect/context_reader.h"
#include "libprof/measure/turn.h"

/* Whether it is such a thread, or will be from its next mark. */
bool thread_takes_turns(const struct thread *thread);

/* Dissolves a group that had taken different loops for one. `place` is one of theirs, or NULL. */
void group_split(struct group *group, const struct place *place);

/* The group of the loop that a context serves, or else `own`. */
struct group *group_of_context(const struct thread *thread, const struct context *context,
                               struct group *own);

/* Moves the context to the loop that it serves, and adds to each what it has done in its ended
 * frames. */
void context_read_turns(const struct reading *reading, const struct context *context);

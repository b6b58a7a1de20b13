/* Finds the loop that a thread or a scope belongs to. The collector's lock must be held. */
#pragma once

#include "libprof/collect/aggregate.h"

/* NULL if none fits. `name` gets the scope that a new one would be known by. */
struct group *group_find_loop(const struct thread *thread, const struct loop *loop,
                              const struct symbol **name);

/* Notes where one of its threads marks frames. */
void group_add_places(struct group *group, const struct loop *loop);

/* A thread's first frame may not have been like the rest. Of a loop that moves between threads,
 * this finds the older group that has proved to be the same loop; or NULL. */
struct group *group_better_than(const struct group *own, const struct thread *thread,
                                const struct loop *loop);

/* Whether a loop's thread has proved to run another loop than the rest of its group, or the same as
 * a greater group. Never if a thread has left its own, whose frames could not be read again.
 * `taken` is what that has of the thread's frames. */
bool group_is_wrong(struct group *own, const struct thread *thread,
                    const struct frame_totals *taken);

/* The newest loop, of those made since that group, that has run this path; or NULL. */
struct group *group_successor_of_path(const struct group *dissolved, const struct symbol *path);

/* Of the loops that share a pool, the only one that runs this scope or a caller; or NULL. */
struct group *group_of_open_scope(const struct context *innermost);

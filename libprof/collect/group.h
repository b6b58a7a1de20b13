/* Which threads are summed as one, and what they are called. The collector's lock must be held. */
#pragma once

#include "libprof/collect/aggregate.h"

/* These find or add, and are NULL when there is no memory. */
struct group *group_for_thread(const struct thread *thread, const struct loop *loop);
struct group *group_for_name(const char *name); /* of a thread that has no scopes */
struct group *group_for_requests(void);
struct group *group_for_place(const struct place *place); /* one that stands for a loop */

/* Whether the thread's name is the group's, but for any numbers; and whether the two then differ.
 */
bool group_has_stem_of(const struct group *group, const struct thread *thread);
bool group_numbers_its_threads(const struct group *group, const struct thread *thread);

/* Whether a thread of this group is still in the right one. */
bool group_suits(const struct group *group, const struct thread *thread, const struct loop *loop);

/* A thread's first frame may not have been like the rest. Of a loop that moves between threads,
 * this finds the older group that has proved to be the same loop; or NULL. */
struct group *group_better_than(const struct group *own, const struct thread *thread,
                                const struct loop *loop);

/* Whether a loop's thread has proved to run another loop than the rest of its group, or the same as
 * a greater group. Never if a thread has left its own, whose frames could not be read again.
 * `taken` is what that has of the thread's frames. */
bool group_is_wrong(struct group *own, const struct thread *thread,
                    const struct frame_totals *taken);

/* Returns the thread's seat, for group_leave. */
size_t group_join(struct group *group, const struct thread *thread);
void group_leave(struct group *group, size_t seat, uint64_t profile_time);

/* Makes its name one that fits this member too. With `anew`, it forgets the others' first. */
void group_add_name(struct group *group, const char *name, bool anew);

/* Names the group of a place after a thread, for which it is the loop with this number. */
void group_add_turn(struct group *group, const struct thread *thread, uint32_t turn);

/* The newest loop, of those made since that group, that has run this path; or NULL. */
struct group *group_heir_of_path(const struct group *dissolved, const struct symbol *path);

/* Of the loops that share a pool, the only one that runs this scope or a caller; or NULL. */
struct group *group_of_open_scope(const struct context *innermost);

/* In ticks, over all its threads: its median frame, and the most work that is not slow. */
struct group_usual {
    uint64_t work, length, limit;
};

struct group_usual group_usual(const struct group *group);

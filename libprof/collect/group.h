/* Which threads are summed as one, and what they are called. The collector's lock must be held. */
#pragma once

#include "libprof/collect/aggregate.h"

/* These find or add, and are NULL when there is no memory. */
struct group *group_for_thread(const struct thread *thread, const struct loop *loop);
struct group *group_for_name(const char *name); /* of a thread that has no scopes */
struct group *group_for_requests(void);
struct group *group_for_place(const struct place *place); /* one that stands for a loop */
struct group *group_for_fibers(const struct fiber_loop *loop);

/* Whether the thread's name is the group's, but for any numbers; and whether the two then differ.
 */
bool group_has_stem_of(const struct group *group, const struct thread *thread);
bool group_numbers_its_threads(const struct group *group, const struct thread *thread);

/* Whether a thread of this group is still in the right one. */
bool group_suits(const struct group *group, const struct thread *thread, const struct loop *loop);

/* Its slots count the most threads that it has had at once. For that, a thread takes its slot only
 * after all that ended before its birth have had theirs, in the order of their ends. Slots are
 * numbered from 1; 0 is none. */
size_t group_take_slot(struct group *group, const struct thread *thread);
void group_free_slot(struct group *group, size_t slot, uint64_t profile_time);

/* Gives up a loop's frames, and its threads find their groups anew. Its slow frames from before
 * this profile time go to `successor`. */
void group_dissolve(struct group *group, struct group *successor, uint64_t until);

/* The same, but `into` gets its frames too. For loops that have no threads of their own. */
void group_merge(struct group *group, struct group *into);

/* Makes its name one that fits this member too. With `anew`, it forgets the others' first. */
void group_add_name(struct group *group, const char *name, bool anew);

/* Names the group of a place after a thread, for which it is the loop with this number. */
void group_add_turn(struct group *group, const struct thread *thread, uint32_t turn);

/* In ticks, over all its threads: its median frame, and the most work that is not slow. */
struct group_usual {
    uint64_t work, length, limit;
};

struct group_usual group_usual(const struct group *group);

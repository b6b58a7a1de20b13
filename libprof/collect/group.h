/* Which threads are summed as one, and what they are called. The collector's lock must be held. */
#pragma once

#include "libprof/collect/aggregate.h"

/* These find or add, and are NULL when there is no memory. */
struct group *group_for_thread(const struct thread *thread, const struct loop *loop);
struct group *group_for_name(const char *name); /* of a thread that has no scopes */
struct group *group_for_requests(void);

/* Whether a thread of this group is still in the right one. */
bool group_suits(const struct group *group, const struct thread *thread, const struct loop *loop);

/* Returns the thread's seat, for group_leave. */
size_t group_join(struct group *group, const struct thread *thread);
void group_leave(struct group *group, size_t seat, uint64_t profile_time);

/* Makes its name one that fits this member too. With `anew`, it forgets the others' first. */
void group_add_name(struct group *group, const char *name, bool anew);

/* In ticks, over all its threads: its median frame, and the most work that is not slow. */
struct group_usual {
    uint64_t work, length, limit;
};

struct group_usual group_usual(const struct group *group);

/* Adds to the aggregate what each thread has counted since the last time, while it runs on. The
 * collector's lock must be held. */
#pragma once

#include "libprof/collect/aggregate.h"

/* Costs by the contexts that ran, and one look at each of the others. */
void reader_read_thread(struct thread *thread);

/* Those that mark frames, or the others. The others come second: they need to know when the last
 * mark was. */
void reader_read_living(bool loops);

/* Whether it is time to check that the thread is in the right loop. */
bool reader_group_is_due(const struct thread *thread);

/* If so, and it is not, this dissolves its group and returns that. Those threads must then be read
 * again, and the group's slow frames regrouped. */
struct group *reader_review_group(const struct thread *thread);

/* Counts a living thread in its groups: see group_take_slot for when. */
void reader_count_thread(const struct thread *thread);

/* The same for one that has ended, and has been read for the last time. */
void reader_forget_thread(const struct thread *thread);

/* Where its counters have gone; NULL before its first reading. */
struct group *reader_group(const struct thread *thread);

/* Of a thread that has been read: one of the loops that it takes turns at, or NULL past the last.
 */
struct group *reader_turn_group(const struct thread *thread, size_t turn);

/* Like reader_group, but it reads the thread first if that would change it. */
struct group *reader_group_now(struct thread *thread);

void reader_after_fork(void);

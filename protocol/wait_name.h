/* What the name of a scope or function says of waiting, since nothing else tells. It goes by the
 * words of the name, in any letter case and locale. Safe in a signal handler. */
#pragma once

#include <stdbool.h>

/* "WaitForJobs", "sem_timedwait" and "Lock" are; "WaiterAI", "Clock" and "Lockstep" are not. */
bool name_is_wait(const char *name);

/* It is one, or has a word that work has too, as "SyncTransforms" does. */
bool name_may_be_wait(const char *name);

/* "JobQueue" and "epoll_wait" are. */
bool name_is_source_of_work(const char *name);

/* Whether an idle scope with this name is taken to wait for work, rather than to keep a pace: it
 * names work or a source of it, or is just "Wait" or "Idle". */
bool name_awaits_work(const char *name);

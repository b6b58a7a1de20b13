/* Makes a fork wait while one of our threads may hold a lock that the child would need. The fork
 * gives up after 0.1 s or more, since its own thread may hold what is waited for. */
#pragma once

/* It waits for any fork that is under way, so it is only for our own threads. */
void fork_lock(void);

/* Holds back only the forks that come later. */
void fork_lock_at_once(void);

/* Any thread may. */
void fork_unlock(void);

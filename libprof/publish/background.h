/* The program's side of the publisher: starts it, stops it, and has it stand aside for a fork.
 * The tests link a stub in place of keeper.c, and take summaries themselves. */
#pragma once

void background_start(void);

/* Has the last summary sent, waiting at most this long. */
void background_stop(unsigned wait_ms);

/* The three handlers of pthread_atfork. */
void background_before_fork(void);
void background_fork_done(void);
void background_after_fork(void);

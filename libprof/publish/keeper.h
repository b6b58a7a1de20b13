/* The program's side of the publisher: starts it, stops it, and has it stand aside for a fork.
 * The tests link a stub in place of keeper.c, and take summaries themselves. */
#pragma once

void keeper_start(void);

/* Has the last summary sent, waiting at most this long. */
void keeper_stop(unsigned wait_ms);

/* The three handlers of pthread_atfork. */
void keeper_before_fork(void);
void keeper_fork_done(void);
void keeper_after_fork(void);

/* Forks and nanomsg take turns: a child that is forked while a socket is open cannot use nanomsg.
 * Neither side waits long for the other, and neither can starve it. */
#pragma once

#include "libprof/publish/event.h"

#include <stdbool.h>

/* For the publisher, around the life of a socket. False if forks were under way for too long. */
bool turn_take(void);
void turn_give_back(void);

/* The program uses nanomsg too, and would hang in a child forked out of turn: forks wait longer. */
void turn_insist(void);

/* Whether a fork waits for the turn to be given back. */
bool turn_is_wanted(void);

/* Whether this process, or one before it, was forked out of turn. */
bool turn_was_missed(void);

/* For the fork handlers. The first rings the bell if it has to wait. */
void turn_before_fork(struct bell *publisher_bell);
void turn_fork_done(void);
void turn_after_fork(void);

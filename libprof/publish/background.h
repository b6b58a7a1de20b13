/* Starts and stops the library's two threads. The tests link a stub in place of background.c, and
 * take summaries themselves. */
#pragma once

#include "libprof/publish/publisher.h"

void background_start(void);

/* Has the last summary sent, and waits for that. */
void background_stop(enum stop_reason reason);

void background_after_fork(void);

/* When the library starts in a process, and so whether the process shows in the viewer. */
#pragma once

#include <stdbool.h>

/* The program has the static library inside, which does all the measuring. */
bool start_is_left_to_program(void);

/* Not for a signal handler. */
void start_now(void);

/* Starts it for an event loop, unless that is too early or not safe. True if it has started. */
bool start_for_loop(bool may_be_in_handler);

/* False in a child that no fork handler has run in, and before our constructor. */
bool start_is_own_process(void);

/* Ends the thread that waits for the process to be worth listing. Returns whether there was one. */
bool start_stop_watcher(void);

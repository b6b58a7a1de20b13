/* What the publisher must know of the program around it, to keep out of its way. */
#pragma once

#include <stdbool.h>

/* Gives the calling thread, and those that it starts, an empty descriptor table of their own: the
 * program can then close or reuse any number. False where that cannot or must not be done. */
bool host_leave_descriptor_table(void);

/* Whether anything else in the process calls nanomsg, which has one worker thread for all. */
bool host_uses_nanomsg(void *nanomsg_function);

/* Whether this process was forked from the one that loaded the library. */
bool host_is_fork_child(void);

bool host_allows_threads(void);

/* Whether the main thread has called pthread_exit and the program's other threads have ended. */
bool host_has_no_threads_left(void);

/* Whether there are descriptors, memory and a thread to be had: nanomsg aborts if not. */
bool host_has_room_for_nanomsg(void);

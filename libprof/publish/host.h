/* What the publisher must know of the program around it, to keep out of its way. */
#pragma once

#include <locale.h>
#include <stdbool.h>

/* Gives the calling thread, and those that it starts, an empty descriptor table of their own: the
 * program can then close or reuse any number. False where that cannot or must not be done. */
bool host_leave_descriptor_table(void);

/* Gives the calling thread the C locale, until the second call is handed what the first returned.
 */
locale_t host_leave_locale(void);
void host_rejoin_locale(locale_t plain);

/* Whether anything else in the process calls nanomsg, which has one worker thread for all. */
bool host_uses_nanomsg(void *nanomsg_function);

/* Whether this process was forked from the one that loaded the library. */
bool host_is_fork_child(void);

bool host_allows_threads(void);

/* Whether the main thread has called pthread_exit and the program's other threads have ended, or
 * may have: our threads must never be what keeps a process alive. */
bool host_has_no_threads_left(void);

/* nanomsg aborts without these: memory to dial with; for a socket, descriptors and a thread too. */
bool host_has_memory(void);
bool host_has_room_for_nanomsg(void);

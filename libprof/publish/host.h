/* What the publisher must know of the program around it, and of other processes. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* Whether this process was forked from the one that loaded the library. */
bool host_is_fork_child(void);

bool host_allows_threads(void);

/* Whether the program would have only one thread without ours. */
bool host_is_single_threaded(void);

/* Whether the main thread has called pthread_exit and the program's other threads have ended, or
 * may have: our threads must never be what keeps a process alive. */
bool host_has_no_threads_left(void);

/* Whether that process is suspended, or stopped in a debugger. */
bool host_process_is_stopped(pid_t pid);

/* A zeroed one has not looked yet. */
struct stop_watch {
    uint64_t monitor_cpu_ns;
    uint32_t monitor_wakes;
};

/* Whether our whole process has been stopped since the last call: by a debugger, a shell or a
 * freezer. `monitor_wakes` counts how often we have woken the monitor. */
bool host_was_stopped(struct stop_watch *watch, uint32_t monitor_wakes);

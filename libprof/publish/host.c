/* What the publisher must know of the program around it, and of other processes. */
#include "libprof/publish/host.h"

#include "libprof/base/folder.h"
#include "libprof/base/syscalls.h"
#include "libprof/base/warning.h"
#include "libprof/publish/own_thread.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Present in a program built with ThreadSanitizer, which kills a fork child that starts a thread.
 */
extern void __tsan_init(void) __attribute__((weak));

static pid_t first_pid;

__attribute__((constructor(101))) static void note_pid(void)
{
    first_pid = getpid();
}

bool host_is_fork_child(void)
{
    return first_pid && getpid() != first_pid;
}

bool host_allows_threads(void)
{
    return !(__tsan_init && host_is_fork_child());
}

/* The folder has a link for each thread, and two of its own. */
bool host_is_single_threaded(void)
{
    struct stat tasks;
    unsigned ours = own_threads_running();
    return ours && stat(TASKS, &tasks) == 0 && tasks.st_nlink == 2 + ours + 1;
}

/* The letter in "7 (name) S ...", or 0 if there is none to read. */
static char read_state(const char *folder, pid_t id)
{
    char text[64];
    snprintf(text, sizeof text, "%s/%d/stat", folder, (int)id);
    int file = sys_open(text, O_RDONLY);
    if (file < 0)
        return 0;
    memset(text, 0, sizeof text);
    sys_read(file, text, sizeof text - 3);
    sys_close(file);
    const char *name_end = strrchr(text, ')');
    return (char)(name_end ? name_end[2] : 0);
}

bool host_has_no_threads_left(void)
{
    /* The C library gives every thread such a list, and the kernel takes it away at its end. */
    void *list = NULL;
    size_t size;
    bool answered = syscall(SYS_get_robust_list, getpid(), &list, &size) == 0;
    if (list)
        return false;
    struct folder tasks;
    if (!folder_open(&tasks, TASKS)) {
        if (answered)
            warn_once(WARNING_STOPPING, "the main thread has ended, and " TASKS
                                        " cannot be read (%m); nothing more is published");
        return answered;
    }
    bool none = true;
    for (const struct dirent64 *task; none && (task = folder_next(&tasks));) {
        pid_t tid = (pid_t)strtol(task->d_name, NULL, 10);
        none = !tid || own_thread_has_id(tid) || read_state(TASKS, tid) == 'Z';
    }
    folder_close(&tasks);
    return none;
}

bool host_process_is_stopped(pid_t pid)
{
    char state = read_state("/proc", pid);
    return state == 'T' || state == 't';
}

/* The monitor blocks every signal, and sleeps until we wake it. But it must run in order to stop.
 */
bool host_was_stopped(struct stop_watch *watch, uint32_t monitor_wakes)
{
    pid_t monitor = own_thread_id(OWN_THREAD_MONITOR);
    uint64_t before_ns = monitor_wakes == watch->monitor_wakes ? watch->monitor_cpu_ns : 0;
    *watch = (struct stop_watch){.monitor_wakes = monitor_wakes};
    if (monitor > 0 && (before_ns || read_state(TASKS, monitor) == 'S'))
        sys_thread_cpu_ns((uint32_t)monitor, &watch->monitor_cpu_ns);
    return before_ns && watch->monitor_cpu_ns != before_ns;
}

/* A timer on a thread's CPU time, by perf_event_open. */
#include "libprof/sample/perf_timer.h"

#include "libprof/base/syscalls.h"
#include "libprof/sample/sandbox.h"

#include <linux/perf_event.h>
#include <string.h>
#include <sys/utsname.h>

enum {
    FIRST_FILE = 128
};

/* A real-time kernel leaves the signal to a thread, which may be late enough to hit a call. */
static bool signals_at_once(void)
{
    struct utsname kernel;
    return uname(&kernel) == 0 && !strstr(kernel.version, "PREEMPT_RT");
}

/* A signal may outlast its timer, and must not pass for another thread's. So numbers go round,
 * above those that the viewers' sockets take. Closes `file`, and returns its copy or -1. */
static int renumber(int file)
{
    static int next = FIRST_FILE;
    int copy = (int)syscall(SYS_fcntl, file, F_DUPFD_CLOEXEC, next);
    sys_close(file);
    next = copy >= 0 && copy + 1 < PERF_FILES / 2 ? copy + 1 : FIRST_FILE;
    return copy;
}

int perf_timer_start(uint32_t tid, int signal, uint64_t period_ns)
{
    struct perf_event_attr event = {.size = PERF_ATTR_SIZE_VER0,
                                    .type = PERF_TYPE_SOFTWARE,
                                    .config = PERF_COUNT_SW_TASK_CLOCK,
                                    .sample_period = period_ns,
                                    .exclude_kernel = true};
    /* systemd's filters kill for this call, and Docker's refuse it. */
    if (!sandbox_is_absent() || !signals_at_once())
        return -1;
    int file = (int)syscall(SYS_perf_event_open, &event, tid, -1, -1, PERF_FLAG_FD_CLOEXEC);
    if (file < 0 || (file = renumber(file)) < 0)
        return -1;
    /* In this order, or the signal would be SIGIO, which kills. */
    if (file < PERF_FILES && syscall(SYS_fcntl, file, F_SETSIG, signal) == 0 &&
        syscall(SYS_fcntl, file, F_SETOWN_EX, &(struct f_owner_ex){F_OWNER_TID, (pid_t)tid}) == 0 &&
        syscall(SYS_fcntl, file, F_SETFL, O_ASYNC) == 0)
        return file;
    sys_close(file);
    return -1;
}

/* What the kernel says of one of the program's threads. */
#include "libprof/sample/task.h"

#include "libprof/base/syscalls.h"
#include "libprof/sample/snapshot.h"

#include <linux/capability.h>
#include <stdio.h>
#include <sys/utsname.h>

#define GROUPS_KEY "\nGroups:"

long task_kernel_version(void)
{
    struct utsname kernel = {0};
    uname(&kernel);
    char *rest;
    long major = strtol(kernel.release, &rest, 10);
    return 1000 * major + (*rest ? strtol(rest + 1, NULL, 10) : 0);
}

/* The line is "running", or the call's number, its arguments if there is one, and two registers. */
struct task_call task_read_call(uint32_t tid)
{
    char text[256], *next = text;
    if (!sys_read_task_file(tid, "syscall", text, sizeof text))
        return (struct task_call){.state = TASK_UNKNOWN};
    if (*text == 'r')
        return (struct task_call){.state = TASK_RUNNING};
    struct task_call call = {.state = TASK_BLOCKED, .number = strtol(next, &next, 10)};
    for (size_t i = 0; call.number >= 0 && i < COUNT_OF(call.arguments); i++)
        call.arguments[i] = strtoull(next, &next, 16);
    call.sp = strtoull(next, &next, 16);
    call.pc = strtoull(next, &next, 16);
    call.state = call.pc ? TASK_BLOCKED : TASK_RUNNING; /* it is ending */
    return call;
}

static uint64_t number_after(const char *text, const char *key, int base)
{
    const char *line = strstr(text, key);
    return line ? strtoull(line + strlen(key), NULL, base) : 0;
}

/* Without the list of groups, which may be of any length, and precedes what the guards need. */
static bool read_status_file(uint32_t tid, char *text, size_t size)
{
    int file = sys_open_task_file(tid, "status");
    if (file < 0)
        return false;
    size_t length = 0;
    for (ssize_t more; (more = sys_read(file, text + length, size - 1 - length)) > 0;) {
        text[length + (size_t)more] = '\0';
        char *groups = strstr(text, GROUPS_KEY);
        if (groups) {
            const char *rest = strchrnul(groups + 1, '\n');
            memmove(groups + strlen(GROUPS_KEY), rest, strlen(rest) + 1);
        }
        length = strlen(text);
    }
    sys_close(file);
    return length;
}

bool task_read_status(uint32_t tid, struct task_status *status)
{
    static char text[8192];
    if (!read_status_file(tid, text, sizeof text))
        return false;
    const char *name = text + strlen("Name:\t");
    snprintf(status->name, sizeof status->name, "%.*s", (int)strcspn(name, "\n"), name);
    status->blocked_signals = number_after(text, "\nSigBlk:", 16);
    status->runnable = strstr(text, "\nState:\tR");
    status->sleeps = number_after(text, "\nvoluntary_ctxt_switches:", 10);
    status->locked_kb = number_after(text, "\nVmLck:", 10);
    status->seccomp_filters =
        number_after(text, "\nSeccomp_filters:", 10) + number_after(text, "\nSeccomp:", 10);
    status->may_add_filters = number_after(text, "\nNoNewPrivs:", 10) ||
                              number_after(text, "\nCapPrm:", 16) >> CAP_SYS_ADMIN & 1;
    return true;
}

void task_read_schedule(uint32_t tid, struct task_schedule *schedule)
{
    char text[80], *next;
    if (!sys_read_task_file(tid, "schedstat", text, sizeof text) || !(next = strchr(text, ' ')))
        return;
    schedule->delay_ns = strtoull(next, &next, 10);
    schedule->turns = strtoull(next, NULL, 10);
}

/* With this flag, the argument is a struct that starts with the mask's address. */
static bool io_uring_has_mask(const struct task_call *call)
{
    enum {
        EXTENDED_ARGUMENT = 1 << 3
    };
    uint64_t mask = call->arguments[4];
    if (call->arguments[3] & EXTENDED_ARGUMENT)
        memory_read(&mask, call->arguments[4], sizeof mask);
    return mask;
}

bool task_call_changes_mask(const struct task_call *call)
{
    switch (call->state == TASK_BLOCKED ? call->number : -1) {
    case SYS_rt_sigtimedwait:
    case SYS_rt_sigsuspend:
        return true;
    case SYS_ppoll:
        return call->arguments[3];
    case SYS_epoll_pwait:
    case SYS_epoll_pwait2:
        return call->arguments[4];
    case SYS_pselect6:
    case SYS_io_pgetevents:
        return call->arguments[5];
    case SYS_io_uring_enter:
        return io_uring_has_mask(call);
    default:
        return false;
    }
}

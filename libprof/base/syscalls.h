/* Bare system calls, for the library's threads. The publisher's descriptor table is its own, so its
 * numbers repeat the program's. Wrappers that track descriptors by number, such as
 * ThreadSanitizer's or a coroutine library's, must therefore not see them. */
#pragma once

#include "libprof/base/clock_source.h"

#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#define TASKS "/proc/self/task"

/* Older headers lack these. They are the same on every architecture. */
#ifndef SYS_close_range
#define SYS_close_range 436
#endif
#ifndef SYS_epoll_pwait2
#define SYS_epoll_pwait2 441
#endif

/* A file that this creates is for its owner alone. */
static inline int sys_open(const char *path, int flags)
{
    return (int)syscall(SYS_openat, AT_FDCWD, path, flags | O_CLOEXEC, 0600);
}

static inline int sys_close(int file)
{
    return (int)syscall(SYS_close, file);
}

static inline int sys_fstat(int file, struct stat *info)
{
    return (int)syscall(SYS_fstat, file, info);
}

static inline ssize_t sys_read(int file, void *bytes, size_t length)
{
    return syscall(SYS_read, file, bytes, length);
}

static inline ssize_t sys_write(int file, const void *bytes, size_t length)
{
    return syscall(SYS_write, file, bytes, length);
}

static inline int sys_poll(struct pollfd *file, unsigned wait_ms)
{
    struct timespec wait = clock_timespec(wait_ms * NS_PER_MS);
    return (int)syscall(SYS_ppoll, file, 1, &wait, NULL, 0);
}

static inline int sys_socket(int family, int type, int protocol)
{
    return (int)syscall(SYS_socket, family, type, protocol);
}

static inline int sys_connect(int socket, const void *address, socklen_t size)
{
    return (int)syscall(SYS_connect, socket, address, size);
}

static inline uint32_t sys_gettid(void)
{
    return (uint32_t)syscall(SYS_gettid);
}

/* A file of /proc about one of our threads. */
static inline int sys_open_task_file(uint32_t tid, const char *name)
{
    char path[64];
    snprintf(path, sizeof path, TASKS "/%u/%s", tid, name);
    return sys_open(path, O_RDONLY);
}

/* Reads one as text. False if it has none. */
static inline bool sys_read_task_file(uint32_t tid, const char *name, char *text, size_t size)
{
    int file = sys_open_task_file(tid, name);
    size_t length = 0;
    for (ssize_t more; (more = sys_read(file, text + length, size - 1 - length)) > 0;)
        length += (size_t)more;
    text[length] = '\0';
    if (file >= 0)
        sys_close(file);
    return length;
}

/* A thread's clocks of CPU time, as the kernel numbers them. The first two move only by a whole
 * tick, when one finds the thread running: at all, or outside the kernel. */
enum thread_clock {
    THREAD_CLOCK_TICKS = 4,
    THREAD_CLOCK_USER_TICKS,
    THREAD_CLOCK_EXACT,
};

static inline clockid_t sys_thread_clock(uint32_t tid, enum thread_clock clock)
{
    return (clockid_t)(~tid << 3 | clock);
}

/* False if the thread has ended. */
static inline bool sys_thread_cpu_ns(uint32_t tid, uint64_t *ns)
{
    struct timespec time;
    if (syscall(SYS_clock_gettime, sys_thread_clock(tid, THREAD_CLOCK_EXACT), &time) != 0)
        return false;
    *ns = (uint64_t)time.tv_sec * NS_PER_S + (uint64_t)time.tv_nsec;
    return true;
}

/* Puts into words what a blocked thread waits for. */
#include "libprof/sample/wait.h"

#include "libprof/base/syscalls.h"
#include "libprof/sample/snapshot.h"
#include "protocol/containers/text.h"

#include <arpa/inet.h>
#include <linux/futex.h>
#include <pthread.h>
#include <stdio.h>

/* What says which file a call is about. */
enum subject {
    NOTHING,
    DESCRIPTOR, /* its first argument */
    PATH,       /* its second */
    POLLED,     /* the array of its first, if that has one item */
};

#define CALL(name, subject)        \
    {                              \
        SYS_##name, #name, subject \
    }

static const struct known_call {
    long number;
    const char *name;
    enum subject subject;
} known_calls[] = {
    CALL(accept, DESCRIPTOR),
    CALL(accept4, DESCRIPTOR),
    CALL(clock_nanosleep, NOTHING),
    CALL(close, DESCRIPTOR),
    CALL(connect, DESCRIPTOR),
    CALL(epoll_pwait, NOTHING),
    CALL(epoll_pwait2, NOTHING),
    CALL(fcntl, DESCRIPTOR),
    CALL(fdatasync, DESCRIPTOR),
    CALL(flock, DESCRIPTOR),
    CALL(fsync, DESCRIPTOR),
    CALL(futex, NOTHING),
    CALL(getdents64, DESCRIPTOR),
    CALL(io_uring_enter, NOTHING),
    CALL(ioctl, DESCRIPTOR),
    CALL(msgrcv, NOTHING),
    CALL(msync, NOTHING),
    CALL(nanosleep, NOTHING),
    CALL(newfstatat, PATH),
    CALL(openat, PATH),
    CALL(ppoll, POLLED),
    CALL(pread64, DESCRIPTOR),
    CALL(pselect6, NOTHING),
    CALL(pwrite64, DESCRIPTOR),
    CALL(read, DESCRIPTOR),
    CALL(readv, DESCRIPTOR),
    CALL(recvfrom, DESCRIPTOR),
    CALL(recvmmsg, DESCRIPTOR),
    CALL(recvmsg, DESCRIPTOR),
    CALL(restart_syscall, NOTHING),
    CALL(rt_sigsuspend, NOTHING),
    CALL(rt_sigtimedwait, NOTHING),
    CALL(semtimedop, NOTHING),
    CALL(sendfile, DESCRIPTOR),
    CALL(sendmsg, DESCRIPTOR),
    CALL(sendto, DESCRIPTOR),
    CALL(splice, DESCRIPTOR),
    CALL(statx, PATH),
    CALL(wait4, NOTHING),
    CALL(waitid, NOTHING),
    CALL(write, DESCRIPTOR),
    CALL(writev, DESCRIPTOR),
#ifdef SYS_poll
    CALL(epoll_wait, NOTHING),
    CALL(pause, NOTHING),
    CALL(poll, POLLED),
    CALL(select, NOTHING),
#endif
};

static const struct known_call *find_call(long number)
{
    static const struct known_call other;
    for (size_t i = 0; i < COUNT_OF(known_calls); i++)
        if (known_calls[i].number == number)
            return &known_calls[i];
    return &other;
}

const char *wait_call_name(const struct task_call *call)
{
    return find_call(call->number)->name;
}

/* The kernel's tables have an address as words of the machine's, in hexadecimal, then a port. */
static void write_address(char *out, size_t size, const char *hex)
{
    uint32_t words[4] = {0};
    size_t count = strcspn(hex, ":") / 8;
    for (size_t i = 0; i < count && i < COUNT_OF(words); i++) {
        char digits[9] = "";
        memcpy(digits, hex + 8 * i, 8);
        words[i] = (uint32_t)strtoul(digits, NULL, 16);
    }
    char text[INET6_ADDRSTRLEN] = "";
    inet_ntop(count == 1 ? AF_INET : AF_INET6, words, text, sizeof text);
    snprintf(out, size, count == 1 ? "%s:%lu" : "[%s]:%lu", text,
             strtoul(hex + 8 * count + 1, NULL, 16));
}

static const char *column(const char *line, int number)
{
    for (line += strspn(line, " "); number--; line += strspn(line, " "))
        line += strcspn(line, " \n");
    return line;
}

/* False if the line of this table is another socket's. */
static bool describe_line(const char *table, const char *line, uint64_t inode, char *out,
                          size_t size)
{
    bool local = strcmp(table, "unix") == 0;
    if (strtoull(column(line, local ? 6 : 9), NULL, 10) != inode)
        return false;
    if (local) {
        const char *path = column(line, 7);
        int length = (int)strcspn(path, "\n");
        snprintf(out, size, "unix socket%s%.*s", length ? " " : "", length, path);
        return true;
    }
    char address[INET6_ADDRSTRLEN + sizeof "[]:65535"];
    const char *peer = column(line, 2);
    bool connected = strtoul(peer + strcspn(peer, ":") + 1, NULL, 16);
    write_address(address, sizeof address, connected ? peer : column(line, 1));
    snprintf(out, size, "%.3s %s %s", table, connected ? "to" : "on", address);
    return true;
}

/* A busy server's table is long, and the kernel slow to make it: so only its start is searched. */
static bool find_socket(uint32_t tid, const char *table, uint64_t inode, char *out, size_t size)
{
    enum {
        MOST_BYTES = 256 << 10
    };
    char name[16], *text = heap_resize(NULL, 1, MOST_BYTES);
    snprintf(name, sizeof name, "net/%s", table);
    bool found = false;
    const char *end =
        text && sys_read_task_file(tid, name, text, MOST_BYTES) ? strchr(text, '\n') : NULL;
    for (const char *line; end && !found && (line = end + 1) && (end = strchr(line, '\n'));)
        found = describe_line(table, line, inode, out, size);
    heap_free(text);
    return found;
}

static void describe_descriptor(uint32_t tid, int descriptor, char *out, size_t size)
{
    static const char *const tables[] = {"tcp", "tcp6", "udp", "udp6", "unix"};
    char link[64];
    snprintf(link, sizeof link, TASKS "/%u/fd/%d", tid, descriptor);
    ssize_t length = readlink(link, out, size - 1);
    out[length > 0 ? length : 0] = '\0';
    if (!text_starts_with(out, "socket:["))
        return;
    uint64_t inode = strtoull(out + strlen("socket:["), NULL, 10);
    for (size_t i = 0; i < COUNT_OF(tables) && !find_socket(tid, tables[i], inode, out, size); i++)
        continue;
}

/* A futex may be anything. It is a mutex if the C library's function for those has called it. */
static uint32_t find_holder(const struct task_call *call, const struct sample *sample)
{
    enum {
        INNERMOST = 5
    };
    bool locks = false;
    for (size_t i = 0; i < sample->count && i < INNERMOST; i++) {
        const char *name = sample->functions[i]->text;
        locks |= strstr(name, "pthread_mutex_") && strstr(name, "lock");
    }
    pthread_mutex_t mutex;
    if (!locks || memory_read(&mutex, call->arguments[0], sizeof mutex) < sizeof mutex)
        return 0;
    return (uint32_t)mutex.__data.__owner & FUTEX_TID_MASK;
}

void wait_describe(const struct task_call *call, struct sample *sample)
{
    enum subject subject = find_call(call->number)->subject;
    struct pollfd polled;
    char *target = sample->target;
    *target = '\0';
    if (subject == DESCRIPTOR)
        describe_descriptor(sample->tid, (int)call->arguments[0], target, sizeof sample->target);
    else if (subject == PATH)
        target[memory_read(target, call->arguments[1], sizeof sample->target - 1)] = '\0';
    else if (subject == POLLED && call->arguments[1] == 1 &&
             memory_read(&polled, call->arguments[0], sizeof polled) == sizeof polled)
        describe_descriptor(sample->tid, polled.fd, target, sizeof sample->target);
    sample->holder_tid = call->number == SYS_futex ? find_holder(call, sample) : 0;
}

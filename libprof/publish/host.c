/* What the publisher must know of the program around it: its threads and its resources. */
#include "libprof/publish/host.h"

#include "libprof/base/warning.h"
#include "libprof/measure/thread.h"
#include "protocol/containers/array.h"

#include <dirent.h>
#include <fcntl.h>
#include <linux/close_range.h>
#include <pthread.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Present when the program is built with ThreadSanitizer, which takes equal descriptor numbers for
 * one file, and kills a fork child that starts a thread. */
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

static int open_placeholder(void)
{
    return open("/", O_PATH | O_CLOEXEC);
}

bool host_leave_descriptor_table(void)
{
    if (__tsan_init || syscall(SYS_close_range, 0, ~0U, CLOSE_RANGE_UNSHARE) != 0)
        return false;
    /* Whatever some library prints on this thread must not land in a file of ours. */
    for (int standard = 0; standard <= STDERR_FILENO; standard++)
        open_placeholder();
    return true;
}

locale_t host_leave_locale(void)
{
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    uselocale(plain);
    return plain;
}

void host_rejoin_locale(locale_t plain)
{
    uselocale(LC_GLOBAL_LOCALE);
    if (plain)
        freelocale(plain);
}

/* Reads a thread's name and whether it has ended, from the start of its line: "7 (name) S". */
static bool read_task(int folder, const char *file_name, char name[THREAD_NAME_SIZE], bool *ended)
{
    char line[64] = "";
    int file = openat(folder, file_name, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return false;
    ssize_t length = read(file, line, sizeof line - 1);
    close(file);
    const char *first = strchr(line, '('), *end = strrchr(line, ')');
    if (length <= 0 || !first || end <= first || !end[1])
        return false;
    snprintf(name, THREAD_NAME_SIZE, "%.*s", (int)(end - first - 1), first + 1);
    *ended = end[2] == 'Z';
    return true;
}

bool host_has_no_threads_left(void)
{
    /* The C library gives every thread such a list, and the kernel takes it away at its end. */
    void *list = NULL;
    size_t size;
    bool answered = syscall(SYS_get_robust_list, getpid(), &list, &size) == 0;
    if (list)
        return false;
    DIR *tasks = opendir("/proc/self/task");
    if (!tasks) {
        if (answered)
            warn_once(WARNING_STOPPING,
                      "the main thread has ended, and /proc/self/task cannot be read "
                      "(%m); nothing more is published");
        return answered;
    }
    char name[THREAD_NAME_SIZE], file_name[sizeof(struct dirent) + sizeof "/stat"];
    bool none = true, ended;
    for (const struct dirent *task; none && (task = readdir(tasks));) {
        snprintf(file_name, sizeof file_name, "%s/stat", task->d_name);
        none = *task->d_name == '.' || (read_task(dirfd(tasks), file_name, name, &ended) &&
                                        (ended || strcmp(name, OWN_THREAD_NAME) == 0));
    }
    closedir(tasks);
    return none;
}

static void *tell_tid(void *tid)
{
    *(long *)tid = syscall(SYS_gettid);
    return NULL;
}

static bool can_start_thread(void)
{
    pthread_t thread;
    long tid = 0;
    if (pthread_create(&thread, NULL, tell_tid, &tid) != 0)
        return false;
    pthread_join(thread, NULL);
    /* It counts against the limits until the kernel has let it go, a moment after the join. */
    for (int tries = 0; tries < 1000 && syscall(SYS_tgkill, getpid(), tid, 0) == 0; tries++)
        sched_yield();
    return true;
}

bool host_has_memory(void)
{
    void *volatile memory = malloc(100 << 10);
    bool had = memory != NULL;
    free(memory);
    return had;
}

bool host_has_room_for_nanomsg(void)
{
    int descriptors[8];
    size_t opened = 0;
    while (opened < COUNT_OF(descriptors) && (descriptors[opened] = open_placeholder()) >= 0)
        opened++;
    bool room = opened == COUNT_OF(descriptors);
    while (opened)
        close(descriptors[--opened]);

    /* The thread first, as its stack stays cached for the next. */
    return room && can_start_thread() && host_has_memory();
}

/* Finds profiled programs by the name of the library's threads, which every user may read. */
#include "viewer/source/profiled.h"

#include "preload/interface.h"
#include "protocol/containers/text.h"
#include "viewer/base/or_die.h"
#include "viewer/source/preloadable.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#define THREAD_NAME "libprof\n"

void profiled_read_file(struct text *out, const char *format, ...)
{
    char path[PATH_MAX], bytes[4096];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(path, sizeof path, format, arguments);
    va_end(arguments);
    text_truncate(out, 0);
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return;
    for (ssize_t length; (length = read(file, bytes, sizeof bytes)) > 0;)
        text_add_bytes(out, bytes, (size_t)length);
    close(file);
    or_die(!out->failed);
}

/* A main thread that has left through pthread_exit is a zombie too, while the others run on. */
static bool is_zombie(uint32_t pid)
{
    struct text status = {0};
    profiled_read_file(&status, "/proc/%u/status", pid);
    bool zombie = strstr(text_string(&status), "\nState:\tZ") &&
                  strstr(text_string(&status), "\nThreads:\t1\n");
    text_free(&status);
    return zombie;
}

bool profiled_has_vanished(uint32_t pid)
{
    if (pid == 0 || pid > INT32_MAX)
        return false;
    /* Unlike /proc, which may hide other users' processes, this tells absent from forbidden. */
    return (kill((pid_t)pid, 0) != 0 && errno == ESRCH) || is_zombie(pid);
}

static bool has_our_thread(uint32_t pid, struct text *scratch)
{
    char path[32];
    snprintf(path, sizeof path, "/proc/%u/task", pid);
    DIR *threads = opendir(path);
    if (!threads)
        return false;
    bool found = false;
    for (const struct dirent *entry; !found && (entry = readdir(threads));) {
        unsigned long tid = strtoul(entry->d_name, NULL, 10);
        if (!tid || tid == pid)
            continue;
        profiled_read_file(scratch, "%s/%lu/comm", path, tid);
        found = strcmp(text_string(scratch), THREAD_NAME) == 0;
    }
    closedir(threads);
    return found;
}

/* The second number of a line such as "Uid: real effective saved". */
static bool read_effective(const struct text *status, const char *label, unsigned *id)
{
    char *at = strstr(text_string(status), label);
    if (!at)
        return false;
    strtoul(at + strlen(label), &at, 10);
    *id = (unsigned)strtoul(at, NULL, 10);
    return true;
}

/* A program in a user namespace names its folder by the id that it has in there. */
static unsigned long inner_uid(const struct profiled *program, struct text *scratch)
{
    struct text ours = {0};
    profiled_read_file(&ours, "/proc/self/uid_map");
    profiled_read_file(scratch, "/proc/%u/uid_map", program->pid);
    bool same_namespace = strcmp(text_string(&ours), text_string(scratch)) == 0;
    text_free(&ours);
    for (char *at = scratch->bytes.items; !same_namespace && text_length(scratch);) {
        unsigned long inner = strtoul(at, &at, 10), outer = strtoul(at, &at, 10);
        unsigned long count = strtoul(at, &at, 10);
        if (!count)
            break;
        if (program->uid >= outer && program->uid - outer < count)
            return inner + program->uid - outer;
    }
    return program->uid;
}

/* `start` ends in its equals sign. Empty if it is not set, or we may not know. */
static const char *read_variable(uint32_t pid, const char *start, struct text *scratch)
{
    profiled_read_file(scratch, "/proc/%u/environ", pid);
    const char *at = text_string(scratch), *end = at + text_length(scratch);
    while (at < end && !text_starts_with(at, start))
        at += strlen(at) + 1;
    return at < end ? at + strlen(start) : "";
}

/* `profview run` checks only the program that it is given, which may be a launcher. The dynamic
 * linker, run as a program, looks static but has the library. */
static const char *obstacle_of(uint32_t pid, struct text *scratch)
{
    if (!*read_variable(pid, PRELOAD_PID_VARIABLE "=", scratch))
        return NULL;
    char path[32];
    snprintf(path, sizeof path, "/proc/%u/exe", pid);
    profiled_read_file(scratch, "/proc/%u/maps", pid);
    return strstr(text_string(scratch), "/libprof.so") ? NULL : preload_obstacle(path);
}

static void find_dir(struct profiled *program, struct text *scratch)
{
    const char *setting = read_variable(program->pid, "PROF_DIR=", scratch);
    program->dir_is_set = *setting;
    if (*setting && *setting != '/')
        text_addf(&program->dir, "/proc/%u/cwd/", program->pid);
    if (*setting)
        text_add(&program->dir, setting);
    else
        text_addf(&program->dir, "/tmp/libprof-%lu", inner_uid(program, scratch));
}

/* Adds the device and the place in it to which a path leads, by a process's list of mounts. */
static void write_mount_source(struct text *mounts, const char *path, struct text *out)
{
    size_t longest = 0;
    char *rest = text_length(mounts) ? mounts->bytes.items : NULL;
    for (char *line; (line = strsep(&rest, "\n"));) {
        char *fields[5]; /* id, parent, device, root and mount point */
        for (size_t i = 0; i < COUNT_OF(fields); i++)
            fields[i] = strsep(&line, " ");
        if (!fields[4])
            continue;
        size_t length = strcmp(fields[4], "/") == 0 ? 0 : strlen(fields[4]);
        if (length < longest || strncmp(path, fields[4], length) != 0 ||
            (path[length] && path[length] != '/'))
            continue;
        longest = length;
        text_truncate(out, 0);
        text_addf(out, "%s %s%s", fields[2], strcmp(fields[3], "/") == 0 ? "" : fields[3],
                  path + length);
    }
}

static bool is_private(const struct profiled *program, struct text *scratch)
{
    const char *dir = text_string(&program->dir);
    if (text_starts_with(dir, "/proc/"))
        return false;
    struct text ours = {0}, theirs = {0};
    profiled_read_file(scratch, "/proc/self/mountinfo");
    write_mount_source(scratch, dir, &ours);
    profiled_read_file(scratch, "/proc/%u/mountinfo", program->pid);
    write_mount_source(scratch, dir, &theirs);
    bool differs = strcmp(text_string(&ours), text_string(&theirs)) != 0;
    text_free(&ours);
    text_free(&theirs);
    return differs;
}

/* False if it has gone meanwhile. */
static bool describe(struct profiled *program, struct text *scratch)
{
    profiled_read_file(scratch, "/proc/%u/status", program->pid);
    if (!read_effective(scratch, "\nUid:", &program->uid) ||
        !read_effective(scratch, "\nGid:", &program->gid))
        return false;
    profiled_read_file(scratch, "/proc/%u/comm", program->pid);
    snprintf(program->name, sizeof program->name, "%.*s", (int)strcspn(text_string(scratch), "\n"),
             text_string(scratch));
    find_dir(program, scratch);
    program->dir_is_private = is_private(program, scratch);

    /* The kernel gives these files to root when a program changes its user without exec. */
    char path[32];
    struct stat info;
    snprintf(path, sizeof path, "/proc/%u/status", program->pid);
    if (stat(path, &info) != 0)
        return false;
    program->is_open = info.st_uid == program->uid;
    return true;
}

void profiled_list(void (*take)(void *context, const struct profiled *program), void *context)
{
    DIR *processes = opendir("/proc");
    if (!processes)
        return;
    struct text scratch = {0};
    for (const struct dirent *entry; (entry = readdir(processes));) {
        struct profiled program = {.pid = (uint32_t)strtoul(entry->d_name, NULL, 10)};
        bool is_profiled = program.pid && has_our_thread(program.pid, &scratch);
        program.obstacle = program.pid && !is_profiled ? obstacle_of(program.pid, &scratch) : NULL;
        if ((is_profiled || program.obstacle) && describe(&program, &scratch))
            take(context, &program);
        text_free(&program.dir);
    }
    text_free(&scratch);
    closedir(processes);
}

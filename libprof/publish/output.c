/* PROF_OUTPUT: summaries appended to a file or pipe. The signals that a write can raise are blocked
 * on this thread. */
#include "libprof/publish/output.h"

#include "libprof/base/clock.h"
#include "libprof/base/settings.h"
#include "libprof/base/syscalls.h"
#include "libprof/base/warning.h"

#include <errno.h>
#include <stdio.h>

static bool are_one_file(const struct stat *one, const struct stat *other)
{
    return one->st_dev == other->st_dev && one->st_ino == other->st_ino;
}

static bool is_same_file(const char *path, const struct stat *known)
{
    struct stat now;
    return stat(path, &now) == 0 && are_one_file(&now, known);
}

static bool is_link(const char *path, struct stat *link)
{
    return lstat(path, link) == 0 && S_ISLNK(link->st_mode);
}

/* In a shared folder, another user may have put a file or a link there first: to read the
 * summaries, or to have them land in some file of ours. Devices, such as /dev/null, are root's. */
static bool is_anothers(const struct stat *file)
{
    bool system = file->st_uid == 0 && (S_ISCHR(file->st_mode) || S_ISLNK(file->st_mode));
    return file->st_uid != geteuid() && !system;
}

/* Keeps the present file if the path cannot be used. */
static void open_path(struct output *output)
{
    bool descriptor = settings.output_is_descriptor;
    const char *problem =
        descriptor ? "the program has put another file there" : "it belongs to another user";
    struct stat found;
    if (descriptor || !(is_link(output->path, &found) && is_anothers(&found))) {
        int file = sys_open(output->path, O_WRONLY | O_CREAT | O_APPEND | O_NONBLOCK | O_NOCTTY);
        if (file < 0 || sys_fstat(file, &found) != 0) {
            problem = errno == ENXIO ? "nothing reads from it" : strerror(errno);
        } else if (descriptor ? are_one_file(&found, &settings.descriptor_file)
                              : !is_anothers(&found)) {
            output_close(output);
            output->file = file;
            output->identity = found;
            return;
        }
        sys_close(file);
    }
    warn_once(WARNING_OUTPUT_OPEN, "cannot open PROF_OUTPUT %.250s: %s%s", output->path, problem,
              output->file < 0 ? "" : "; still writing to the file that had this name");
}

static void expand_path(struct output *output)
{
    struct text path = {0};
    text_add_bytes(&path, settings.output, settings.output_as_given);
    for (const char *next = settings.output + settings.output_as_given; *next; next++) {
        if (next[0] == '%' && next[1] == 'p')
            text_add_number(&path, (uint64_t)getpid());
        else
            text_add_bytes(&path, next, 1);
        next += next[0] == '%' && (next[1] == 'p' || next[1] == '%');
    }
    if (path.failed && *settings.output)
        warn_once(WARNING_OUTPUT_OPEN, "cannot open PROF_OUTPUT: there is no memory");
    /* One that is cut here is still too long to open. */
    snprintf(output->path, sizeof output->path, "%s", path.failed ? "" : text_string(&path));
    text_free(&path);
}

/* It opens the file at once, in case the program is about to give up the right to. */
void output_start(struct output *output)
{
    *output = (struct output){.file = -1};
    expand_path(output);
    if (!*output->path)
        return;
    stat("/", &output->root);
    open_path(output);
}

/* A descriptor's number may come to mean a file of the program's, and so may any path in a jail. */
static bool path_keeps_its_meaning(const struct output *output)
{
    return !settings.output_is_descriptor && is_same_file("/", &output->root);
}

/* A program that has changed user may be unable to look. */
static bool file_has_moved(const struct output *output)
{
    errno = 0;
    return !is_same_file(output->path, &output->identity) && errno != EACCES;
}

bool output_ready(struct output *output)
{
    if (*output->path && (output->file < 0 || file_has_moved(output)) &&
        path_keeps_its_meaning(output))
        open_path(output);
    return output->file >= 0;
}

/* Returns how much went out. */
static size_t write_some(const struct output *output, const struct text *bytes,
                         unsigned patience_ms, uint64_t deadline_ns)
{
    size_t written = 0;
    while (written < text_length(bytes)) {
        ssize_t more =
            sys_write(output->file, text_string(bytes) + written, text_length(bytes) - written);
        if (more > 0) {
            written += (size_t)more;
        } else if (more < 0 && errno != EAGAIN) {
            warn_once(WARNING_OUTPUT_WRITE, "cannot write to PROF_OUTPUT %.250s: %m", output->path);
            break;
        } else if (clock_monotonic_ns() >= deadline_ns ||
                   sys_poll(&(struct pollfd){output->file, POLLOUT, 0}, patience_ms) == 0) {
            break;
        }
    }
    return written;
}

void output_append(struct output *output, const struct text *line, unsigned patience_ms, bool last)
{
    if (output->file < 0)
        return;
    uint64_t deadline_ns = last ? UINT64_MAX : clock_monotonic_ns() + patience_ms * NS_PER_MS;
    struct text *rest = &output->rest;
    text_drop(rest, write_some(output, rest, patience_ms, deadline_ns));
    bool dropped = text_length(rest);
    if (!dropped) {
        text_free(rest);
        text_add(rest, text_string(line) + write_some(output, line, patience_ms, deadline_ns));
    }
    if (dropped || (last && text_length(rest)))
        warn_once(WARNING_OUTPUT_WRITE,
                  "PROF_OUTPUT %.250s is not being read; summaries are dropped", output->path);
}

void output_close(struct output *output)
{
    if (output->file >= 0)
        sys_close(output->file);
    text_free(&output->rest);
}

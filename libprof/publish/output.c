/* PROF_OUTPUT: summaries appended to a file or pipe. The signals that a write can raise are blocked
 * on this thread. */
#include "libprof/publish/output.h"

#include "libprof/base/clock.h"
#include "libprof/base/settings.h"
#include "libprof/base/warning.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

enum {
    PATIENCE_MS = 20
}; /* with a pipe's reader, for each line */

void output_start(struct output *output)
{
    *output = (struct output){.file = -1};
    struct text path = {0};
    text_add_bytes(&path, settings.output, settings.output_as_given);
    for (const char *next = settings.output + settings.output_as_given; *next; next++) {
        if (next[0] == '%' && next[1] == 'p')
            text_add_number(&path, (uint64_t)getpid());
        else
            text_add_bytes(&path, next, 1);
        next += next[0] == '%' && (next[1] == 'p' || next[1] == '%');
    }
    /* One that is cut here is still too long to open. */
    snprintf(output->path, sizeof output->path, "%s", path.failed ? "" : text_string(&path));
    text_free(&path);
    output_ready(output); /* at once, in case the program is about to give up the right to */
}

/* Where we share the program's table, it may have closed our descriptor and used the number. */
static bool still_ours(const struct output *output)
{
    struct stat now;
    return output->file >= 0 && fstat(output->file, &now) == 0 &&
           now.st_dev == output->identity.st_dev && now.st_ino == output->identity.st_ino;
}

bool output_ready(struct output *output)
{
    if (!*output->path || still_ours(output))
        return *output->path;
    output->file =
        open(output->path, O_WRONLY | O_CREAT | O_APPEND | O_NONBLOCK | O_NOCTTY | O_CLOEXEC, 0600);
    if (output->file >= 0)
        return fstat(output->file, &output->identity) == 0;
    warn_once(WARNING_OUTPUT, "cannot open PROF_OUTPUT %.250s: %s", output->path,
              errno == ENXIO ? "nothing reads from it" : strerror(errno));
    return false;
}

/* Returns how much went out. */
static size_t write_some(const struct output *output, const char *bytes, size_t length,
                         uint64_t deadline_ns)
{
    size_t written = 0;
    while (written < length) {
        ssize_t more = write(output->file, bytes + written, length - written);
        if (more > 0) {
            written += (size_t)more;
            continue;
        }
        bool blocked = more == 0 || errno == EAGAIN;
        int wait_ms = (int)(saturating_sub(deadline_ns, clock_monotonic_ns()) / NS_PER_MS);
        if (!blocked)
            warn_once(WARNING_OUTPUT, "cannot write to PROF_OUTPUT %.250s: %m", output->path);
        if (!blocked || !wait_ms ||
            poll(&(struct pollfd){output->file, POLLOUT, 0}, 1, wait_ms) <= 0)
            break;
    }
    return written;
}

/* Sends what it can of the bytes, and keeps the rest. They may be the present rest. */
static void send_or_keep(struct output *output, const struct text *bytes, uint64_t deadline_ns)
{
    size_t written = write_some(output, text_string(bytes), text_length(bytes), deadline_ns);
    struct text rest = {0};
    if (written < text_length(bytes))
        text_add(&rest, text_string(bytes) + written);
    text_free(&output->rest);
    output->rest = rest;
}

static void complain_if_stuck(const struct output *output)
{
    if (text_length(&output->rest))
        warn_once(WARNING_OUTPUT, "PROF_OUTPUT %.250s is not being read; summaries are dropped",
                  output->path);
}

void output_append(struct output *output, const struct text *line)
{
    if (!still_ours(output))
        return;
    uint64_t deadline_ns = clock_monotonic_ns() + PATIENCE_MS * NS_PER_MS;
    send_or_keep(output, &output->rest, deadline_ns);
    complain_if_stuck(output);
    if (!text_length(&output->rest))
        send_or_keep(output, line, deadline_ns);
}

void output_close(struct output *output)
{
    if (still_ours(output)) {
        send_or_keep(output, &output->rest, clock_monotonic_ns() + PATIENCE_MS * NS_PER_MS);
        complain_if_stuck(output);
        close(output->file);
    }
    text_free(&output->rest);
}

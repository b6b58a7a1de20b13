/* What every kind of source may do with its source. */
#include "viewer/source/source.h"

#include "viewer/base/or_die.h"

#include <errno.h>
#include <poll.h>
#include <stdarg.h>
#include <sys/epoll.h>
#include <unistd.h>

void source_label(struct source *source, const char *format, ...)
{
    text_truncate(&source->label, 0);
    va_list arguments;
    va_start(arguments, format);
    text_vaddf_printable(&source->label, format, arguments);
    va_end(arguments);
    source->status.label = text_string(&source->label);
}

void source_warn(struct source *source, const char *format, ...)
{
    text_addf(&source->problems, "%s: ", source->status.label);
    va_list arguments;
    va_start(arguments, format);
    text_vaddf_printable(&source->problems, format, arguments);
    va_end(arguments);
    text_add_bytes(&source->problems, "", 1);
    or_die(!source->problems.failed);
}

void source_end(struct source *source, enum source_link link)
{
    source->status.link = link;
    source->exhausted = true;
}

/* This fails for a regular file, which needs no watching: it never keeps a reader waiting. */
void source_watch(const struct source *source, int descriptor)
{
    epoll_ctl(source->poller, EPOLL_CTL_ADD, descriptor, &(struct epoll_event){.events = EPOLLIN});
}

void source_unwatch(const struct source *source, int descriptor)
{
    epoll_ctl(source->poller, EPOLL_CTL_DEL, descriptor, NULL);
}

ssize_t source_read(struct source *source, int descriptor)
{
    /* Standard input is shared with other programs, so it cannot be made non-blocking. */
    if (poll(&(struct pollfd){.fd = descriptor, .events = POLLIN}, 1, 0) < 1) {
        errno = EAGAIN;
        return -1;
    }
    char bytes[128 << 10];
    ssize_t length = read(descriptor, bytes, sizeof bytes);
    if (length > 0) {
        source->fetched_ns = monotonic_ns();
        if (!splitter_is_midway(&source->splitter))
            source->began_ns = source->fetched_ns;
        splitter_add(&source->splitter, bytes, (size_t)length);
        source->status.bytes_read += (uint64_t)length;
    }
    return length;
}

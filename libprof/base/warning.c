/* The library's only output: one line, once, for each thing that is wrong with its set-up. */
#include "libprof/base/warning.h"

#include "libprof/base/guard.h"
#include "protocol/containers/text.h"

#include <poll.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum state {
    UNUSED,
    WRITING,
    WAITING,
    PRINTED,
};

static struct warning {
    enum state state;
    char line[400];
} warnings[WARNING_COUNT];

static struct stat first_stderr;

__attribute__((constructor(101))) static void note_stderr(void)
{
    GUARDED;
    fstat(STDERR_FILENO, &first_stderr);
}

void warn_once(enum warning_topic topic, const char *format, ...)
{
    struct warning *warning = &warnings[topic];
    enum state unused = UNUSED;
    if (!COMPARE_SWAP(warning->state, &unused, WRITING))
        return;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(warning->line, sizeof warning->line, format, arguments);
    va_end(arguments);
    STORE_RELEASE(warning->state, WAITING);
}

bool warnings_waiting(void)
{
    for (size_t topic = 0; topic < WARNING_COUNT; topic++)
        if (LOAD(warnings[topic].state) == WAITING)
            return true;
    return false;
}

/* Descriptor 2 may by now be one of the program's own files, or a full or broken pipe. */
static bool stderr_usable(void)
{
    struct stat now;
    struct pollfd ready = {.fd = STDERR_FILENO, .events = POLLOUT};
    return fstat(STDERR_FILENO, &now) == 0 && now.st_dev == first_stderr.st_dev &&
           now.st_ino == first_stderr.st_ino && poll(&ready, 1, 0) == 1 && ready.revents == POLLOUT;
}

void warnings_print(void)
{
    for (size_t topic = 0; topic < WARNING_COUNT; topic++) {
        enum state waiting = WAITING;
        if (!COMPARE_SWAP(warnings[topic].state, &waiting, PRINTED) || !stderr_usable())
            continue;
        /* Large enough never to grow, as the warning may be that there is no memory. */
        char bytes[5 * sizeof warnings->line];
        struct text line = {.bytes = {bytes, 0, sizeof bytes}};
        text_add(&line, "libprof: ");
        text_add_printable(&line, warnings[topic].line);
        text_add(&line, "\n");
        /* Not through stdio, whose lock and buffer are the program's. */
        (void)!write(STDERR_FILENO, text_string(&line), text_length(&line));
    }
}

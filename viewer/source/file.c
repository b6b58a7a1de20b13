/* A recording as a source: a file, a pipe or standard input. */
#include "viewer/source/source.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

/* Refuses at its first bytes what would otherwise be searched to its end in vain. */
static void check_start(struct source *source)
{
    const char *bytes = text_string(&source->splitter.input);
    size_t length = text_length(&source->splitter.input);
    if (strncmp(bytes, "\xff\xfe", 2) == 0 || strncmp(bytes, "\xfe\xff", 2) == 0)
        source_fail(source, "is UTF-16 text: convert it with iconv -f UTF-16 -t UTF-8");
    else if (strncmp(bytes, "\x1f\x8b", 2) == 0)
        source_fail(source, "is compressed: pipe it through zcat, and name - as the source");
    else if (strcmp(bytes, "SQLite format 3") == 0)
        source_fail(source, "is a database, not a recording: try profview history --db");
    else if (strlen(bytes) < length && *bytes != '{' &&
             !memmem(bytes, length, "\n" SUMMARY_OPENING, strlen("\n" SUMMARY_OPENING)))
        source_fail(source, "is a binary file, not a recording");
}

static bool file_fetch(struct source *source)
{
    int descriptor = *(int *)source->state;
    ssize_t length = source_read(source, descriptor);
    if (length < 0 && (errno == EAGAIN || errno == EINTR))
        return false;
    if (length < 0) {
        source_fail(source, "cannot be read: %s", strerror(errno));
    } else if (length == 0) {
        splitter_end(&source->splitter);
        source->exhausted = true;
    } else if (source->status.bytes_read == (uint64_t)length) {
        check_start(source);
    }
    return true;
}

static void file_close(struct source *source)
{
    int descriptor = *(int *)source->state;
    if (descriptor < 0)
        return;
    source_unwatch(source, descriptor);
    close(descriptor);
}

/* Another scheme, or HOST:PORT or USER@HOST with none. */
static bool looks_remote(const char *name)
{
    return strstr(name, "://") || (strpbrk(name, ":@") && !strchr(name, '/'));
}

static void file_open(struct source *source, const char *path)
{
    bool is_stdin = strcmp(path, "-") == 0;
    if (is_stdin)
        source_label(source, "standard input");
    /* Without O_NONBLOCK, opening a named pipe would wait for its writer. */
    int descriptor = is_stdin ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                              : open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC | O_NOCTTY);
    *(int *)source->state = descriptor;
    struct stat info;
    if (descriptor < 0 && errno == ENOENT && looks_remote(path))
        source_fail(
            source,
            "no such file; for another machine, write ssh://[USER@]HOST or tcp://HOST:PORT");
    else if (descriptor < 0 || fstat(descriptor, &info) != 0)
        source_fail(source, "%s", strerror(errno));
    else if (S_ISDIR(info.st_mode))
        source_fail(source, "is a folder: name the recordings in it");
    else if (isatty(descriptor))
        source_fail(source, "is a terminal: pipe a recording in, or name its file");
    else if (S_ISREG(info.st_mode))
        source->status.size = (uint64_t)info.st_size;
    else
        source_watch(source, descriptor);
}

const struct source_kind file_kind = {
    .state_size = sizeof(int), /* the descriptor */
    .open = file_open,
    .fetch = file_fetch,
    .close = file_close,
};

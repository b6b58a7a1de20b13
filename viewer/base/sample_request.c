/* How a viewer asks for call stacks to be sampled. */
#include "viewer/base/sample_request.h"

#include <errno.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#define OPENING "sample "
#define RUN_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-"

enum {
    MAX_RUN_BYTES = 64,
    MAX_LINE_BYTES = sizeof OPENING + SAMPLE_REQUEST_MAX_RUNS * (MAX_RUN_BYTES + 1UL),
};

/* 0 unless the text starts with an id that `end` follows. */
static size_t run_length(const char *text, char end)
{
    size_t length = strspn(text, RUN_CHARACTERS);
    return length <= MAX_RUN_BYTES && text[length] == end ? length : 0;
}

bool sample_request_allows(const char *run)
{
    return run_length(run, '\0');
}

/* A local socket takes a message this short whole, or not at all. */
void sample_request_send(int socket, const char *runs)
{
    struct text line = {0};
    text_addf(&line, OPENING "%s\n", runs);
    send(socket, text_string(&line), text_length(&line), MSG_DONTWAIT | MSG_NOSIGNAL);
    text_free(&line);
}

static bool is_request(const char *line)
{
    if (!text_starts_with(line, OPENING))
        return false;
    line += strlen(OPENING);
    for (int count = 0; count < SAMPLE_REQUEST_MAX_RUNS && run_length(line, ' '); count++)
        line += run_length(line, ' ') + 1;
    return *line == '\n';
}

const char *sample_request_read(struct sample_request_reader *reader, int descriptor)
{
    if (reader->ended || poll(&(struct pollfd){descriptor, POLLIN, 0}, 1, 0) < 1)
        return NULL;
    char bytes[4 * MAX_LINE_BYTES];
    ssize_t length = read(descriptor, bytes, sizeof bytes);
    if (length <= 0) {
        reader->ended = !length || (errno != EINTR && errno != EAGAIN);
        return NULL;
    }
    text_add_bytes(&reader->input, bytes, (size_t)length);

    bool found = false;
    const char *start = text_string(&reader->input), *line = start;
    const char *stop = start + text_length(&reader->input);
    for (const char *end; (end = memchr(line, '\n', (size_t)(stop - line))); line = end + 1) {
        if (!reader->skipping && is_request(line)) {
            text_truncate(&reader->runs, 0);
            text_add_bytes(&reader->runs, line + strlen(OPENING),
                           (size_t)(end - line) - strlen(OPENING));
            found = true;
        }
        reader->skipping = false;
    }
    reader->skipping |= stop - line > MAX_LINE_BYTES;
    text_drop(&reader->input, (size_t)((reader->skipping ? stop : line) - start));
    return found ? text_string(&reader->runs) : NULL;
}

void sample_request_reader_free(struct sample_request_reader *reader)
{
    text_free(&reader->input);
    text_free(&reader->runs);
}

/* What all kinds of source share: the way from fetched bytes to events. */
#include "viewer/source/source.h"

#include "viewer/base/or_die.h"
#include "viewer/source/scratch.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <unistd.h>

enum {
    MAX_HELD_SKIPS = 8
};

void source_label(struct source *source, const char *label)
{
    text_add_printable(&source->label, label);
    source->status.label = text_string(&source->label);
}

void source_say(struct source *source, const char *format, ...)
{
    text_addf(&source->notices, "%s: ", source->status.label);
    va_list arguments;
    va_start(arguments, format);
    text_vaddf_printable(&source->notices, format, arguments);
    va_end(arguments);
    text_add_bytes(&source->notices, "", 1);
    or_die(!source->notices.failed);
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
        splitter_add(&source->splitter, bytes, (size_t)length);
        source->status.bytes_read += (uint64_t)length;
        source->fetched_ns = monotonic_ns();
    }
    return length;
}

static void source_close(struct source *source)
{
    if (source->kind)
        source->kind->close(source);
    source->kind = NULL;
    splitter_free(&source->splitter);
}

void source_free(struct source *source)
{
    source_close(source);
    text_free(&source->label);
    text_free(&source->notices);
    text_free(&source->held);
}

static bool take_notice(struct source *source, struct source_event *event)
{
    if (source->notices_taken == text_length(&source->notices)) {
        text_truncate(&source->notices, 0);
        source->notices_taken = 0;
        return false;
    }
    const char *message = text_string(&source->notices) + source->notices_taken;
    source->notices_taken += strlen(message) + 1;
    bool is_last = source->notices_taken == text_length(&source->notices);
    *event = (struct source_event){
        .problem = message,
        .fatal = is_last && source->status.link == LINK_FAILED,
    };
    return true;
}

/* A file that is no recording at all gets one line at its end, and not one for each of its own. */
static void report_skip(struct source *source, const struct piece *piece)
{
    if (source->status.live)
        source_say(source, "skipped a message: %s", piece->error);
    else if (source->summaries || !source->status.size)
        source_say(source, "skipped line %" PRIu64 ": %s", piece->line, piece->error);
    else if (source->skips_held++ < MAX_HELD_SKIPS)
        text_addf(&source->held, "line %" PRIu64 ": %s%c", piece->line, piece->error, '\0');
}

static void report_held_skips(struct source *source)
{
    const char *skip = text_string(&source->held), *end = skip + text_length(&source->held);
    for (; skip < end; skip += strlen(skip) + 1)
        source_say(source, "skipped %s", skip);
    if (source->skips_held > MAX_HELD_SKIPS)
        source_say(source, "skipped %" PRIu64 " more before its first summary",
                   source->skips_held - MAX_HELD_SKIPS);
}

/* Every byte has been split. */
static void finish(struct source *source)
{
    source_close(source);
    if (source->status.link == LINK_FAILED)
        return;
    if (source->summaries)
        source_end(source, LINK_ENDED);
    else if (source->skips_held)
        source_fail(source, "holds no summary (%s)", text_string(&source->held));
    else
        source_fail(source, source->status.bytes_read ? "holds no summary" : "is empty");
}

static enum source_step take_piece(struct source *source, const struct piece *piece,
                                   struct source_event *event)
{
    if (!piece->summary) {
        report_skip(source, piece);
        return STEP_AGAIN;
    }
    if (!source->summaries++)
        report_held_skips(source);
    event->arrival = (struct arrival){
        .summary = piece->summary,
        .json = piece->json,
        .json_length = piece->json_length,
        .recorded = !source->status.live,
        .received_ns = source->fetched_ns,
    };
    return STEP_EVENT;
}

static bool split(struct source *source, struct piece *piece)
{
    scratch_begin();
    bool found = splitter_next(&source->splitter, piece);
    scratch_end();
    return found;
}

enum source_step source_step(struct source *source, struct source_event *event)
{
    if (take_notice(source, event))
        return STEP_EVENT;
    if (!source->kind)
        return STEP_DRY;
    struct piece piece;
    if (source->status.link != LINK_FAILED && split(source, &piece))
        return take_piece(source, &piece, event);
    if (source->exhausted) {
        finish(source);
        return STEP_AGAIN;
    }
    if (source->stopped && !source->kind->stop)
        return STEP_DRY;
    source->waiting = !source->kind->fetch(source);
    return source->waiting && !text_length(&source->notices) ? STEP_DRY : STEP_AGAIN;
}

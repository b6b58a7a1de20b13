/* One source, as sources.c and the kinds of source see it. A kind only fetches bytes. */
#pragma once

#include "viewer/source/sources.h"
#include "viewer/source/splitter.h"

struct source;

struct source_kind {
    /* Gives the splitter more, or its end, and looks after the link. Never waits. False if there
     * was nothing to give. */
    bool (*fetch)(struct source *source);
    /* Waits a little for the first word on the link, once all sources are open. May be NULL. */
    void (*await)(struct source *source);
    /* Lets `fetch` give only what has already arrived. If NULL, it is not called again. */
    void (*stop)(struct source *source);
    void (*close)(struct source *source);
};

struct source {
    const struct source_kind *kind; /* NULL once there is nothing to close */
    void *state;                    /* the kind's */
    int poller;                     /* an epoll descriptor, for source_watch */
    struct text label;
    struct source_status status;

    struct splitter splitter;
    uint64_t fetched_ns; /* when the splitter's latest bytes arrived */
    bool stopped;
    bool exhausted; /* no more bytes will come */
    bool waiting;   /* the latest fetch found nothing */
    uint64_t summaries;

    struct text notices; /* lines for the user, each ended by a NUL */
    size_t notices_taken;
    struct text held; /* skips, told only once a file proves to be a recording */
    uint64_t skips_held;
};

/* Each sets the label, and either the kind or LINK_FAILED. */
void file_open(struct source *source, const char *path);
void local_open(struct source *source);
void ssh_open(struct source *source, const char *url, const char *command);
void tcp_open(struct source *source, const char *url);
void tcp_listen(struct source *source, const char *address);

void source_label(struct source *source, const char *label);

/* These queue a line for the user, after the label. source_fail also ends the source. */
void source_say(struct source *source, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
#define source_fail(source, ...) (source_say(source, __VA_ARGS__), source_end(source, LINK_FAILED))
void source_end(struct source *source, enum source_link link);

/* Makes sources_descriptor readable whenever this one is, until it is closed or unwatched. */
void source_watch(const struct source *source, int descriptor);
void source_unwatch(const struct source *source, int descriptor);

/* Moves what can be read without waiting into the splitter. Returns as read does. */
ssize_t source_read(struct source *source, int descriptor);

enum source_step {
    STEP_EVENT,
    STEP_AGAIN, /* it got somewhere, but has no event yet */
    STEP_DRY,
};

enum source_step source_step(struct source *source, struct source_event *event);
void source_free(struct source *source);

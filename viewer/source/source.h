/* One source, and what every kind of source may do with it. A kind only fetches bytes. */
#pragma once

#include "viewer/source/event.h"
#include "viewer/source/monotonic.h"
#include "viewer/source/splitter.h"

#include <sys/types.h>

struct source {
    const struct source_kind *kind; /* NULL once it is closed */
    void *state;                    /* the kind's */
    const char *remote_command;     /* NULL for the default */
    int poller;                     /* an epoll descriptor, for source_watch */
    struct text label;
    struct source_status status;

    struct splitter splitter;
    uint64_t began_ns;   /* when the next summary's first byte arrived */
    uint64_t fetched_ns; /* when the splitter's latest bytes did */
    bool stopped;
    bool exhausted; /* no more bytes will come */
    bool waiting;   /* the latest fetch found nothing */
    uint64_t summaries;

    struct text problems; /* lines for the user, each ended by a NUL */
    size_t problems_taken;
    struct text held; /* skips, told only once a file proves to be a recording */
    uint64_t skips_held;
};

struct source_kind {
    size_t state_size; /* `open` gets the state zeroed */
    bool live;
    /* May change the label, which is the name at first, and may fail the source. `close` is called
     * either way. */
    void (*open)(struct source *source, const char *name);
    /* Waits a little to learn whether the link is up, once all sources are open. May be NULL. */
    void (*await)(struct source *source);
    /* Gives the splitter more, or its end, and keeps the link up. False if there was nothing to
     * give. It never waits, unless the source is stopped. */
    bool (*fetch)(struct source *source);
    /* Lets `fetch` give only what has already arrived. If NULL, it is not called again. */
    void (*stop)(struct source *source);
    /* Passes on a request of sample_request.h. NULL where the user is not known to be the
     * programs' own. */
    void (*sample)(struct source *source, const char *runs);
    void (*close)(struct source *source);
};

extern const struct source_kind file_kind, local_kind, tcp_kind, listen_kind, ssh_kind;

void source_label(struct source *source, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* These queue a line for the user, after the label. source_fail also ends the source. */
void source_warn(struct source *source, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
#define source_fail(source, ...) (source_warn(source, __VA_ARGS__), source_end(source, LINK_FAILED))
void source_end(struct source *source, enum source_link link);

/* Wakes the command whenever this descriptor is readable, until it is closed or unwatched. */
void source_watch(const struct source *source, int descriptor);
void source_unwatch(const struct source *source, int descriptor);

/* Moves what can be read without waiting into the splitter. Returns as read does. */
ssize_t source_read(struct source *source, int descriptor);

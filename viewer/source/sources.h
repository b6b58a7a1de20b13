/* Where summaries come from: files, stdin, local programs, ssh, relays and listeners, in any mix,
 * behind one descriptor to poll. */
#pragma once

#include "viewer/model/fleet.h"
#include "viewer/source/monotonic.h"

/* How a relay's line on each live source starts. Through ssh, it tells that the link is up. */
#define RELAY_GREETING "relaying "

struct source_options {
    ARRAY(const char *) sources; /* FILE, -, local, ssh://..., tcp://...; none at all means local */
    ARRAY(const char *) listen;
    const char *remote_command; /* NULL for the default */
    const char *name;           /* only processes with this name, unless NULL */
    uint32_t pid;               /* only this pid, unless 0 */
};

/* A summary; or a problem, such as something skipped or a link lost, after which the rest goes on.
 * The texts are valid until the next sources_next. */
struct source_event {
    struct arrival arrival; /* its summary is for fleet_add; NULL in a problem */
    const char *problem;    /* one printable line that names the source and the cause */
    bool fatal;             /* the problem has made its source LINK_FAILED */
};

enum source_link {
    LINK_UP,
    LINK_LOST, /* and being tried again */
    LINK_ENDED,
    LINK_FAILED,
};

/* One source, as a user would want it listed. */
struct source_status {
    const char *label; /* printable: "local (/tmp/libprof-1000, user ann)", "tcp://host:7600" */
    enum source_link link;
    bool live;                 /* not a file */
    uint64_t bytes_read, size; /* of a file, for a progress bar; the size is 0 if unknown */
};

struct sources;

/* Opens them all, and lets ssh ask its questions, so call it before taking over the terminal.
 * A source that cannot be opened is LINK_FAILED and gives a problem. */
struct sources *sources_open(const struct source_options *options);
void sources_close(struct sources *sources);

/* Takes the next event without waiting. Files are read as events are taken, in constant memory. */
bool sources_next(struct sources *sources, struct source_event *event);

/* Reads no more. sources_next then gives only what live sources had already delivered. */
void sources_stop(struct sources *sources);

/* Readable when sources_next may have an event. Call sources_next twice a second regardless. */
int sources_descriptor(const struct sources *sources);

size_t sources_count(const struct sources *sources);
struct source_status sources_status(const struct sources *sources, size_t index);

/* Whether every source has ended or failed, and every event has been taken. */
bool sources_finished(const struct sources *sources);

/* Sets `vanished` on the processes that are known to be no more. Call it at least once a second,
 * and before reading states: it is also how the fleet learns that the viewer was suspended. */
void sources_mark_vanished(const struct sources *sources, struct fleet *fleet);

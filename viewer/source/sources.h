/* Where summaries come from: files, stdin, local programs, ssh, relays and listeners, in any mix,
 * behind one descriptor to poll. */
#pragma once

#include "viewer/source/event.h"
#include "viewer/source/monotonic.h"

struct source_options {
    ARRAY(const char *) sources; /* FILE, -, local, ssh://..., tcp://...; none at all means local */
    ARRAY(const char *) listen;
    const char *remote_command; /* NULL for the default */
    const char *name;           /* only processes with this name, unless NULL */
    uint32_t pid;               /* only this pid, unless 0 */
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

/* Asks these runs, and no others, to sample call stacks for a while: see sample_request.h. */
void sources_sample(const struct sources *sources, const char *runs);

/* Readable when sources_next may have an event. Call sources_next twice a second regardless. */
int sources_descriptor(const struct sources *sources);

size_t sources_count(const struct sources *sources);
struct source_status sources_status(const struct sources *sources, size_t index);

/* For when nothing has been found: if the local source is being watched, adds printable lines on
 * the profiled programs that it cannot hear, with the command that would. It takes some ms. */
void sources_write_unseen(const struct sources *sources, struct text *out);

/* Whether every source has ended or failed, and every event has been taken. */
bool sources_finished(const struct sources *sources);

/* Sets `vanished` on the processes that are known to have gone. Call it at least once a second,
 * and before reading states: it is also how the fleet learns that the viewer was suspended. */
void sources_mark_vanished(const struct sources *sources, struct fleet *fleet);

/* The sending end of a relay: a TCP socket that serves viewers, or that dials a collector. */
#pragma once

#include "viewer/source/carrier.h"
#include "viewer/source/sources.h"

/* Set `carrier` with carrier_open, and the two callbacks; leave the rest zero. */
struct outlet {
    struct carrier carrier;
    void (*say)(const struct outlet *outlet, const char *news);
    bool (*interrupted)(void);
    struct text unsent; /* whole lines, but for the first once `midway` */
    bool midway;
    uint64_t peer_seen_ns;
    /* The last summaries that went to a collector lately, in two generations. A link is found to
     * be lost only some seconds after it was, so they go again when it is back. */
    struct text newer, older;
    uint64_t newer_since_ns;
    enum {
        RECORDING_NONE,
        RECORDING_STARTED,
        RECORDING_BROKEN, /* the link went down after that, with whatever was under way */
    } recording;
};

/* Starts the socket, and returns once it is known to be up or down. */
void outlet_start(struct outlet *outlet);

/* Sends a summary, waiting while the link is slow. While there is no peer, a recorded summary waits
 * for one, a live last summary is kept for it, and any other is left for its successor to make
 * good. False if an interruption ended the wait. */
bool outlet_send(struct outlet *outlet, const struct arrival *arrival);

/* Call it several times a second. */
void outlet_tend(struct outlet *outlet);

/* Lets what was sent arrive. False, having said so, if a collector has missed something. */
bool outlet_close(struct outlet *outlet);

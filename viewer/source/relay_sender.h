/* The sending end of a relay: a TCP socket that serves viewers, or that dials a collector. */
#pragma once

#include "viewer/model/fleet.h"
#include "viewer/source/socket_helper.h"

/* Set the two callbacks, and leave the rest zero. */
struct relay_sender {
    void (*warn)(const char *address, const char *message);
    bool (*interrupted)(void);

    struct socket_helper helper;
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

/* Returns once the socket is known to be up or down. False, having warned, if the address will not
 * do. Close it either way. */
bool relay_sender_open(struct relay_sender *sender, enum wire_role role, const char *address);

/* Sends a summary's line, waiting while the link is slow. While there is no peer, a recorded
 * summary waits for one, a live last summary is kept for it, and any other is dropped, as the next
 * one holds its totals. False if an interruption ended the wait. */
bool relay_sender_send(struct relay_sender *sender, const struct arrival *arrival,
                       const char *line);

/* Call it several times a second. */
void relay_sender_maintain(struct relay_sender *sender);

/* Lets what was sent arrive. False, having warned, if a collector has missed something. */
bool relay_sender_close(struct relay_sender *sender);

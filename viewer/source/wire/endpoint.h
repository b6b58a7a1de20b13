/* Keeps a nanomsg socket bound or connected, and tells the helper's parent of the link. */
#pragma once

#include "viewer/source/wire/interface.h"
#include "viewer/source/wire/local_socket.h"

enum {
    ENDPOINT_HEARTBEAT_MS = 1000 /* a relay with nothing to say sends an empty message so often */
};

/* Set the first three, and leave the rest zero. */
struct endpoint {
    int socket;
    enum wire_role role;
    const char *address;

    int id; /* nanomsg's, or 0 */
    struct local_socket local;
    uint64_t maintained_ns, dialed_ns, failures_before;
    int receiving_ms; /* for how long bytes have been coming without completing a message */
    bool up;
    bool told; /* the parent has been sent a first status */
};

/* Returns how long, in ms, the next call may wait. Ends the process, having told why, if the
 * address cannot be bound. */
int endpoint_maintain(struct endpoint *endpoint);

/* Call it for each message. The least time that it took from its first byte to its last. */
uint64_t endpoint_take_transit_ns(struct endpoint *endpoint);

/* Keeps a nanomsg socket bound or connected, and tells the wire process's parent of the link. */
#pragma once

#include "viewer/source/wire/wire.h"

#include <stdint.h>

enum {
    ENDPOINT_TEND_MS = 50,        /* how often to call endpoint_tend */
    ENDPOINT_HEARTBEAT_MS = 1000, /* a relay with nothing to say sends an empty message so often */
};

/* Set the first three, and leave the rest zero. */
struct endpoint {
    int socket;
    enum wire_role role;
    const char *address;
    uint64_t heard_ns; /* when a message last came; the receiver keeps it up to date */
    bool up;

    int id; /* nanomsg's, or 0 */
    uint64_t dialed_ns, failures_before;
    bool told; /* whether it is up or down */
};

/* False, having told why, if the address cannot be bound. */
bool endpoint_open(struct endpoint *endpoint);
void endpoint_tend(struct endpoint *endpoint);

/* Sends the parent a note. */
void endpoint_tell(enum wire_note note, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

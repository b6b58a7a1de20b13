/* The PUB socket. It only ever connects, and exists only while there is someone to connect to. */
#pragma once

#include "libprof/publish/peers.h"
#include "libprof/publish/subscribers.h"

struct transport {
    int socket; /* -1 while there is none */
    bool private_table;
    uint64_t cramped_ns; /* since when there has been no room for a socket, or 0 */
    uint64_t sent_ns, dialled_ns, redial_ns;
    size_t sent_bytes;
    uint64_t refusals_before; /* the socket's count, when it last dialled */
    struct subscribers subscribers;
    struct peers peers;
};

enum audience {
    AUDIENCE_NONE,
    AUDIENCE_PRESENT,
    AUDIENCE_NEEDS_SHARED_TABLE, /* the program uses nanomsg too */
};

void transport_start(struct transport *transport, bool private_table);

/* Connects to those who have come, and lets go of those who have left. */
enum audience transport_refresh(struct transport *transport, bool last);

/* Connects again first, if the socket has been closed for a fork since the refresh. */
void transport_send(struct transport *transport, const struct text *message);

/* First gives the latest message time to be read: a good while if it is the `last`. */
void transport_close(struct transport *transport, bool last);

/* The TCP sockets of this process, which in the wire process are all nanomsg's. nanomsg offers no
 * keep-alive, and no way to ask whether a peer has room for a message; the kernel does. */
#pragma once

#include <stddef.h>

/* Has the kernel give up on a peer that stays unreachable for some seconds. */
void peers_keep_alive(void);

/* The connections that are established. */
size_t peers_count(void);

/* For how long a peer is waited for. */
enum peer_kind {
    PEER_VIEWER,    /* while it reads, and does not keep holding others up */
    PEER_COLLECTOR, /* while it is connected */
};

/* A publisher skips a peer that is still taking the last message. This waits until each has room
 * for PEERS_ROOM_BYTES. */
enum {
    PEERS_ROOM_BYTES = 64 << 10
};
void peers_await_room(enum peer_kind kind);

/* Waits until each peer has acknowledged all that was sent. */
void peers_await_delivery(enum peer_kind kind);

/* The kernel's sockets under nanomsg's, which in the helper are all that there are. nanomsg offers
 * no keep-alive, and no way to ask whether a peer has room for a message; the kernel does. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Has the kernel give up on a TCP peer that stays unreachable for some seconds, also on those that
 * a listener accepts later. Lengthens listeners' backlogs: nanomsg's 10 turn away programs that
 * start together, and a short one never tries again. */
void connections_configure(void);

/* The TCP connections that are established. */
size_t connections_count(void);

/* Since any of those last brought a byte; UINT32_MAX if there are none. */
uint32_t connections_quiet_ms(void);

/* For how long a peer is waited for. */
enum peer_kind {
    PEER_VIEWER,    /* while it reads, and does not keep holding others up */
    PEER_COLLECTOR, /* while it is connected */
};

/* A publisher skips a peer that is still taking the last message. This waits until each has room
 * for CONNECTION_ROOM_BYTES. */
enum {
    CONNECTION_ROOM_BYTES = 64 << 10
};
void connections_await_room(enum peer_kind kind);

/* Waits until each peer has acknowledged all that was sent. */
void connections_await_delivery(enum peer_kind kind);

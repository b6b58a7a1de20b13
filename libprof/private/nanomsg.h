/* The PUB socket, on a private copy of nanomsg that has no thread and cannot abort the program.
 * Where nanomsg would abort, the socket is closed instead. All of this is for one thread. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Opens the socket unless it is open. The calls below do nothing while it is closed. */
bool nanomsg_open(void);
bool nanomsg_is_open(void);
void nanomsg_close(void);

/* In a fork child: forgets the parent's socket, whose descriptors the child does not have. */
void nanomsg_after_fork(void);

/* The address has no host name in it. Returns an endpoint, or -1. */
int nanomsg_connect(const char *address, int retry_ms);
void nanomsg_disconnect(int endpoint);

/* A peer that is still taking the previous message misses this one. */
void nanomsg_send(const char *bytes, size_t length);

/* Does what nanomsg's thread would: connects, shakes hands and writes. It waits at most this long
 * for something to do, and returns whether there was anything. */
bool nanomsg_run(int wait_ms);

enum link_state {
    LINK_DOWN,
    LINK_CONNECTING,
    LINK_UP,
};

enum link_state nanomsg_link(const char *address);

/* Whether some link is being set up, and whether a message is only partly written. */
bool nanomsg_is_connecting(void);
bool nanomsg_is_writing(void);

/* Call it after the last message, between runs, until it returns true: then every peer has the
 * message, or is sure to get it. No new connection is made from the first call on. */
bool nanomsg_finish(void);

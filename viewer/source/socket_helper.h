/* A nanomsg socket, kept in a process of its own. nanomsg aborts on some things that a peer sends,
 * and at times when a peer merely hangs up. That ends only the helper, which is started again.
 * The process is profview itself, running the code in wire/. */
#pragma once

#include "viewer/source/child.h"
#include "viewer/source/wire/interface.h"

/* Set the first three, and leave the rest zero. */
struct socket_helper {
    enum wire_role role;
    void (*report)(void *context, const char *message); /* gets each line for the user */
    void *context;

    struct text address; /* "tcp://HOST:PORT" or the local folder; as given, if that is wrong */
    struct child child;
    uint64_t started_ns;
    bool up;            /* it has a peer; or, as a subscriber that listens, is listening */
    bool down_reported; /* so that an outage is told once, however many attempts it takes */
    bool failed;        /* for good; this is set before the cause is reported */
};

/* False if it has failed: the address is wrong, or cannot be listened on. Close it either way. */
bool socket_helper_open(struct socket_helper *helper, const char *address);
void socket_helper_close(struct socket_helper *helper);

/* Starts the process, at first and after socket_helper_reap, when that is due. True if it did. */
bool socket_helper_start(struct socket_helper *helper);

/* Waits for the process's first status; for a few seconds at most, unless it listens. */
void socket_helper_await(const struct socket_helper *helper);

/* Brings `up` and `failed` up to date. */
void socket_helper_read_status(struct socket_helper *helper);

/* Call it when the process has closed its end of `child.data`. */
void socket_helper_reap(struct socket_helper *helper);

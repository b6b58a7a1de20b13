/* A TCP socket, kept in a process of its own. nanomsg aborts on some things that a peer can send,
 * and so a stranger can end only that process, which is started again. The process is profview
 * itself, running the code in wire/. */
#pragma once

#include "viewer/source/child.h"
#include "viewer/source/wire/wire.h"

#include <stdint.h>

struct carrier {
    enum wire_role role;
    struct text address; /* "tcp://HOST:PORT" */
    struct child child;
    uint64_t started_ns;
    bool up;         /* it has a peer; or, as a collector, is listening */
    bool complained; /* the user has been told that it is down */
};

/* False, having added the cause to `error`, if the address is wrong or cannot be listened on.
 * Close it either way. */
bool carrier_open(struct carrier *carrier, enum wire_role role, const char *address,
                  struct text *error);
void carrier_close(struct carrier *carrier);

/* Starts the process, at first and after carrier_reap, when that is due. True if it did. */
bool carrier_start(struct carrier *carrier);

/* Waits until the process has something to say, for a few seconds at most. */
void carrier_await(const struct carrier *carrier);

/* Brings `up` up to date. Returns the next line for the user, or NULL. */
const char *carrier_news(struct carrier *carrier);

/* Call it when `child.data` has ended. Returns a line for the user, or NULL. */
const char *carrier_reap(struct carrier *carrier);

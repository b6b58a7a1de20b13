/* The process behind a carrier: `profview --wire ROLE ADDRESS` moves lines of JSON between its
 * standard input or output and one nanomsg TCP socket. It is no command for users. */
#pragma once

#include <stdbool.h>

#define WIRE_OPTION "--wire"

enum wire_role {
    WIRE_DIAL,    /* receives from a relay: tcp:// */
    WIRE_COLLECT, /* receives from whoever connects: --listen */
    WIRE_SERVE,   /* sends to whoever connects: relay --serve */
    WIRE_FORWARD, /* sends to a collector: relay --to */
    WIRE_ROLE_COUNT,
};

extern const char *const wire_role_names[WIRE_ROLE_COUNT];

static inline bool wire_listens(enum wire_role role)
{
    return role == WIRE_COLLECT || role == WIRE_SERVE;
}

/* The first byte of each of its lines on standard error. Words for the user may follow. */
enum wire_note {
    WIRE_UP = '+',
    WIRE_DOWN = '-',
    WIRE_PROBLEM = '!',
};

/* Runs until the parent hangs up. False if the socket could not be opened. */
bool wire_main(const char *role, const char *address);

/* How profview and its socket helper talk. `profview --wire ROLE ADDRESS` is no command for users.
 * A publisher reads lines of JSON from its standard input. A subscriber writes each message to its
 * standard output, after a header, and reads the lines of sample_request.h. Both end when their
 * input does. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define WIRE_OPTION "--wire"

enum wire_role {
    WIRE_LOCAL,   /* receives from this user's programs; the address is their folder */
    WIRE_DIAL,    /* receives from a relay: tcp:// */
    WIRE_COLLECT, /* receives from whoever connects: --listen */
    WIRE_SERVE,   /* sends to whoever connects: relay --serve */
    WIRE_FORWARD, /* sends to a collector: relay --to */
    WIRE_ROLE_COUNT,
};

static const char *const wire_role_names[WIRE_ROLE_COUNT] = {
    [WIRE_LOCAL] = "local", [WIRE_DIAL] = "dial",       [WIRE_COLLECT] = "collect",
    [WIRE_SERVE] = "serve", [WIRE_FORWARD] = "forward",
};

static inline bool wire_listens(enum wire_role role)
{
    return role != WIRE_DIAL && role != WIRE_FORWARD;
}

struct wire_header {
    uint64_t length;
    uint64_t began_ns, received_ns; /* when its first and its last byte arrived */
};

/* The first byte of each line on the helper's standard error. Words for the user may follow. */
enum wire_status {
    WIRE_UP = '+',
    WIRE_DOWN = '-',
    WIRE_PROBLEM = '!',
    WIRE_FAILED = '#', /* starting it again would not help */
};

/* The way to a host by ssh: its jump hosts, and the command line that goes through them. */
#pragma once

#include "viewer/source/child.h"

enum {
    SSH_MAX_HOPS = 8
};

struct ssh_route {
    struct ssh_hop {
        char text[512];                 /* cut into the next three */
        const char *user, *host, *port; /* NULL leaves it to ssh's configuration */
    } hops[SSH_MAX_HOPS];               /* the destination first, the nearest jump host last */
    size_t count;
};

/* Takes [USER@]HOST[:PORT], and asks ssh for its jump hosts. False unless the names are plain. */
bool ssh_route_find(struct ssh_route *route, const char *destination);

/* Runs the command there. Unless it is `interactive`, no ssh on the way asks anything.
 * False with errno set. */
bool ssh_route_start(const struct ssh_route *route, const char *command, bool interactive,
                     struct child *child);

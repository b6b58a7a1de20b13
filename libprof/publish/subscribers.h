/* Finds the subscribers' sockets in the private folder. */
#pragma once

#include "protocol/socket_dir.h"

#include <sys/types.h>

enum {
    MAX_SUBSCRIBERS = 128
};

struct subscribers {
    size_t count;
    struct subscriber {
        char path[SOCKET_MAX_PATH + 1];
        ino_t inode;
        int endpoint; /* the transport's; -1 in a new one */
        bool present; /* at the latest look */
    } items[MAX_SUBSCRIBERS];
};

/* Adds the new ones that are alive, and sets `present` on all. Those already known are taken to be
 * alive unless `doubt`. The caller drops the ones that are not present. */
void subscribers_look(struct subscribers *subscribers, bool doubt);

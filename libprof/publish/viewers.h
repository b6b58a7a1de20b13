/* Finds the viewers, and any other subscribers, by their sockets in the private folder. */
#pragma once

#include "protocol/socket_dir.h"

#include <sys/types.h>

enum {
    MAX_VIEWERS = 128
};

struct viewers {
    size_t count;
    struct viewer {
        char address[sizeof "ipc://" + SOCKET_MAX_PATH];
        ino_t inode;
        pid_t pid;    /* 0 if unknown */
        int endpoint; /* the transport's; -1 in a new one */
        bool present; /* at the latest look */
    } items[MAX_VIEWERS];
};

/* Adds the new ones that are alive, and sets `present` on all. Those already known are taken to be
 * alive unless `probe_known`. The caller drops the ones that are not present. */
void viewers_look(struct viewers *viewers, bool probe_known);

/* See SAMPLE_SUFFIX. */
bool viewer_wants_samples(const struct viewer *viewer, const char *run);

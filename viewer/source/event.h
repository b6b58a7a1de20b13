/* What a source tells a command: its events, and the state of its link. */
#pragma once

#include "viewer/model/fleet.h"

/* How a relay's line on each live source starts. Through ssh, it tells that the link is up. */
#define RELAY_GREETING "relaying "

/* A summary; or a problem, such as something skipped or a link lost, after which the rest goes on.
 * The texts are valid until the next event is taken. */
struct source_event {
    struct arrival arrival; /* its summary is for fleet_add; NULL in a problem */
    const char *problem;    /* one printable line that names the source and the cause */
    bool fatal;             /* the problem has made its source LINK_FAILED */
};

enum source_link {
    LINK_UP,
    LINK_LOST, /* and being tried again */
    LINK_ENDED,
    LINK_FAILED,
};

/* One source, as a user would want it listed. */
struct source_status {
    const char *label; /* printable: "local (/tmp/libprof-1000, user ann)", "tcp://host:7600" */
    enum source_link link;
    bool live;                 /* not a file */
    uint64_t bytes_read, size; /* of a file, for a progress bar; the size is 0 if unknown */
};

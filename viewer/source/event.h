/* What a source tells a command. */
#pragma once

#include "viewer/model/fleet.h"
#include "viewer/model/source_status.h"

/* How a relay's line on each live source starts. Through ssh, it tells that the link is up. */
#define RELAY_GREETING "relaying "

/* A summary; or a problem, such as something skipped or a link lost, after which the rest goes on.
 * The texts are valid until the next event is taken. */
struct source_event {
    struct arrival arrival; /* its summary is for fleet_add; NULL in a problem */
    const char *problem;    /* one printable line that names the source and the cause */
    bool fatal;             /* the problem has made its source LINK_FAILED */
};

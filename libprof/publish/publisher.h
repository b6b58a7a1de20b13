/* The thread that sends a summary every 0.5 s, and what it shares with the others. */
#pragma once

#include "libprof/publish/bell.h"

#include <stdbool.h>

enum publisher_outcome {
    PUBLISHER_RUNNING,
    PUBLISHER_FINISHED,
    PUBLISHER_MUST_SHARE, /* start it again: it needs the program's descriptor table */
};

extern struct duty {
    struct bell publisher_bell, keeper_bell, program_bell; /* named for who waits on each */

    /* The program's threads write these. */
    bool stopping;
    int forks;             /* under way */
    bool nanomsg_unusable; /* this process was forked while a socket was open */

    /* The publisher writes these. */
    bool in_nanomsg;
    enum publisher_outcome outcome;
} duty;

void *publisher_main(void *unused);

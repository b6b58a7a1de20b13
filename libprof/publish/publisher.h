/* The thread that sends a summary every 0.5 s, and what it shares with the others. */
#pragma once

#include "libprof/publish/composer.h"
#include "libprof/publish/event.h"

enum publisher_outcome {
    PUBLISHER_RUNNING,
    PUBLISHER_FINISHED,
    PUBLISHER_MUST_SHARE, /* it needs the program's descriptor table */
};

extern struct duty {
    struct bell publisher_bell, keeper_bell; /* named for who waits on each */
    unsigned stop_within_ms;                 /* the program's; 0 until it is time to stop */
    struct order *order; /* the publisher sets it, and the keeper clears it when it is filled */
    enum publisher_outcome outcome; /* the publisher's; the keeper resets it between two */
} duty;

void *publisher_main(void *unused);

/* Goes on where one that ended with PUBLISHER_MUST_SHARE left off. */
void *publisher_main_sharing(void *unused);

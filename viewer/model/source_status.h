/* How a source is doing, for the screen and the commands that list it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum source_link {
    LINK_UP,
    LINK_LOST, /* and being tried again */
    LINK_ENDED,
    LINK_FAILED,
};

struct source_status {
    const char *label; /* printable: "local (/tmp/libprof-1000, user ann)", "tcp://host:7600" */
    enum source_link link;
    bool live;                 /* not a file */
    bool can_sample;           /* it can ask its programs to sample call stacks */
    uint64_t bytes_read, size; /* of a file, for a progress bar; the size is 0 if unknown */
};

/* The thread that sends a summary every 0.5 s. */
#pragma once

#include "libprof/base/event.h"

#include <stdbool.h>

enum stop_reason {
    STOP_NOT_YET,
    STOP_AT_EXIT,
    STOP_ON_REQUEST, /* by prof_shutdown, which is more patient */
};

struct publisher_control {
    enum stop_reason stop; /* the program's, before it signals `publisher_event` */

    struct event wake_monitor; /* there is a warning to print, or the publisher has finished */
    bool program_has_ended;    /* all its threads have, and none called exit */
    bool finished;             /* the publisher releases it last; the monitor acquires it */
};

void publisher_run(struct publisher_control *control);

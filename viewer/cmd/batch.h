/* The main loop of the commands that have no screen: it reads sources, prints their problems and
 * shows a progress bar, until there is a reason to stop. */
#pragma once

#include "viewer/cmd/command.h"
#include "viewer/model/part/part.h"

#include <pthread.h>

enum {
    BATCH_TICK_MS = 100
};

/* A callback returns false, having said why, to end the run with STATUS_ERROR. */
struct batch {
    double seconds;        /* how long to listen to live sources; 0 for ever */
    bool seconds_given;    /* by the user, so that it also ends the wait for an endless pipe */
    struct fleet *fleet;   /* gets every summary; if NULL, one that soon forgets ended runs does */
    struct part *part;     /* of each run; NULL for the whole */
    pthread_mutex_t *lock; /* unless NULL, it is held while the loop changes the fleet */
    /* Sees each summary after the fleet, but no live one twice. `process` is what fleet_add
     * returned, and so may be NULL. The summary is valid for the call. May be NULL. */
    bool (*take)(void *context, const struct arrival *arrival, struct process *process);
    /* Called every BATCH_TICK_MS, however busy the sources are, and at the end. May be NULL. */
    bool (*tick)(void *context, const struct sources *sources);
    void *context;
};

/* Returns when every file has been read and the time for live sources is up, or at SIGINT, SIGTERM
 * or SIGHUP. STATUS_ERROR, with the cause printed, if a source failed, a file was left unfinished
 * or a callback said so; what the other sources gave has still been handed over. */
enum status batch_run(const struct source_options *options, const struct batch *batch);

/* Whether one of those signals has come, for a callback that waits. */
bool batch_interrupted(void);

/* Feeds the live viewer from its sources, on a thread of its own, so that no key waits for a
 * summary to be parsed. That thread alone uses the sources, and cJSON. */
#pragma once

#include "viewer/model/live/view_state.h"
#include "viewer/source/sources.h"
#include "viewer/tui/ui.h"

#include <pthread.h>

/* Set the first two, and leave the rest zero. */
struct feed {
    struct sources *sources;
    struct ui *ui;

    pthread_mutex_t lock; /* guards the ui, and the next four */
    bool finished;        /* every source has ended or failed */
    bool stopping;
    ARRAY(char *) causes; /* why there is nothing to show, for as long as that is so */
    struct text unseen;   /* the same: programs that are out of sight */
    int news;             /* an eventfd, written when the screen is due sooner than it was */

    pthread_t thread;
    int stop; /* an eventfd */
    struct figures for_playback, for_view[TREE_KINDS];
    struct text sampled; /* the runs of the latest request */
    uint64_t asked_ns, checked_ns, looked_ns;
};

/* Takes what is there at once, on the caller's thread. */
void feed_open(struct feed *feed);
void feed_close(struct feed *feed);

/* Between these two, hold the lock to use the ui. */
void feed_start(struct feed *feed);
void feed_stop(struct feed *feed);

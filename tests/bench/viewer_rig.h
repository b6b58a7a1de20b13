/* The real profview on a pseudo-terminal, fed by imaginary programs over real sockets. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

struct rig {
    pid_t viewer, helper, senders[8]; /* the helper holds the viewer's socket */
    int sent; /* an eventfd, written when the first program has sent a summary */
    int terminal, sender_count;
    char dir[32];
};

/* Returns once the viewer counts every program as running. */
void rig_start(struct rig *rig, int programs, int scopes);
void rig_stop(struct rig *rig);

/* Reads the screen away for so long. */
void rig_watch(struct rig *rig, double seconds);

/* Returns the seconds until the last byte of the screen that answers it. */
double rig_press(struct rig *rig, const char *key);

/* Whether the process list counts exactly so many as running, and none otherwise. */
bool rig_counts_running(struct rig *rig, int programs);

/* Presses it so long after the next summary is sent. Returns the seconds until `answer` is drawn.
 */
double rig_press_after_summary(struct rig *rig, double delay_seconds, const char *key,
                               const char *answer);

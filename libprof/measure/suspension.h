/* The scopes in which a loop's fiber is suspended. That time is in no scope's counters, yet it may
 * be all that a slow frame has to show. For whichever thread runs the fiber; times are in ticks. */
#pragma once

#include "libprof/measure/blame.h"

enum {
    SUSPENSION_PATHS = 8 /* at a time; a path that is no longer used gives way */
};

/* A zeroed one has seen no frame. */
struct suspensions {
    struct suspension {
        const struct symbol *path;
        bool idle;
        struct counts open, usual; /* in the open frame, and in `usual_frames` */
    } items[SUSPENSION_PATHS];
    uint32_t usual_frames;
};

void suspensions_add(struct suspensions *all, const struct symbol *path, bool idle, uint64_t ticks);

/* Adds those of the open frame that passed their usual by `least`; idle ones only if `with_idle`.
 */
void suspensions_blame(const struct suspensions *all, uint64_t least, bool with_idle,
                       struct blames *blames);

void suspensions_end_frame(struct suspensions *all, bool was_usual);

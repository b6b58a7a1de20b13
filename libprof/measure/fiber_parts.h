/* The scopes that took most of a fiber's frame, running or suspended. No thread's counters tell
 * that: they mix the fibers, and have no suspended time. Times are in ticks. */
#pragma once

#include "libprof/measure/blame.h"

enum {
    FIBER_PARTS = 8 /* at a time; a path that is no longer used gives way */
};

/* A zeroed one has seen no frame. */
struct fiber_parts {
    bool busy; /* exchanged for the right to the rest; whoever finds it taken does without */
    uint32_t usual_frames;
    struct fiber_part {
        const struct symbol *path;
        bool idle, suspended;
        struct counts open, usual; /* in the open frame, and in `usual_frames` */
    } items[FIBER_PARTS];
};

/* The paths that it ran in a frame, idle ones aside: the heaviest first; the rest are NULL. With
 * none, it has that of the time in no scope. */
struct fiber_paths {
    const struct symbol *items[FIBER_PARTS];
};

/* Adds `part.open` to the open frame. */
void fiber_parts_add(struct fiber_parts *all, struct fiber_part part);

struct fiber_paths fiber_parts_paths(const struct fiber_parts *all);

/* Adds the scopes that it ran, if together they passed their usual by `least`; and else nothing. */
void fiber_parts_blame_running(const struct fiber_parts *all, uint64_t least, bool with_idle,
                               bool with_usual, struct blames *blames);

/* Adds each scope in which it was suspended for `least` more than usual. */
void fiber_parts_blame_suspended(const struct fiber_parts *all, uint64_t least, bool with_idle,
                                 struct blames *blames);

void fiber_parts_end_frame(struct fiber_parts *all, bool was_usual);
void fiber_parts_forget_usual(struct fiber_parts *all);

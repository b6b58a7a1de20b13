/* A habit is a place in the code from which a thread waits in many of its frames, as a frame
 * limiter does. */
#pragma once

#include <stdbool.h>

enum habit_evidence {
    HABIT_KEEP,       /* the call keeps a habit, but makes none */
    HABIT_EACH_FRAME, /* the first call in a frame counts */
    HABIT_EACH_CALL,
};

/* A zeroed one knows of none. */
struct habits {
    struct habit {
        const void *from;
        unsigned strength;
        bool counted; /* in this frame */
    } items[8];
};

/* Notes a call from this place, and says whether such calls are a habit. */
bool habits_note(struct habits *habits, const void *from, enum habit_evidence evidence);

void habits_end_frame(struct habits *habits);

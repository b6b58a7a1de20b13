/* A loop's single frames, joined from the summaries that brought them. */
#pragma once

#include "viewer/model/live/playback.h"

enum {
    LATEST_FRAMES = 600
};

/* Or, with times of NaN and the next one's number, a gap: any number that no summary brought. */
struct single_frame {
    uint64_t number; /* in its loop, from 1 */
    double work_ms, length_ms;
};

struct latest_frames {
    struct single_frame items[LATEST_FRAMES]; /* oldest first */
    size_t count;
};

/* `thread` is a loop in the process's summary. */
void latest_frames_read(struct latest_frames *frames, const struct playback *playback,
                        const struct process_view *process, uint32_t thread);

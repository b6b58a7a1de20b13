/* What takes a process's last several summaries to tell: its single frames, and the tags that
 * change all the time. */
#pragma once

#include "viewer/model/live/playback.h"

enum {
    LATEST_FRAMES = 600
};

/* The last frames of a loop, oldest first. One that no summary brought is NaN. */
struct latest_frames {
    double work_ms[LATEST_FRAMES], length_ms[LATEST_FRAMES];
    size_t known; /* those before the last so many are all NaN */
};

/* `thread` is one of the process's summary. A loop of several threads has none. */
void latest_frames_read(struct latest_frames *frames, const struct playback *playback,
                        const struct process_view *process, uint32_t thread);

/* Fills an empty map with the hash_text of each tag key of which several values are in use side by
 * side, as when it is set for each request. */
void varying_tags_find(struct map *keys, const struct playback *playback,
                       const struct process_view *process);

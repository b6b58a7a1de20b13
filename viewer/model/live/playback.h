/* The fleet and its past: what was received, in bounded memory, and a cursor to step through it. */
#pragma once

#include "viewer/model/live/process_view.h"

/* For all processes together. Past these, the playback grows sparser. */
enum {
    PLAYBACK_SUMMARY_BYTES = 96 << 20,
    PLAYBACK_TREND_BYTES = 32 << 20,
    PLAYBACK_LIVE_ENTRIES = 600, /* for each process that is not a recording */
    PLAYBACK_ENDED_RUNS = 3,     /* of those, how many keep their past once another starts */
};

/* A zeroed one is empty, and shows the present. */
struct playback {
    struct fleet fleet;
    size_t kept_bytes, trend_bytes;
    bool paused;
    uint64_t cursor;
    struct figures scratch;
};

/* Takes the summary, as fleet_add does, and returns what that returns. */
const struct process *playback_add(struct playback *playback, const struct arrival *arrival);

/* False if there is no such process, or it had not started at the cursor. */
bool playback_view(const struct playback *playback, uint64_t id, uint64_t now_ns,
                   struct process_view *view);

/* Visits at most so many evenly spaced summaries of one process, from after the time `after` up
 * to and with that of `until`. */
void playback_replay(const struct playback *playback, const struct process_view *until,
                     uint64_t after, size_t most, void (*visit)(void *, const struct summary *),
                     void *context);

/* Holds every process at the present of this one, until `paused` is cleared. */
void playback_pause(struct playback *playback, uint64_t id, uint64_t now_ns);

/* Pauses, and moves the cursor by so many of one process's summaries, as far as there are any. */
void playback_step(struct playback *playback, uint64_t id, long steps);

void playback_free(struct playback *playback);

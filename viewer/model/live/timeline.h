/* The fleet and its past: what was received, in bounded memory, and a cursor to step through it. */
#pragma once

#include "viewer/model/fleet.h"
#include "viewer/model/live/trend.h"

/* For all processes together. Past these, the timeline grows sparser. */
enum {
    TIMELINE_SUMMARY_BYTES = 96 << 20,
    TIMELINE_TREND_BYTES = 32 << 20,
    TIMELINE_LIVE_ENTRIES = 600, /* for each process that is not a recording */
    TIMELINE_ENDED_RUNS = 3,     /* of those, how many keep their past once another starts */
};

/* A zeroed one is empty, and shows the present. */
struct timeline {
    struct fleet fleet;
    size_t kept_bytes, trend_bytes;
    bool paused;
    uint64_t cursor;
    struct figures scratch;
};

/* The path with the most self time that is not idle; NO_INDEX if none has any. */
struct heaviest {
    uint32_t path;
    double percent; /* of the root */
};

/* A process at the cursor. Its pointers are valid until the timeline next changes. */
struct process_view {
    uint64_t id;
    const struct summary *summary;
    const struct trend *trend;
    enum process_state state;
    bool recorded;
    double unheard_ms; /* the age of that summary; 0 in a recording */
    bool late;         /* it was notably old when it came */
    struct heaviest heaviest[SPAN_COUNT];
    uint64_t time;      /* of that summary, on the cursor's axis */
    size_t step, steps; /* the summary's place among those kept, from 1 */
};

/* Takes the summary, as fleet_add does, and returns what that returns. */
const struct process *timeline_add(struct timeline *timeline, const struct arrival *arrival);

/* False if there is no such process, or it had not started at the cursor. */
bool timeline_view(const struct timeline *timeline, uint64_t id, uint64_t now_ns,
                   struct process_view *view);

/* Visits at most so many evenly spaced summaries of one process, from after the time `after` up
 * to and with that of `until`. */
void timeline_replay(const struct timeline *timeline, const struct process_view *until,
                     uint64_t after, size_t most, void (*visit)(void *, const struct summary *),
                     void *context);

/* Holds every process at the present of this one, until `paused` is cleared. */
void timeline_pause(struct timeline *timeline, uint64_t id, uint64_t now_ns);

/* Pauses, and moves the cursor by so many of one process's summaries, as far as there are any. */
void timeline_step(struct timeline *timeline, uint64_t id, long steps);

void timeline_free(struct timeline *timeline);

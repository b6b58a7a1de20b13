/* One process at the playback's cursor, and what may be wrong with it. */
#pragma once

#include "viewer/model/fleet.h"
#include "viewer/model/live/heaviest.h"
#include "viewer/model/live/replicas.h"
#include "viewer/model/live/trend.h"

/* Its pointers are valid until the playback next changes. */
struct process_view {
    uint64_t id;
    const struct summary *summary;
    const struct trend *trend;
    enum process_state state;
    bool recorded;
    double unheard_ms; /* the age of that summary; 0 in a recording */
    bool late;         /* it was notably old when it came */
    struct heaviest_path heaviest[SPAN_COUNT];
    uint32_t worst_loop[SPAN_COUNT];
    enum loop_health health; /* of that loop */
    struct main_request main_request;
    double replicas_ns; /* what that takes in them, if it is sick only beside those; else 0 */
    uint64_t time;      /* of that summary, on the cursor's axis */
    size_t step, steps; /* the summary's place among those kept, from 1 */

    /* Set by incident_find, and NULL if there is none: the slow frame for the header, and
     * the worst that is bad enough to be listed, is not old, and has not been looked at. */
    const struct summary_slow_frame *notable, *incident;
};

bool process_view_is_live(const struct process_view *process);

/* Whether its figures are old but could be mistaken for live ones. A recording's cannot be. */
bool process_view_looks_stale(const struct process_view *process);

/* Whether it was running when its summary was made, a notable time before that arrived. */
bool process_view_is_late(const struct process_view *process);

/* Whether it is running, but with a sick loop. */
bool process_view_is_sick(const struct process_view *process);

/* Whether it is a recording, shown at a moment when the program was running. */
bool process_view_is_replayed(const struct process_view *process);

/* Whether it is stalled, sick, silent, late or gone, or runs and has had an incident. */
bool process_view_is_troubled(const struct process_view *process);

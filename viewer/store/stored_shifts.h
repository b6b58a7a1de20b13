/* Finds the shifts in stored runs: all at once for `changes`, or as they are stored for `record`.
 * Both put the same samples, in the same chains of runs, through the same search. */
#pragma once

#include "viewer/model/change/shift_search.h"
#include "viewer/store/past_runs.h"

/* Searches one program's runs. Returns the most samples that any chain of them has. */
size_t stored_shifts_find(struct store *store, const run_group *runs,
                          const struct run_filter *filter, struct shift_listener listener);

/* Searches what one recorder stores. Ready for use with the first two set and the rest zeroed. */
struct shift_monitor {
    struct store *store;
    struct shift_listener listener;
    ARRAY(struct chain_search *) chains;
    struct map waiting;     /* from each run that is in no chain yet to its first second stored */
    ARRAY(char *) programs; /* of those runs */
};

/* Says that a run has new readings, the oldest of them from this summary. */
void shift_monitor_note(struct shift_monitor *monitor, int64_t run, const struct summary *oldest);

/* Ends the search of a run whose stored readings have changed. Another begins at its next note. */
void shift_monitor_forget(struct shift_monitor *monitor, int64_t run);

/* Searches the new readings. With `last`, it also ends every search and frees the monitor. */
void shift_monitor_update(struct shift_monitor *monitor, bool last, uint64_t now_ns);

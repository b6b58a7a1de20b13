/* Records summaries. It gathers them in memory and writes them in short transactions, so that the
 * database is free for other recorders most of the time. */
#pragma once

#include "viewer/model/fleet.h"
#include "viewer/store/run_writer.h"
#include "viewer/store/stored_shifts.h"

/* Ready for use with `store` and the monitor's `store` and `listener` set, and the rest zeroed. */
struct recorder {
    struct store *store;
    struct shift_monitor monitor;
    struct fleet fleet;     /* the caller adds each summary to this first */
    uint64_t summary_count; /* of what it was given */

    ARRAY(struct heard_summary) pending;
    struct map orders; /* from a process's id to the `order` of its pending summaries */
    size_t pending_bytes;
    uint64_t roll_up_ns; /* when to look for ended runs that have aged */
    struct scope_list scratch;
};

/* Holds the summary. Writes by itself once a few megabytes have gathered. */
void recorder_add(struct recorder *recorder, const struct arrival *arrival);

/* Writes what has gathered and which runs are gone, and then looks for shifts. */
void recorder_flush(struct recorder *recorder, uint64_t now_ns);

/* Writes the rest, notes that the runs still going are no longer followed, and frees all but
 * the store. */
void recorder_finish(struct recorder *recorder, uint64_t now_ns);

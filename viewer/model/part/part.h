/* A part of each run, as --skip, --since and --until ask for it. It runs from the first summary in
 * that time to the last, and so holds nothing from outside it. */
#pragma once

#include "viewer/model/fleet.h"

struct part {
    uint64_t skip_ns;           /* from each run's start */
    int64_t since_ms, until_ms; /* Unix time, by each program's clock */

    uint64_t left_out;              /* summaries */
    int64_t earliest_ms, latest_ms; /* when those were made */
    ARRAY(struct part_run) runs;
    struct map run_of_id;
};

#define WHOLE_RUNS ((struct part){.since_ms = INT64_MIN, .until_ms = INT64_MAX})

/* As fleet_add, but the fleet gets summaries that look as if each run had begun with its part. A
 * part serves one fleet, and may be NULL. The arrival must have its JSON. */
struct process *part_add(struct part *part, struct fleet *fleet, const struct arrival *arrival);

/* Forgets the runs, and so makes it ready for another fleet. */
void part_clear(struct part *part);

/* Finds the work that only went from one thread to another between two sets of runs. */
#pragma once

#include "protocol/containers/map.h"
#include "protocol/figures.h"

/* Give it every run, then call moves_match, and then ask it of each run. A zeroed one is empty. */
struct moves {
    ARRAY(struct thread_work) work;
    struct map indexes;
    double units[2]; /* the headline loops' frames or requests, on each side */
    bool found;
};

/* `side` is 0 or 1, and the figures are the default ones of a run's latest summary. */
void moves_add_run(struct moves *moves, int side, const struct figures *figures);
void moves_match(struct moves *moves);

/* Hands `take` each row of figures that hold only the time which left its thread (on side 0) or
 * came to it (side 1). */
void moves_of_run(const struct moves *moves, int side, const struct summary *summary,
                  void (*take)(void *context, const struct figures *moved, const struct row *row),
                  void *context);

void moves_free(struct moves *moves);

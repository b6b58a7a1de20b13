/* Finds the work that only went from one thread to another between two sets of runs. */
#pragma once

#include "protocol/containers/map.h"
#include "protocol/figures.h"

/* Give it every run, then call moves_match, and then ask it of each run. A zeroed one is empty. */
struct moves {
    ARRAY(struct placed_work) work;
    struct map places;
    double units[2]; /* the headline loops' frames or requests, on each side */
    bool found;
};

/* `side` is 0 or 1, and the figures are the default ones of a run's latest summary. */
void moves_add_run(struct moves *moves, int side, const struct figures *figures);
void moves_match(struct moves *moves);

/* Tells `take` how much of each row's total left its thread (on side 0) or came to it (side 1). */
void moves_of_run(const struct moves *moves, int side, const struct summary *summary,
                  void (*take)(void *context, int side, uint64_t row_id, double ms), void *context);

void moves_free(struct moves *moves);

/* The same for names that differ only in their numbers, as "worker-1" and "worker-*" do. */
uint64_t thread_name_key(const char *name);

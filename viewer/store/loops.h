/* A run's loops in the database. A loop's name can change during a run, and so can which loop
 * leads. Whatever is stored for the run goes by what its latest summary says. */
#pragma once

#include "viewer/model/scope_list.h"
#include "viewer/store/store.h"

/* In the order of their first marks. */
typedef ARRAY(struct stored_loop {
    int64_t path;
    char *thread;
    bool requests;
    double start_ms;
}) stored_loops;

stored_loops loops_load(struct store *store, int64_t run);
void loops_free(stored_loops *loops);

/* NULL if the database lacks it. */
const struct stored_loop *loops_find(const stored_loops *loops, const struct summary *summary,
                                     uint32_t thread);

/* Writes those of the run's latest summary. True if a loop's earlier counters got another path. */
bool loops_write(struct store *store, int64_t run, struct scope_list *list);

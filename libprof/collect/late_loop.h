/* What threads without frames did before a loop began, as for a menu or under the sound's loop.
 * Their time counts as framed from the process's first mark, but that part is in no frame of a
 * later loop. */
#pragma once

#include "libprof/collect/aggregate.h"

/* Notes that part for each loop that has just begun. Call it before aggregate_settle. */
void late_loops_note(void);

/* Zero if the loop began with the others. */
struct early_counters late_loop_early(const struct group *loop, const struct entry *entry);

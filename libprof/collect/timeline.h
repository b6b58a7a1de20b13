/* Draws up a slow frame's timeline from its threads' calls. */
#pragma once

#include "libprof/collect/call_reader.h"

/* The first lane is the frame's own thread's. Past the limit, the busiest of the others stay. The
 * detail's strings are kept in `owner`. */
void timeline_add_lane(struct summary *owner, const struct ended_frame *frame, const char *name,
                       uint32_t tid, const seen_calls *calls);

/* Puts the others in the order of their thread ids, and drops the names that no call has. */
void timeline_finish(struct summary *owner);

/* Finds or adds a name that lasts. NO_INDEX if there is no memory. */
uint32_t timeline_name_index(struct summary_detail *detail, const char *name);

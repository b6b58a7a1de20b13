/* Where a scope's work keeps step with the kernel's tick, perf's samples take the place of the
 * ticks', and stand-ins that of what is still missing. The collector's lock must be held. */
#pragma once

#include "libprof/collect/looks.h"

/* Whether perf's samples count for this thread and root, in place of the ticks'. */
bool in_step_goes_by_perf(struct root_looks *looks, const struct sample *sample);

/* Adds a tick's sample to this node, if it counts. `looks` may be NULL. */
void in_step_add_tick(uint32_t leaf, struct root_looks *looks, const struct sample *sample);

typedef ARRAY(struct sample_node) sample_nodes;

/* Copies the nodes, each with only the time that counts, and adds the stand-ins after them. False
 * if there is no memory. */
bool in_step_choose_nodes(sample_nodes *nodes);

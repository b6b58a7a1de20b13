/* Where a scope's work keeps step with the kernel's tick, a stand-in takes the place of the ticks'
 * samples; or, if perf's have taken over, of the time in the kernel that those miss. The
 * collector's lock must be held. */
#pragma once

#include "libprof/collect/samples.h"

typedef ARRAY(struct sample_node) sample_nodes;

/* Copies the nodes, each with only the time that counts, and adds the stand-ins after them. False
 * if there is no memory. */
bool in_step_choose_nodes(sample_nodes *nodes);

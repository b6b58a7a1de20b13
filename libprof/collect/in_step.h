/* Chooses the samples to believe. Where a scope's work keeps step with the kernel's tick, the
 * ticks' are withheld, and perf's or a stand-in take their place. The collector's lock must be
 * held. */
#pragma once

#include "libprof/collect/samples.h"

typedef ARRAY(struct sample_node) sample_nodes;

/* Copies the nodes, each with only the time that counts, and adds the stand-ins after them. False
 * if there is no memory. */
bool in_step_choose_nodes(sample_nodes *nodes);

/* Keeps "(waiting for a core)" within what each scope has time for. The collector's lock must be
 * held. */
#pragma once

#include "libprof/collect/in_step.h"

/* For the nodes that in_step_choose_nodes made. False if there is no memory. */
bool core_waits_limit(sample_nodes *nodes);

/* Turns a snapshot into the names of functions, with libdw. For the sampler's thread. */
#pragma once

#include "libprof/sample/snapshot.h"

/* Call it before each round of snapshots. False if there is no memory. */
bool unwind_begin_round(void);

/* Fills in the sample's functions, given its scope. False if some are left out because their
 * library may have been replaced, which a later round will know. */
bool unwind(const struct snapshot *snapshot, struct sample *sample);

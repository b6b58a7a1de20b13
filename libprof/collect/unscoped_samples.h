/* A loop's "(unscoped)" has its threads' time from before their first mark too. So each thread
 * remembers what it has added to nodes that have no entry. The collector's lock must be held. */
#pragma once

#include "libprof/collect/samples.h"

void unscoped_samples_add(struct unscoped_samples *unscoped, uint32_t node, uint64_t ns);

/* Moves them all under the loop's "(unscoped)", and forgets them. */
void unscoped_samples_move(struct unscoped_samples *unscoped, struct group *loop);

void unscoped_samples_free(struct unscoped_samples *unscoped);

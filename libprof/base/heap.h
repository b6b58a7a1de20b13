/* The library's own heap, behind protocol/containers/heap.h. It takes a lock, so scopes and frame
 * marks never use it. */
#pragma once

#include "protocol/containers/heap.h"

/* In a fork child: starts anew, as it has none of its parent's blocks. */
void heap_after_fork(void);

/* Frame marks that are made in fibers. Threads that such fibers move between, or share, run jobs
 * and other fibers too; so a frame is the fiber's, from its mark to its next, and the threads count
 * as workers. Until a frame shows that the threads cannot count the marks at a place, they do, and
 * the fibers' frames are only kept in reserve. */
#pragma once

#include "libprof/measure/thread.h"

/* For a mark in this fiber, while the thread is held and charged. Returns the place that it counts
 * for, or NULL if there are too many. */
struct place *fiber_mark(struct thread *thread, unsigned depth, const void *id,
                         const void *address);

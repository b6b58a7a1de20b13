/* Tells apart loops that mark their frames at one place, and have one scope around their work, as
 * under an engine's wrapper or an FFI. The collector's lock must be held. */
#pragma once

#include "libprof/collect/aggregate.h"

/* For each side, the heaviest scope that it runs in most frames, and the other side in none. */
struct own_scopes {
    const struct symbol *of_thread, *of_others;
};

/* Both are NULL unless the thread has proved to run another loop than the group's other threads.
 * That is never so if the group has had several and lost one: its frames could not be read again.
 * `taken` is what the group has of its frames; NULL if it is no member. */
struct own_scopes routines_compare(const struct group *group, const struct thread *thread,
                                   const struct frame_totals *taken);

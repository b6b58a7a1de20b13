/* Whether a thread runs the same loop as a group that marks its frames at the same place, as all do
 * under an engine's wrapper or an FFI. The collector's lock must be held. */
#pragma once

#include "libprof/collect/aggregate.h"

struct routine_match {
    enum {
        ROUTINES_UNSURE,
        ROUTINES_SAME,
        ROUTINES_DIFFER,
    } verdict;
    /* For each side, the heaviest scope that it runs in most frames and the other side hardly ever;
     * or NULL. */
    const struct symbol *own, *others;
};

/* `taken` is what the group has of the thread's frames; NULL if it is no member. */
struct routine_match routines_match(const struct group *group, const struct thread *thread,
                                    const struct frame_totals *taken);

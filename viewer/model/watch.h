/* Watches summaries as they come for scopes whose cost shifts, also from one run to the next. */
#pragma once

#include "protocol/containers/map.h"
#include "viewer/model/reading.h"
#include "viewer/model/shift.h"

/* Ready for use with `take` set and the rest zeroed. */
struct watch {
    scope_shift_taker *take;
    void *context;
    ARRAY(struct watched_process *) processes;
    struct map places; /* from a process's id to its index in `processes` */
    struct reading reading;
};

void watch_add(struct watch *watch, const struct summary *summary, uint64_t now_ns);
void watch_free(struct watch *watch);

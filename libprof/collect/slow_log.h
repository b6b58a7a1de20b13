/* The slow frames that are kept. Times are in ticks until a summary is built, when the counter's
 * rate is known better. */
#pragma once

#include "libprof/measure/slow_frame.h"

enum {
    SLOW_KEPT = 32,
    OTHERS_KEPT = 4,
};

enum kept_kind {
    KEPT_OWN,
    KEPT_DISTURBED,
    KEPT_REPEAT, /* of a worse one at the same time, with the same cause */
};

struct kept_frame {
    struct slow_frame frame;
    enum off_cpu_reason reason;
    enum kept_kind kind; /* as of the last time that one had to go */

    /* What other threads did: first those that it waited for, if any. */
    struct blame others[OTHERS_KEPT];
    size_t other_count;
    const struct symbol *waited_in;

    struct summary *detail; /* its only slow frame has that; NULL without memory */
    bool has_functions, detail_sent;
};

static inline bool kept_has_waited(const struct kept_frame *kept)
{
    return kept->other_count && kept->others->role != ROLE_MEANWHILE;
}

struct slow_log {
    size_t count;
    struct kept_frame *frames[SLOW_KEPT + 1]; /* by their ends; the last is room to work in */
};

/* It takes the frame over, which is from the heap, and may free it at once. */
void slow_log_add(struct slow_log *log, struct kept_frame *frame);

void slow_log_drop(struct slow_log *log, size_t at);

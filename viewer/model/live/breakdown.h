/* One row taken apart: by who calls it, and by the process that it runs in. */
#pragma once

#include "viewer/model/live/view_state.h"

struct caller {
    uint32_t path; /* NO_INDEX for calls made outside any scope */
    uint32_t thread;
    uint64_t calls; /* in the whole run */
};

struct process_cost {
    struct process_view process;
    struct row_figures figures;
};

/* A zeroed one is empty. */
struct breakdown {
    ARRAY(struct caller) callers;         /* the most calls first */
    ARRAY(struct process_cost) processes; /* of the same name, the costliest first */
};

/* `row` is one of the view's. */
void breakdown_compute(struct breakdown *breakdown, const struct view_state *view,
                       const struct row *row);
void breakdown_free(struct breakdown *breakdown);

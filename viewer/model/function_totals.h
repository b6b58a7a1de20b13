/* A tree of functions as a list, with one item for each name. */
#pragma once

#include "protocol/containers/map.h"
#include "protocol/figures.h"

struct function_total {
    const char *name;
    double total_ms, self_ms; /* the total counts recursion once */
    uint32_t open_calls;
};

struct function_totals {
    ARRAY(struct function_total) list; /* it borrows the names */
    double self_ms;                    /* of them all */
    struct map indexes;                /* this and the next are only for adding them up */
    ARRAY(uint32_t) callers;
};

/* In the order of their first calls, so the cause's come first. */
struct function_totals function_totals_of_frame(const struct summary_slow_frame *frame);

/* Of a scope or a thread, in the whole run. The most self time comes first. */
struct function_totals function_totals_of_row(const struct figures *figures, const struct row *top);

/* The same without what was in no frame or request, as loading is, unless all of it was. */
struct function_totals function_totals_in_frames(const struct figures *figures,
                                                 const struct row *top);

/* For qsort: the most self time first. */
int function_total_compare(const void *left, const void *right);

void function_totals_free(struct function_totals *totals);

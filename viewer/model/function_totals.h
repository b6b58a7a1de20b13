/* A tree of functions as a list, with one item for each name. */
#pragma once

#include "protocol/containers/map.h"
#include "protocol/summary.h"

struct function_total {
    const char *name;
    double total_ms, self_ms; /* the total counts recursion once */
    uint32_t open_calls;
};

/* A zeroed one is empty. */
struct function_totals {
    ARRAY(struct function_total) list; /* in the order first added */
    struct map places;
    ARRAY(uint32_t) callers; /* of the next function, in the list */
};

/* Takes the tree depth first, with depth 0 at its top. It borrows the name. */
void function_totals_add(struct function_totals *totals, const char *name, uint32_t depth,
                         double total_ms, double self_ms);

struct function_totals function_totals_of_frame(const struct summary_slow_frame *frame);

/* For qsort: the most self time first. */
int function_total_compare(const void *left, const void *right);

void function_totals_free(struct function_totals *totals);

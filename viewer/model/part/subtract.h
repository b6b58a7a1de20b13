/* What happened between two summaries of one run. */
#pragma once

#include "protocol/containers/map.h"
#include "protocol/summary.h"

/* Takes from a summary all that an earlier one of its run had counted. A call or frame counts whole
 * in the part in which it ends. Rows that had nothing since are left out, and so is any figure that
 * cannot be known. Extremes may then come from a histogram. */
void summary_subtract(struct summary *summary, const struct summary *earlier);

/* The rest is for the steps of that. Indexes differ from one summary to the next. */
typedef ARRAY(uint32_t) index_list;

struct subtraction {
    struct summary *summary;
    const struct summary *earlier;
    index_list threads, contexts; /* for each of the earlier ones, its index now, or NO_INDEX */
};

/* Fills `threads` and `contexts`. */
void subtraction_match(struct subtraction *subtraction);

/* Takes the time of each earlier sample off the one that it matches. */
void subtract_samples(const struct subtraction *subtraction);

/* Which function rows a report has room for. */
#pragma once

#include "protocol/report/column.h"

/* A row as it is listed. The functions between it and the row above it may be left out. */
struct listed_row {
    const struct row *row;
    uint32_t depth;
    double share_percent[SPAN_COUNT]; /* of the row above */
};

typedef ARRAY(struct listed_row) row_list;

/* Every scope of `order`, and each function or thread that has at least `least_percent` of all
 * work, unless that is nearly all in one function that it calls. False when memory runs out. */
bool notable_rows(const struct figures *figures, const row_order *order, double least_percent,
                  row_list *list);

/* What to show of it: a function's share is always that of the row above it in the list. */
struct row_figures listed_row_figures(const struct listed_row *listed, enum span span);

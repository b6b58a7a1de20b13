/* The first step of figures_compute: which rows there are, and the time at or under each. */
#pragma once

#include "protocol/figures.h"

struct time_sums {
    double all_ns;
    double busy_ns;        /* less what idle scopes had as their own */
    double framed_ns;      /* in ended frames */
    double framed_busy_ns; /* both */
};

struct row_totals {
    struct time_sums everywhere[SPAN_COUNT];
    struct time_sums in_loop[SPAN_COUNT]; /* on the threads of row->loop alone */
};

typedef ARRAY(struct row_totals) rows_totals;

/* Makes the rows, without figures, for figures->summary and figures->request. */
bool rows_make(struct figures *figures);

/* Gives each row its loop, and fills `totals` by row. `root` gets the sums of all contexts. */
bool rows_add_up(struct figures *figures, rows_totals *totals, struct time_sums root[SPAN_COUNT]);

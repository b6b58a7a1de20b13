/* Gauges: numbers that the program reports, with the least and the greatest of each. */
#pragma once

#include "libprof/base/symbol.h"
#include "protocol/summary.h"

enum {
    GAUGES_COPIED = 32 /* with a slow frame: those that were set first */
};

struct gauge_values {
    unsigned count;
    struct gauge_value {
        const char *name;
        double value;
    } items[GAUGES_COPIED];
};

/* The gauge goes by the name of this site or handle. */
void gauge_set(const struct symbol *site, double value);

/* False if there is no gauge at this index, which is below MAX_GAUGES. */
bool gauge_read(unsigned index, struct summary_gauge *gauge);

void gauges_copy(struct gauge_values *values);

/* The extremes start anew. */
void gauges_after_fork(void);

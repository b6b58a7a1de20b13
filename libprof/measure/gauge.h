/* Gauges: numbers that the program reports, of which the latest is kept. */
#pragma once

#include "libprof/base/symbol.h"
#include "protocol/summary.h"

/* The gauge goes by the name of this site or handle. */
void gauge_set(const struct symbol *site, double value);

/* False if there is no gauge at this index, which is below MAX_GAUGES. */
bool gauge_read(unsigned index, struct summary_gauge *gauge);

/* Gauges: numbers that the program reports, of which the latest is kept. */
#pragma once

#include "protocol/summary.h"

/* False if there is no gauge at this index, which is below MAX_GAUGES. */
bool gauge_read(unsigned index, struct summary_gauge *gauge);

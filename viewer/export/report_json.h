/* What the trace takes from the JSON report. */
#pragma once

#include "protocol/summary.h"
#include "viewer/export/json.h"

/* Adds a slow frame's fields to an object. */
void report_json_add_slow_frame(cJSON *item, const struct summary *summary,
                                const struct summary_slow_frame *frame);

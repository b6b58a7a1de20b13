/* What the files of the JSON report share, with each other and with the trace. */
#pragma once

#include "protocol/report/column.h"
#include "viewer/export/json.h"

/* Adds a slow frame's fields to an object. */
void report_json_add_slow_frame(cJSON *item, const struct summary *summary,
                                const struct summary_slow_frame *frame);

/* `order` has the functions under a scope's or a thread's row, depth first. */
void report_json_add_functions(cJSON *object, const struct figures *figures, const struct row *row,
                               const row_order *order);
void report_json_add_unscoped_thread(cJSON *item, const struct row *row);
void report_json_add_frame_functions(cJSON *item, const struct summary_slow_frame *frame);
void report_json_add_stacks(cJSON *process, const struct summary *summary);

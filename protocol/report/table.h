/* One process as plain text, for prof_report and for profview report. */
#pragma once

#include "protocol/report/column.h"

/* The heading, the whole-run tree, then whichever exist of open scopes, slow frames, situations,
 * gauges and losses. Every name is made printable. Running out of memory sets out->failed.
 * The tree leaves out some columns to fit in `width`, unless that is 0. */
void table_write(const struct figures *figures, const char *state, enum column_id sort, int width,
                 struct text *out);

/* What the rows mean that the sampler makes in place of a function. */
#pragma once

#include "protocol/report/notable.h"

/* NULL for any other row. */
const char *stand_in_meaning(const struct row *row);

/* Adds a line for each kind that is among these. */
void stand_ins_write(const row_list *rows, struct text *out);

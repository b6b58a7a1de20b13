/* Makes a summary fit the size limit. */
#pragma once

#include "protocol/summary.h"

/* Writes the summary as one line of JSON, with its line end, in at most SUMMARY_MAX_BYTES. If need
 * be the coldest contexts lose their histograms, and then the newest fold into the overflow row.
 * `*most_contexts` starts at NO_INDEX and keeps a fold for good. False when memory runs out. */
bool fit_encode(struct summary *summary, uint32_t *most_contexts, struct text *json);

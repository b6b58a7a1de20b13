/* The parts of the text report that follow the tree, and the phrases that they share. */
#pragma once

#include "protocol/report/column.h"

/* Whichever exist of open scopes, slow frames, situations, gauges and losses. */
void findings_write(const struct summary *summary, struct text *out);

void findings_write_slow_frames(const struct summary *summary, struct text *out);
void findings_write_situations(const struct summary *summary, struct text *out);

void findings_write_ns(const char *before, uint64_t ns, struct text *out);
void findings_write_path(const struct summary *summary, uint32_t path, struct text *out);
void findings_write_gauge(const char *before, double value, struct text *out);

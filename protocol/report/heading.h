/* The first lines of the text report: the process, each of its loops, and any warning. */
#pragma once

#include "protocol/summary.h"

void heading_write(const struct summary *summary, const char *state, struct text *out);

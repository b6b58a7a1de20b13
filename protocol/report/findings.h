/* The part of the plain report that follows the tree. */
#pragma once

#include "protocol/summary.h"

/* Whichever exist of open scopes, slow frames, situations, gauges and losses. */
void findings_write(const struct summary *summary, struct text *out);

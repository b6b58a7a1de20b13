/* Checks that a summary's parts fit together, so that no reader of one has to. */
#pragma once

#include "protocol/summary.h"

/* If it is false, the cause has been added to `error`. */
bool summary_validate(const struct summary *summary, struct text *error);

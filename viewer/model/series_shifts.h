/* Finds the shifts in a recorded series. */
#pragma once

#include "viewer/model/series.h"
#include "viewer/model/shift.h"

/* Hands over one scope's shifts, in no order. The series' runs must follow one another, and
 * its first scope must be FRAME_PATH. */
void series_find_shifts(const struct series *series, const struct series_scope *scope,
                        scope_shift_taker *take, void *context);

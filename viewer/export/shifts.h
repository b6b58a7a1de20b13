/* Shifts as `changes` lists them and `record` announces them. */
#pragma once

#include "viewer/export/grid.h"
#include "viewer/model/change/shift_search.h"

struct grid shifts_grid(void);

/* For a shift_listener: adds a row to such a grid. */
void shifts_add(void *grid, const struct scope_shift *shift);

/* By time, then by path. */
void shifts_sort(struct grid *grid);

/* One shift on one line: a sentence, or a JSON object. */
void shift_print(const struct scope_shift *shift, FILE *out);
void shift_print_json(const struct scope_shift *shift, FILE *out);

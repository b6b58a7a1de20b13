/* Finds a row among a summary's figures, and says what kind it is. */
#pragma once

#include "protocol/figures.h"

/* NULL at the top. */
static inline const struct row *row_parent(const struct figures *figures, const struct row *row)
{
    return row->parent == NO_INDEX ? NULL : &figures->rows.items[row->parent];
}

/* The scope or thread that a function is in; any other row is its own. */
const struct row *row_scope(const struct figures *figures, const struct row *row);

/* A scope's path, if its source line is known; else NULL. */
const struct summary_path *row_site(const struct figures *figures, const struct row *row);

bool row_has_functions(const struct figures *figures, const struct row *row);

/* A function that no sample fell in may well have run, so its figures are unknown rather than 0. */
static inline bool row_lacks_samples(const struct row *row, enum span span)
{
    return row->kind == ROW_FUNCTION && !(row->in[span].total_ms > 0);
}

/* By its name: nothing else tells. */
bool row_is_wait(const struct figures *figures, const struct row *row);

/* NULL if there is none. */
const struct row *row_find(const struct figures *figures, uint64_t id);

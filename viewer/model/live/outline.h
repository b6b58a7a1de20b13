/* The rows of a process as the viewer lists them: sorted, folded and filtered. */
#pragma once

#include "protocol/containers/map.h"
#include "protocol/report/column.h"
#include "viewer/model/live/filter.h"
#include "viewer/model/live/ranking.h"

struct outline_order {
    enum column_id column;
    enum span span;
    const double *values; /* unless NULL, one for each row, to sort by in place of the column */
    bool inverted;
    bool flat;
};

struct outline_line {
    uint32_t row;
    uint32_t depth;    /* the lines above it; less than the row's where some are skipped */
    uint32_t left_out; /* tiny scopes under it, which unfolding it lists */
    bool has_children, folded;
    bool skips;   /* its nearest callers only pass their time on to it, and are not listed */
    bool matches; /* false for a row that is listed only for a match under it */
};

enum folding {
    FOLD_MINOR, /* scopes are open, and functions where they matter: see outline_lines.c */
    FOLD_ALL,
    FOLD_NONE,
};

/* A zeroed one is empty. Folds go by row id, so they outlast any summary. */
struct outline {
    ranked_list order; /* every row; depth first unless flat */
    bool flat, filtered;
    bool by_share; /* a tree, with the heaviest first */
    ARRAY(struct outline_line) lines;
    enum folding folding;
    struct map choices; /* the user's, for single rows: whether each is folded */
};

void outline_sort(struct outline *outline, const struct figures *figures,
                  const struct outline_order *order, struct ranking *ranking);

/* Fills `lines` from the sorted rows. A filter that is set lists the rows whose whole path
 * matches, with the rows above them, whatever is folded. The selected row is never left out for
 * being minor. */
void outline_list(struct outline *outline, const struct figures *figures, struct filter *filter,
                  uint64_t selected_id);

/* By the user's choices alone. A line's `folded` also covers the automatic folds. */
bool outline_is_folded(const struct outline *outline, uint64_t id);
void outline_fold(struct outline *outline, uint64_t id, bool folded);
void outline_fold_all(struct outline *outline, bool folded);
void outline_free(struct outline *outline);

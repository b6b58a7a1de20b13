/* The rows of a process as the viewer lists them: sorted, folded and filtered. */
#pragma once

#include "protocol/containers/map.h"
#include "protocol/report/column.h"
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
    bool folded;
    bool matches; /* false for a row that is listed only for a match under it */
};

/* A zeroed one is empty, and unfolded. Folds go by row id, so they outlast any summary. */
struct outline {
    ranked_list order; /* every row; depth first unless flat */
    bool flat, filtered;
    ARRAY(struct outline_line) lines;
    bool all_folded;
    struct map exceptions; /* to all_folded */
};

void outline_sort(struct outline *outline, const struct figures *figures,
                  const struct outline_order *order, struct ranking *ranking);

/* Fills `lines` from the sorted rows. A filter that is not empty lists the rows whose whole path
 * holds it, in any letter case, with the rows above them, whatever is folded. */
void outline_list(struct outline *outline, const struct figures *figures, const char *filter);

bool outline_is_folded(const struct outline *outline, uint64_t id);
void outline_fold(struct outline *outline, uint64_t id, bool folded);
void outline_fold_all(struct outline *outline, bool folded);
void outline_free(struct outline *outline);

/* The layout of a flame graph: a box for each row's work, with those of its children side by side
 * within its width. It knows nothing of what draws it. */
#pragma once

#include "protocol/figures.h"

struct flame_box {
    uint32_t row;    /* of the figures; NO_INDEX for the first box, which stands for all the work */
    uint32_t parent; /* a box; NO_INDEX for the first */
    uint32_t end;    /* the boxes after this one and before `end` are those under it */
    uint32_t depth;  /* 0 for the first */
    double start_ms, width_ms;
};

/* A zeroed one is empty. */
struct flame {
    ARRAY(struct flame_box) boxes; /* depth first; siblings go by name, so that they hold still */
};

/* Fills a zeroed or earlier flame from figures of TREE_CALLS. Widths are summed over threads. Idle
 * time is left out, and so is any row that has no other; with no work there is no box. */
void flame_build(struct flame *flame, const struct figures *figures, enum span span);
void flame_free(struct flame *flame);

/* The cells from `first` up to `end` that a box takes when the box `zoom` is `width` cells wide.
 * Those above that one take them all, and those beside it none. */
struct flame_cells {
    int first, end;
};

struct flame_cells flame_cells(const struct flame *flame, uint32_t box, uint32_t zoom, int width);

/* The layout of a slow frame's timeline: its calls as bars in rows, and the part that is in view.
 * It knows nothing of what draws it. */
#pragma once

#include "protocol/summary.h"

struct timeline_bar {
    const char *name;
    struct summary_call call;
    uint32_t row;
    bool cause;
    bool unscoped; /* it is no call, but a stretch between them */
};

/* Bars that do not overlap. A lane has a row for each depth, and more where the stretches of
 * several scopes' short calls overlap. A lane with no call has one empty row. */
struct timeline_row {
    uint32_t lane;
    uint32_t first, end; /* its bars */
};

/* A zeroed one is empty. */
struct timeline {
    const struct summary_detail *detail; /* borrowed */
    uint64_t length_ns;
    ARRAY(struct timeline_row) rows; /* from the top down */
    ARRAY(struct timeline_bar) bars; /* by row, and then by start */
};

/* A stretch of time, from the frame's start. */
struct timeline_range {
    double start_ns, end_ns;
};

/* Fills a zeroed or earlier timeline. A frame that the machine held up has no cause in it. */
void timeline_build(struct timeline *timeline, const struct summary *summary,
                    const struct summary_slow_frame *frame);
void timeline_free(struct timeline *timeline);

/* The longest bar of the cause, or else of the work; NO_INDEX if there is no bar. */
uint32_t timeline_main_bar(const struct timeline *timeline);

/* The whole frame; or, if it is mostly idle, the part with its thread's work and the cause. */
struct timeline_range timeline_main_range(const struct timeline *timeline);

/* The bar of a row that overlaps a range most, or else is nearest; NO_INDEX in an empty row. */
uint32_t timeline_bar_near(const struct timeline *timeline, uint32_t row,
                           struct timeline_range range);

struct timeline_range timeline_bar_range(const struct timeline_bar *bar);

/* The range of about this length that has this middle, or is as near as the frame's ends allow. */
struct timeline_range timeline_range_around(const struct timeline *timeline, double middle_ns,
                                            double length_ns);

/* Divides a range into `width` cells, and gives each a bar of this row, or NO_INDEX. A bar too
 * short for a cell still asks for one. Of those that ask for the same cell, it goes to the
 * `preferred` bar, else to the cause, else to the longest that is not idle. */
void timeline_fill_cells(const struct timeline *timeline, uint32_t row, struct timeline_range range,
                         uint32_t preferred, uint32_t *cells, int width);

/* A round step that puts at most so many marks on the axis of a range. */
double timeline_axis_step_ns(struct timeline_range range, int most_marks);

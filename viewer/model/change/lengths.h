/* Compares the lengths of a paced loop's frames, which show a stall in idle time. */
#pragma once

#include "viewer/model/change/change.h"

/* One loop's frames, in one run or in several. A zeroed one is empty. */
struct lengths {
    struct cost_stats mean;
    struct histogram all, disturbed; /* the second has those known to be preempted or stopped */
    double disturbed_ms;             /* what those took beyond the usual */
    double max_ms;
    double paced_frames;      /* that ended while the loop was paced */
    uint64_t last_slow_frame; /* the id of the latest that has been looked at */
};

/* What it took beyond the usual, if it was only preempted or stopped; else 0. */
double slow_frame_disturbed_ms(const struct summary_slow_frame *frame);

/* Takes a run's next summary. */
void lengths_add_summary(struct lengths *lengths, const struct summary *summary, uint32_t thread);

/* Adds all of another run. */
void lengths_merge(struct lengths *lengths, const struct lengths *other);

/* Whether it was paced in most of its frames. */
bool lengths_are_paced(const struct lengths *lengths);

enum length_figure {
    LENGTH_MEAN,
    LENGTH_P99,
    LENGTH_WORST,
    LENGTH_FIGURE_COUNT,
};

/* Only the mean has a `noise_ms`. */
struct change lengths_change(const struct lengths *before, const struct lengths *after,
                             enum length_figure figure);

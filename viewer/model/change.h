/* What a scope costs, window by window, and whether two such records differ by more than noise.
 * The live baseline, diff and history all take their verdict from here. */
#pragma once

#include "protocol/figures.h"

/* Time over frames; or over calls for a scope that has run in no frame, such as one at start-up.
 * A zeroed one is no measurement. */
struct cost {
    double ms, units;
    uint64_t loop; /* stands for the loop whose frames the units are; 0 when they are calls */
};

struct cost cost_of_row(const struct figures *figures, const struct row *row, enum span span);

/* The work in a loop's frames. `thread` may be NO_INDEX. */
struct cost cost_of_loop(const struct summary *summary, uint32_t thread, enum span span);

/* What was added between two whole-run costs. Nothing if the row went from one loop to another. */
struct cost cost_since(struct cost now, struct cost earlier);

/* Milliseconds for each frame or call; NaN without any. */
double cost_mean_ms(struct cost cost);

enum {
    TALLY_BATCHES = 16
};

/* Any number of windows in constant memory. A zeroed one is empty. */
struct tally {
    struct cost sum;
    /* Neighbouring windows are alike, so noise is read from the means of long batches. */
    struct tally_batch {
        float ms, units;
    } batches[TALLY_BATCHES];
    uint32_t batch_count, doublings, room; /* a batch takes 2^doublings windows */
    float call_error;                      /* see tally_note_calls */
};

/* Adds the next window. Going from calls to frames, or back, starts the tally afresh. */
void tally_add(struct tally *tally, struct cost window);

/* Adds all of another run's windows. */
void tally_merge(struct tally *tally, const struct tally *other);

/* Optional: the durations of the calls behind the tally. Their spread stands in for that of the
 * windows while there are only a few of those. */
void tally_note_calls(struct tally *tally, const struct histogram *calls);

enum verdict {
    VERDICT_NONE, /* nothing to compare: both are empty, or one has frames and the other not */
    VERDICT_NOISE,
    VERDICT_SLOWER,
    VERDICT_FASTER,
    VERDICT_NEW,
    VERDICT_VANISHED,
};

/* Figures are for each frame or call, and NaN where absent. */
struct change {
    enum verdict verdict;
    double before_ms, after_ms;
    double delta_ms, percent; /* after less before; the percentage is absent when before is 0 */
    double noise_ms;          /* chance alone gives a smaller delta 99 times in 100 */
};

struct change change_between(const struct tally *before, const struct tally *after);

/* Whether a delta is too small a part of the frame's work to raise an alarm. Never so when
 * `work_ms` is NaN. */
bool change_negligible(double delta_ms, double work_ms);

/* "noise", "slower", "faster", "new", "vanished"; "" for VERDICT_NONE. */
const char *verdict_name(enum verdict verdict);

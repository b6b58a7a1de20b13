/* The one comparison of two sides: whether a scope's cost differs by more than noise. The live
 * baseline, diff and history all take their verdict from here. */
#pragma once

#include "viewer/model/change/cost.h"

enum {
    STATS_BATCHES = 16
};

/* One side: any number of samples in constant memory. A zeroed one is empty. */
struct cost_stats {
    struct cost sum;
    /* Neighbouring samples are alike, so noise is read from the means of long batches. */
    struct sample_batch {
        float ms, units;
    } batches[STATS_BATCHES];
    uint32_t batch_count, doublings, room; /* a batch takes 2^doublings samples */

    /* From cost_stats_note_calls, else 0. */
    float call_error;
    double calls;
    struct min_call {
        double ms; /* 0 if the calls are few, or the shortest is far below the lower quartile */
        double quartile_low_ms, quartile_high_ms; /* bounds on the lower quartile */
    } min_call;
};

/* Adds the next sample. Going from one kind of unit to another starts afresh. */
void cost_stats_add(struct cost_stats *stats, struct cost sample);

/* Adds all of another run's samples. */
void cost_stats_merge(struct cost_stats *stats, const struct cost_stats *other);

/* Spreads the same time over so many other units. */
void cost_stats_rebase(struct cost_stats *stats, double units, uint64_t loop);

/* Optional: the durations of the calls, and the shortest of them or NaN. Their spread stands in
 * for that of the samples while those are few. A busy machine only ever adds time, so the shortest
 * call can show a change that the mean's noise hides. */
void cost_stats_note_calls(struct cost_stats *stats, const struct histogram *calls, double min_ms);

enum verdict {
    VERDICT_NONE, /* nothing to compare: both are empty, or their units differ */
    VERDICT_NOISE,
    VERDICT_SLOWER,
    VERDICT_FASTER,
    VERDICT_NEW,
    VERDICT_VANISHED,
    VERDICT_MOVED, /* to or from another thread, which explains the change */
    VERDICT_LOAD,  /* other traffic explains it */
};

/* Figures are for each unit, and NaN where absent. */
struct change {
    enum verdict verdict;
    double before_ms, after_ms;
    double delta_ms, percent; /* after less before; the percentage is absent when before is 0 */
    double noise_ms;          /* chance alone gives a smaller delta 99 times in 100 */
    double judged_ms;         /* the delta that the verdict is about */
    double base_ms;           /* what that is a change from: before_ms, and whatever is explained */
    double min_call_percent;  /* the change in the shortest call, if the verdict rests on that */
    bool min_call_held; /* it is called as often as before, and its shortest call is no longer */
};

struct change change_between(const struct cost_stats *before, const struct cost_stats *after);

/* Whether the shortest call is known to be longer. A busy machine does not bring that about. */
bool min_call_rose(const struct cost_stats *before, const struct cost_stats *after);

/* Two figures and their difference, with VERDICT_NONE. */
struct change change_unjudged(double before_ms, double after_ms);

struct delta_range {
    double low_ms, high_ms;
};

/* Judges only the part of the delta that is outside `range`. If that leaves noise where there was
 * a change, the verdict becomes `explanation`. */
void change_explain(struct change *change, struct delta_range range, enum verdict explanation);

/* "noise", "slower", "faster", "new", "vanished", "moved", "load"; "" for VERDICT_NONE. */
const char *verdict_name(enum verdict verdict);

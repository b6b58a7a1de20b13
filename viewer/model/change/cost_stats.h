/* What one side of a comparison knows of a cost: its mean, its noise and its fastest call. */
#pragma once

#include "viewer/model/change/cost.h"

/* For so long a busy machine lets one thread run, and another wait. */
#define TIME_SLICE_MS 4.0

enum {
    STATS_BATCHES = 16,
    STATS_ENOUGH_CALLS = 20,
};

/* One side: any number of samples in constant memory. A zeroed one is empty. */
struct cost_stats {
    struct cost sum;
    /* Neighbouring samples are alike, so noise is read from the means of long batches. */
    struct sample_batch {
        float ms, units;
        float drift_ms; /* the part of `ms` that drift_find explains; a run's add up to 0 */
    } batches[STATS_BATCHES];
    uint32_t batch_count, doublings, room; /* a batch takes 2^doublings samples */

    /* From cost_stats_note_calls, else 0. */
    float call_error;
    double calls;
    struct fastest_call {
        double ms;         /* 0 if the calls are few; or, but for requests, if it is not typical */
        double usual_ms;   /* the lower quartile */
        double typical_ms; /* `ms`; or that quartile, if it is far above */
        double luck_ms;    /* how far it lies below the other fast calls */
    } fastest;
};

/* Adds the next sample. Going from one kind of unit to another starts afresh. */
void cost_stats_add(struct cost_stats *stats, struct cost sample);

/* The same, given the sum of all samples so far. */
void cost_stats_add_total(struct cost_stats *stats, struct cost total);

/* Adds all of another run's samples. */
void cost_stats_merge(struct cost_stats *stats, const struct cost_stats *other);

/* The same for one that ran at the same time, as another worker of one server does. How the two
 * differ is then no noise. */
void cost_stats_join(struct cost_stats *stats, const struct cost_stats *other);

/* Spreads the same time over so many other units. */
void cost_stats_rebase(struct cost_stats *stats, double units, uint64_t loop);

/* Optional: the durations of the calls, and the fastest of them or NaN. Their spread stands in
 * for that of the samples while those are few. A busy machine only ever adds time, so the fastest
 * call can show a change that the mean's noise hides. */
void cost_stats_note_calls(struct cost_stats *stats, const struct histogram *calls, double min_ms);

/* For qsort: the least first. */
int double_compare(const void *a, const void *b);

/* How far the mean's 99% confidence interval reaches in one direction, -1 or 1. Downwards, drift
 * is left out: it cannot excuse the slower side, but the faster side's may have gone further. */
double cost_stats_noise_ms(const struct cost_stats *stats, double direction);

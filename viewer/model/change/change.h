/* The one comparison of two sides: whether a scope's cost differs by more than noise. The live
 * baseline, diff and history all take their verdict from here. */
#pragma once

#include "viewer/model/change/cost_stats.h"

#include <math.h>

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

enum basis_kind {
    BY_MEAN,
    BY_FASTEST_CALL,
    BY_NET, /* the first figure has what traffic, moved work or preemption can add or take */
};

/* The figures that a verdict rests on. They never contradict it, as the means may. */
struct change_basis {
    enum basis_kind kind;
    double before_ms, after_ms, noise_ms;
};

/* Figures are for each unit, and NaN where absent. */
struct change {
    enum verdict verdict;
    double before_ms, after_ms;
    double delta_ms, percent; /* after less before; the percentage is absent when before is 0 */
    double noise_ms;          /* chance alone gives a smaller delta 99 times in 100 */
    double judged_ms;         /* the delta that the verdict is about */
    double base_ms;           /* what that is a change from: before_ms, and whatever is explained */
    double judged_noise_ms;
    struct change_basis basis;
    double sure_rise_ms; /* what the fastest call proves: a busy machine does not raise that */
};

/* The deltas that something other than the program's code could bring. A zeroed one has none. */
struct allowance {
    double low_ms, high_ms;
    double cold_ms; /* more, for the mean alone: by colder caches, or below 0 by warmer */
    int quieter; /* 1 or -1 if the second or the first side had under half the requests a second */
    enum verdict verdict; /* for a change that it turns into noise */
    double shift_ms;      /* the rest counts from here: the same calls, in other proportions */
};

static inline double allowance_least_ms(struct allowance allowance)
{
    return allowance.shift_ms + allowance.low_ms + fmin(allowance.cold_ms, 0);
}

static inline double allowance_most_ms(struct allowance allowance)
{
    return allowance.shift_ms + allowance.high_ms + fmax(allowance.cold_ms, 0);
}

/* Judges only the part of the delta that is not allowed. */
struct change change_beyond(const struct cost_stats *before, const struct cost_stats *after,
                            struct allowance allowance);

/* The same, with nothing allowed. */
struct change change_between(const struct cost_stats *before, const struct cost_stats *after);

static inline bool verdict_is_change(enum verdict verdict)
{
    return verdict == VERDICT_SLOWER || verdict == VERDICT_FASTER;
}

/* It differs by more than noise, but not because of its code. */
static inline bool verdict_is_explained(enum verdict verdict)
{
    return verdict == VERDICT_MOVED || verdict == VERDICT_LOAD;
}

/* Absent if it was 0 before. */
double change_basis_percent(const struct change *change);

/* Two figures and their difference, with VERDICT_NONE. */
struct change change_unjudged(double before_ms, double after_ms);

/* "noise", "slower", "faster", "new", "vanished", "moved", "load"; "" for VERDICT_NONE. */
const char *verdict_name(enum verdict verdict);

/* "mean", "fastest" or "net". */
const char *basis_name(enum basis_kind kind);

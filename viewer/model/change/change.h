/* The one comparison of two sides: whether a scope's cost differs by more than noise. The live
 * baseline, diff and history all take their verdict from here. */
#pragma once

#include "viewer/model/change/cost_stats.h"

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
    double sure_rise_ms; /* what the shortest call proves: a busy machine does not raise that */
    bool min_call_held;  /* it is called as often as before, and its shortest call is no longer */
};

struct change change_between(const struct cost_stats *before, const struct cost_stats *after);

static inline bool verdict_is_change(enum verdict verdict)
{
    return verdict == VERDICT_SLOWER || verdict == VERDICT_FASTER;
}

/* Absent if it was 0 before. */
double change_basis_percent(const struct change *change);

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

/* "mean", "fastest" or "net". */
const char *basis_name(enum basis_kind kind);

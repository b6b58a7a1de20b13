/* What to optimise: the function or scope with the most self time in a loop's work. */
#pragma once

#include "protocol/figures.h"

/* Either may be NULL. A scope counts only where its samples do not divide it into functions. */
struct heaviest_rows {
    const struct row *work; /* the heaviest that is not named as a wait */
    const struct row *wait; /* one that is, if it is heavier still */
    enum span span; /* the whole run, if the window has too few samples to pick a function */
};

/* In the latest window, the row `former_id` stays the heaviest until another clearly beats it. */
struct heaviest_rows heaviest_rows(const struct figures *figures, enum span span, uint32_t loop,
                                   uint64_t former_id);

/* Where this loop's requests are suspended for longer than they work. That comes before the rest.
 */
struct heaviest_suspension {
    uint32_t path; /* NO_INDEX if there is none */
    double ms;     /* for each request */
};

struct heaviest_suspension heaviest_suspension(const struct summary *summary, enum span span,
                                               uint32_t loop);

/* The scope of either, for the headline loop and always in this span. It outlasts the figures. */
struct heaviest_path {
    uint32_t path;  /* NO_INDEX if there is none */
    double percent; /* of the work or latency; where no frame ended, of all the time */
};

struct heaviest_path heaviest_path(const struct figures *figures, enum span span);

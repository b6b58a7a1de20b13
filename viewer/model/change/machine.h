/* How much of a change the machine can have brought, rather than the code. */
#pragma once

#include "viewer/model/change/pooling.h"

/* How the second side's machine differed from the first's. */
struct machine {
    struct lost_time lost; /* by the second side's slow frames */
    double growth;         /* the part by which it may have slowed calls, or 0 */
    double crowded_ms; /* what a server's added waits for a core come to, if they have doubled */
    double resume_ms;  /* how much later a suspended request may have resumed */

    /* For each frame, and 0 without workers. */
    double core_wait_ms; /* how much longer its threads waited for a core; it may be below 0 */
    double skew_ms;      /* how far apart threads that run at other speeds may finish their jobs */
    bool newly_crowded;  /* they waited for a core at least twice as long */
};

struct machine machine_of(const struct pooling *pooling);

/* What it may have added, for each unit. */
struct machine_part {
    double mean_ms;
    double fastest_ms; /* to what the fastest call proves */
};

struct machine_part machine_part_of(const struct machine *machine, const struct pooled_scope *scope,
                                    const struct change *change);

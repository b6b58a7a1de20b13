/* What the sampler's looks find in each scope. They tell no function of a running thread, but come
 * at random times. So they show whether its samples keep step with the tick (see phase.h), and
 * stand in for those that do. The collector's lock must be held. */
#pragma once

#include "libprof/collect/samples.h"

/* Of one root of samples: an entry, or a group's time outside every scope. */
struct root_looks {
    struct sample_node node; /* it has the time of those that found it running */
    uint64_t count[SPAN_COUNT];
    uint64_t starts;       /* how many found that work had begun */
    uint64_t ages, age_ns; /* of those, how many knew how long before; and that in all */
    struct phases *phases; /* of those starts; or NULL */

    bool wants_perf;    /* as last judged */
    uint64_t judged_ns; /* the latest look's time then */

    /* While its threads have had perf's timer. */
    struct under_perf {
        bool has_taken_over;            /* ever: from then on, only sound samples have counted */
        struct sampled_time counted;    /* of its samples, those taken while it was wanted */
        uint64_t sampled_ns, period_ns; /* all of them */
        uint64_t looked_ns; /* a scope's time off the CPU; with no scope, a thread's time on it */
    } under_perf;
};

/* Each call of samples_add_look comes here first. `loop` is NULL if the thread marks no frames. */
void looks_note_times(const struct look_times *times, const struct group *loop);

/* Found or added; NULL if there is no memory. It may move when another is added. */
struct root_looks *looks_of(const struct sample_node *root);

void looks_add_start(struct root_looks *looks, const struct look_times *times);

/* Whether it is in step in either span, or likely to prove so. */
bool looks_want_perf(struct root_looks *looks);

/* The part of its running time that perf's samples have missed, since it went to the kernel. 0
 * unless that is more than chance explains. */
double looks_part_in_kernel(const struct root_looks *looks);

/* Whether a function's share of this root's samples may be off by more than 5 points. */
bool looks_are_in_step(const struct root_looks *looks, enum span span);

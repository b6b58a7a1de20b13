/* What the sampler's looks find in each scope. They tell no function of a running thread, but come
 * at random times. So they show whether its samples keep step with the tick (see phase.h), and
 * stand in for those that do. The collector's lock must be held. */
#pragma once

#include "libprof/collect/samples.h"

/* Of one root of samples: an entry, or a group's time outside every scope. */
struct root_looks {
    struct sample_node node; /* it has the time of those that found it running */
    uint64_t count[SPAN_COUNT];
    uint64_t starts, age_ns; /* how many found that work had begun; and how long before, in all */
    struct phases *phases;   /* of those starts; or NULL */

    /* While its threads have had perf's timer. */
    struct under_perf {
        uint64_t sampled_ns, period_ns;
        uint64_t running_ns, off_cpu_ns; /* by the looks */
        uint64_t loading_ns;             /* before that: what the looks had found in no frame */
    } under_perf;
};

/* Each call of samples_add_look comes here first. `loop` is NULL if the thread marks no frames. */
void looks_note_times(const struct look_times *times, const struct group *loop);

/* Found or added; NULL if there is no memory. It may move when another is added. */
struct root_looks *looks_of(const struct sample_node *root);

void looks_add_start(struct root_looks *looks, const struct look_times *times);

void looks_add_perf_sample(struct root_looks *looks, uint64_t weight_ns);

/* The part of its running time that perf's samples have missed, since it went to the kernel. 0
 * unless that is more than chance explains. */
double looks_part_in_kernel(const struct root_looks *looks);

/* Whether a function's share of this root's samples may be off by more than 5 points. */
bool looks_are_in_step(const struct root_looks *looks, enum span span);

/* Several processes as one: their counters and histograms added up, path by path. */
#pragma once

#include "protocol/summary.h"

struct merge_part {
    const struct summary *summary;
    bool recent; /* whether its latest window counts, which a stale one must not */
};

/* A new summary with the first part's name, and the paths, threads, contexts, samples and losses of
 * all. Stacks, slow frames, situations, tags and gauges do not add up, and are left out. A rate
 * is summed over the parts in the latest window, and their mean in the whole run. */
struct summary *merge_summaries(const struct merge_part *parts, size_t count);

/* The same for a thread in every summary, merged or not. */
uint64_t merge_thread_key(const struct summary_thread *thread);

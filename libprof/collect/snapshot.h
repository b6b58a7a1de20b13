/* Copies the ledger into a summary. The collector's lock must be held. */
#pragma once

#include "libprof/collect/ledger.h"

/* `start_ns` is when the run began, by the monotonic clock. False when memory runs out. */
bool snapshot_fill(struct summary *summary, uint64_t start_ns);

/* For the files that fill in its parts. After a failure they go on harmlessly. */
struct snapshot {
    struct summary *summary;
    ARRAY(uint32_t) path_numbers; /* by a path's own index: its index in the summary, plus 1 */
    uint32_t thread_numbers[COUNT_OF(ledger.groups)]; /* likewise for groups */
    bool failed;
};

/* array_push, noting a failure. */
#define snapshot_push(snapshot, array)         \
    __extension__({                            \
        __auto_type item_ = array_push(array); \
        (snapshot)->failed |= !item_;          \
        item_;                                 \
    })

/* The index in the summary, to which these add it if need be. */
uint32_t snapshot_path(struct snapshot *snapshot, const struct symbol *path);
uint32_t snapshot_thread(struct snapshot *snapshot, const struct group *group);

void snapshot_stacks(struct snapshot *snapshot);

/* Tags, slow frames and situations. */
void snapshot_frames(struct snapshot *snapshot, uint64_t start_ns);

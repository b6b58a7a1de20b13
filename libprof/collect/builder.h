/* Copies the aggregate into a summary. The collector's lock must be held. */
#pragma once

#include "libprof/collect/aggregate.h"
#include "libprof/collect/collector.h"

/* `start_ns` is when the run began, by the monotonic clock. False when memory runs out. */
bool builder_fill(struct summary *summary, uint64_t start_ns, enum summary_use use);

/* For the files that fill in its parts. After a failure they go on harmlessly. */
struct builder {
    struct summary *summary;
    struct map path_numbers;         /* by a path's own index: its index in the summary */
    ARRAY(uint32_t) context_numbers; /* by an entry's index: its context's */
    uint32_t thread_numbers[COUNT_OF(aggregate.groups)]; /* by a group's: its thread's, plus 1 */
    uint32_t tag_of_slot[TAG_SLOTS];
    struct histogram histogram; /* these two are room to pack one in */
    struct text packed;
    bool failed;
};

/* array_add and array_push, noting a failure. */
#define builder_add(builder, array, ...)    \
    do {                                    \
        if (!array_add(array, __VA_ARGS__)) \
            (builder)->failed = true;       \
    } while (0)
#define builder_push(builder, array)           \
    __extension__({                            \
        __auto_type item_ = array_push(array); \
        (builder)->failed |= !item_;           \
        item_;                                 \
    })

/* The index in the summary, to which these add it if need be. */
uint32_t builder_path(struct builder *builder, const struct symbol *path);
uint32_t builder_group(struct builder *builder, const struct group *group);

/* The same, for where the group's threads with scopes have gone, if they all have. */
uint32_t builder_thread(struct builder *builder, const struct group *group);

/* A copy that lives as long as the summary. */
const char *builder_keep(struct builder *builder, const char *string);

/* A copy of `packed` for the summary; NULL if it is empty. */
const char *builder_keep_packed(struct builder *builder);

/* Packed; NULL if it is empty or lost. */
const char *builder_histogram(struct builder *builder, const struct span_buckets *histogram,
                              enum span span);

/* Gives durations that have been copied from the aggregate their histogram. */
void builder_durations(struct builder *builder, const struct span_buckets *histogram,
                       enum span span, struct durations *durations);

/* In this order. */
void builder_loops(struct builder *builder, enum summary_use use);
void builder_stacks(struct builder *builder);
void builder_samples(struct builder *builder);
void builder_tags(struct builder *builder);
void builder_slow_frames(struct builder *builder, uint64_t start_ns, enum summary_use use);

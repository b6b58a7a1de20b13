/* Sampled call stacks, summed under the scopes that were open. But for the first two, the
 * collector's lock must be held. */
#pragma once

#include "libprof/collect/aggregate.h"

#define OTHER_FUNCTIONS "(other)"

enum {
    SAMPLE_MOST_FUNCTIONS = 128
};

/* Where a thread was, among its scopes. All zeros if it has none. */
struct sample_place {
    const struct thread *thread;
    uint32_t context;          /* its number */
    const struct symbol *site; /* that one's */
    uintptr_t stack_top;
    enum signal_stack_state signal_stack;
    bool runs_fibers;
};

struct sample {
    uint32_t tid;
    char thread_name[THREAD_NAME_SIZE];
    struct sample_place place;
    uint64_t time, weight_ns; /* profile time; the time before then that it stands for */

    size_t count, in_scope; /* the second without the callers of the scope's own function */
    const struct symbol *functions[SAMPLE_MOST_FUNCTIONS]; /* innermost first */

    bool blocked;
    uint64_t blocked_since_ns; /* monotonic */
    const char *call;
    char target[SUMMARY_MAX_NAME / 2];
    uint32_t holder_tid;
};

/* For the thread itself, also in a signal handler, or under the lock. `thread` may be NULL. */
struct sample_place sample_place_of(const struct thread *thread);

/* Past the limit on names, it is OTHER_FUNCTIONS. */
const struct symbol *samples_name(const char *name);

/* A function as reached through one chain of calls. */
struct sample_node {
    struct entry *entry; /* NULL outside every scope, on a thread that marks no frames */
    struct group *group;
    uint32_t caller; /* 1 + its index, which is lower; or 0 */
    const struct symbol *function;
    uint64_t self_ns[SPAN_COUNT], window;
};

/* What a thread was last seen doing. */
struct sampled_thread {
    struct sample latest;
    uint64_t recent; /* the number of its latest among the recent ones, plus 1 */
};

extern struct samples {
    bool on;
    uint64_t on_ns, noted_ns; /* for how long it had been, by that monotonic time */
    char fault[SUMMARY_MAX_NAME + 1];
    ARRAY(struct sample_node) nodes;
    struct map places; /* of those */
    ARRAY(struct sampled_thread) threads;
    struct recent_sample *recent; /* a ring */
    uint64_t recent_count;
} samples;

void samples_add(const struct sample *sample);
void samples_forget_thread(uint32_t tid);

/* NULL if it is not being sampled. */
const struct sample *samples_latest(uint32_t tid);

/* Adds to its detail the functions that its thread was in, and any that it waited for. */
void samples_describe_frame(struct kept_frame *kept);

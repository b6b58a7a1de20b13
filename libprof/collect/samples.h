/* Sampled call stacks, summed under the scopes that were open. But for sample_scope_of and
 * samples_name, the collector's lock must be held. */
#pragma once

#include "libprof/collect/aggregate.h"
#include "libprof/collect/phase.h"

enum {
    SAMPLE_MOST_FUNCTIONS = 128
};

/* Where a thread was, among its scopes. Only `unframed` is set if it has none. */
struct sample_scope {
    const struct thread *thread;
    uint32_t context;          /* its number */
    const struct symbol *site; /* that one's */
    bool changing;             /* a scope was beginning or ending */
    bool unframed;             /* before the first mark, or between two frames */
    bool has_signal_stack, runs_fibers;
    uint64_t frame_start; /* profile time; 0 if it marks no frames */
    uint64_t last_event;  /* likewise: when a scope last began or ended */
};

enum sample_state {
    SAMPLE_RUNNING,
    SAMPLE_WAITING, /* for a core; the kernel does not say in what function */
    SAMPLE_BLOCKED,
};

struct sample {
    uint32_t tid;
    char thread_name[THREAD_NAME_SIZE];
    struct sample_scope scope;
    uint64_t time, weight_ns; /* profile time; the time before then that it stands for */
    uint64_t span_ns;         /* how much lay just before, as far as is known */

    size_t count, in_scope; /* the second without the callers of the scope's own function */
    const struct symbol *functions[SAMPLE_MOST_FUNCTIONS]; /* innermost first */

    enum sample_state state;
    bool is_stand_in;             /* for time that no timer could sample */
    bool has_perf_timer, by_perf; /* its thread has that timer beside the tick's; and this is its */
    uint64_t blocked_since_ns;    /* monotonic */
    const char *call;
    char target[SUMMARY_MAX_NAME / 2];
    uint32_t holder_tid;
};

/* Monotonic. A start is 0 unless it has come since the look before. */
struct look_times {
    uint64_t now_ns, frame_start_ns;
    uint64_t work_start_ns; /* of what a running thread is at: its last scope event, or wake-up */
};

/* For the thread itself, also in a signal handler, or under the lock. `thread` may be NULL. */
struct sample_scope sample_scope_of(const struct thread *thread);

/* Past the limit on names, it is OTHER_NAME. */
const struct symbol *samples_name(const char *name);

struct sampled_time {
    uint64_t ns[SPAN_COUNT], window; /* which the recent part is of */
};

static inline uint64_t sampled_time_in(const struct sampled_time *time, enum span span)
{
    return span == SPAN_RECENT && time->window != aggregate.window ? 0 : time->ns[span];
}

static inline void sampled_time_add(struct sampled_time *time, uint64_t run_ns, uint64_t recent_ns)
{
    time->ns[SPAN_RUN] += run_ns;
    time->ns[SPAN_RECENT] = sampled_time_in(time, SPAN_RECENT) + recent_ns;
    time->window = aggregate.window;
}

/* A function as reached through one chain of calls. */
struct sample_node {
    struct entry *entry; /* NULL outside every scope, on a thread that marks no frames */
    struct group *group;
    uint32_t caller; /* its number, which is lower; or 0 */
    const struct symbol *function;
    struct sampled_time self;
    struct sampled_time looked;     /* of that: what looks have found, not timers */
    uint64_t unframed_ns;           /* also of `self` */
    uint64_t frame_start, frame_ns; /* the latest frame that it was seen in, and its time there */
};

static inline uint64_t sample_root_key(const struct sample_node *node)
{
    return node->entry ? (uintptr_t)node->entry : (uintptr_t)node->group;
}

static inline bool sample_node_waits_for_core(const struct sample_node *node)
{
    return strcmp(node->function->text, NO_CORE_NAME) == 0;
}

/* What a thread was last seen doing. */
struct sampled_thread {
    struct sample latest;
    uint64_t recent; /* the number of its latest among the recent ones, plus 1 */
    bool has_perf_timer;
    struct unscoped_samples { /* see unscoped_samples.h */
        ARRAY(struct unscoped_part) parts;
        struct map indexes;
    } unscoped;
};

extern struct samples {
    bool on;
    uint64_t on_since;        /* profile time */
    uint64_t on_ticks, noted; /* for how long it had been, by that profile time */
    uint64_t off_from_window; /* the first that it has not been on in */
    char fault[SUMMARY_MAX_NAME + 1];
    ARRAY(struct sample_node) nodes;
    struct map node_numbers;
    ARRAY(struct sampled_thread) threads;
    struct recent_sample *recent; /* a ring */
    uint64_t recent_count;
    struct looks { /* see looks.h */
        ARRAY(struct root_looks) roots;
        ARRAY(struct phases) frames; /* each loop's starts */
        struct map root_indexes, frame_indexes;
        struct phases own; /* their own times */
        uint64_t latest_ns;
        int64_t perf_missed_ns; /* all CPU time under perf's timers, less their samples */
    } looks;
} samples;

/* A node's number is 1 + its index. The node may move when another is added. */
static inline struct sample_node *sample_node_at(uint32_t number)
{
    return &samples.nodes.items[number - 1];
}

/* `fault` may be NULL. */
void samples_set_state(bool on, const char *fault);

void samples_add(const struct sample *sample);

/* A look at a thread that has a timer, and has run since the one before. It has no functions.
 * Returns whether it found work that keeps step with the tick, on a thread without perf's timer. */
bool samples_add_look(const struct sample *sample, const struct look_times *times);

/* A new thread takes a while to be found, and may end before. So when it has a timer, is sampled in
 * a scope, or ends, its scopes' time so far goes to THREAD_START_NAME. Other threads' functions
 * would otherwise share that. */
void samples_add_unseen(struct thread *thread);

void samples_forget_thread(uint32_t tid);

bool samples_have_perf_timer(uint32_t tid);

/* NULL if it is not being sampled. */
const struct sample *samples_latest(uint32_t tid);

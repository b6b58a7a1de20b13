/* A summary: all that one process has measured, for the whole run and for the latest window.
 * It holds counters only; figures.h turns them into what users read. Items refer to each other
 * by index, and a parent or caller always comes before its children.
 *
 * Time that is summed over threads is a double, since a thousand threads pass 2^64 ns in 213 days.
 * Such a sum is exact up to 2^53 ns, and good to 16 digits after that. */
#pragma once

#include "protocol/containers/text.h"

#include <stdint.h>

#define NO_INDEX UINT32_MAX
#define UNSCOPED_NAME "(unscoped)"
#define OVERFLOW_NAME "(overflow)"
#define OTHER_NAME "(other)" /* the threads, functions or values of a tag that are past a limit */
#define SUSPENDED_FIBER_NAME "(suspended fiber)"

/* What the sampler puts in place of a function: report/stand_in.c has their meanings. */
#define IN_STEP_NAME "(in step with the tick)"
#define BEFORE_PERF_NAME "(before perf's timer)"
#define IN_KERNEL_NAME "(in the kernel)"
#define NO_CORE_NAME "(waiting for a core)"
#define NO_SIGNAL_NAME "(cannot be interrupted)"
#define THREAD_START_NAME "(thread start)"
#define UNKNOWN_CALLERS_NAME "(unknown callers)"
#define UNKNOWN_CODE_NAME "(unknown code)"

enum {
    SUMMARY_FORMAT = 1, /* the major version; adding a field does not change it */
    SUMMARY_MAX_BYTES = 4 << 20,
    SUMMARY_PERIOD_MS = 500,
    SUMMARY_STALL_MS = 2000,
    SUMMARY_MAX_NAME = 255,
    SUMMARY_MAX_DEPTH = 1024, /* of a path */
    SUMMARY_MAX_TAG_KEYS = 8,
    USUAL_COUNT_FRAMES = 100,
};

enum span {
    SPAN_RUN,
    SPAN_RECENT,
    SPAN_COUNT,
};

/* How long ended calls took, or how much work ended frames held. */
struct durations {
    uint64_t count;
    double sum_ns;
    uint64_t min_ns, max_ns; /* for SPAN_RUN only; the recent ones come from the histogram */
    const char *histogram;   /* packed; NULL when empty, or left out to fit the size limit */
};

struct summary_path {
    const char *name; /* the last part, which holds no slash */
    uint32_t parent;  /* NO_INDEX at the top */
    const char *file; /* where the first site with this path is; NULL if unknown */
    uint32_t line;
};

/* The thread of a pool that has stalled longest, or else whose frames or requests have lately held
 * the most work. */
struct summary_member {
    const char *name; /* NULL in a loop of one thread */
    uint32_t tid;
    uint64_t work_ns;   /* of its mean frame or request; or of its stall */
    uint64_t others_ns; /* the other threads' mean; 0 if they have had too few */
};

/* A group of threads: those that run one loop, or those that mark no frames and share a name. One
 * more stands for all the process's requests. It has no contexts, and its frames are requests. */
struct summary_thread {
    const char *name; /* no two loops have the same */
    bool marks_frames, requests;
    bool paced;   /* it keeps its frames to a steady length, so that length is worth comparing */
    bool moves;   /* its loop runs on one of its threads at a time */
    bool on_main; /* the process's first thread began its frames */
    bool fibers;  /* fibers mark its frames, and are what the next two count */
    uint32_t alive;
    uint32_t members;   /* the most threads that it has had at once; 0 if unknown */
    uint64_t pace_ns;   /* the length that it lately idled to keep, for 32 frames or more; or 0 */
    uint64_t silent_ns; /* since a frame last ended */
    struct summary_member worst_member;

    /* Of a loop that is no pool: its last few frames, up to the latest that is counted below, for
     * singles_unpack. Without lengths, they equal the work. */
    const char *latest_work, *latest_length;

    struct frame_counters {
        struct durations work;
        double length_ns;
        uint64_t max_length_ns; /* like the two below, 0 if unknown */
        const char *length_histogram;
        double active_ns; /* from the start of the first of them to the end of the last */
    } frames[SPAN_COUNT];
};

/* A scope as reached through one chain of open scopes. Every nanosecond of a thread is the self
 * time of one context, so any total is a sum of self times. A recursive call stays in, or
 * returns to, a context that exists, and so the chain holds each open scope at least once. */
struct summary_context {
    uint32_t thread, path;
    uint32_t caller; /* a context of the same thread, or NO_INDEX */
    uint32_t loop;   /* 1 + the loop whose fibers run nearly all of it; or 0 */
    bool idle;
    bool request; /* each call is a request; none below it is */
    struct context_counters {
        struct durations calls;
        double self_ns;
        uint64_t framed_count; /* the parts that fell in ended frames */
        double framed_self_ns;
        double suspended_ns; /* of its ended calls, with their fibers; in their callees too */
        /* Of requests, with it as the innermost scope, once they resume. */
        double suspended_self_ns;
    } in[SPAN_COUNT];
    /* The requests that are suspended in its path right now. One context of the path has all. */
    struct waiting_requests {
        uint64_t count, mean_age_ns;
    } waiting;
    /* On a thread without frames: what fell in other loops' frames before the leading loop began,
     * and is left out of the run's framed counters. */
    struct early_counters {
        uint64_t count;
        double self_ns;
    } early;
};

/* The loop, or the group of threads, whose own scope it is. */
static inline uint32_t summary_context_owner(const struct summary_context *context)
{
    return context->loop ? context->loop - 1 : context->thread;
}

struct summary_open_scope {
    uint32_t path;
    bool idle;
    uint64_t age_ns;
};

/* Where one living thread is right now; or with a tid of 0, a stalled loop's suspended fiber. */
struct summary_stack {
    uint32_t thread, tid;
    uint32_t depth;         /* above scopes.count when the middle of a deep stack is left out */
    uint64_t quiet_ns;      /* since a scope last began or ended */
    uint64_t frame_work_ns; /* so far, in the frame that has not ended */
    ARRAY(struct summary_open_scope) scopes; /* outermost first */

    /* While stacks are sampled: of a stalled thread, and of any that holds a mutex for which one
     * waits. */
    ARRAY(const char *) functions; /* innermost first */
    const char *call;              /* the system call that it is blocked in, or NULL */
    const char *target;            /* that call's file or socket, or NULL */
    uint32_t holder_tid;           /* of the mutex that it waits for, or 0 */
};

/* One value of one tag. */
struct summary_tag {
    const char *key, *value;
    bool current;
};

/* What a scope had to do with a slow frame. */
enum blame_role {
    ROLE_UNKNOWN,   /* on the frame's thread; the members after `role` are not filled in */
    ROLE_OWN,       /* on the frame's thread */
    ROLE_IDLE,      /* the same, but idle or suspended: it made the frame long */
    ROLE_WAITED,    /* on the frame's thread, where it only waited for those before it */
    ROLE_AWAITED,   /* on another thread, and the frame waited for it */
    ROLE_MEANWHILE, /* on another thread, with no sign that the frame waited for it */
    ROLE_SUSPENDED, /* in a job's fiber that the frame waited for; its time is that suspended */
    ROLE_COUNT,
};

/* A path's self time in one frame or the mean frame of a situation, beside its usual one. */
struct summary_blame {
    uint32_t path;
    uint64_t self_ns, usual_ns;
    uint32_t role, thread;
    uint64_t count;       /* of ended calls */
    uint64_t usual_count; /* in USUAL_COUNT_FRAMES */
};

typedef ARRAY(struct summary_blame) summary_blames; /* the cause first */

struct summary_gauge {
    const char *name; /* a whole path */
    double value;     /* NaN when what the program gave was not finite */
    double min, max;  /* of the finite values in the whole run; NaN if unknown */
};

/* A bar on a timeline: one call, or the stretch in which a scope had many short ones. */
struct summary_call {
    uint32_t name;                /* in the detail's `names` */
    uint32_t depth;               /* 0 at the top */
    uint64_t start_ns, length_ns; /* from the frame's start, and cut to the frame */
    uint64_t count;               /* of the short calls; 0 if it is one call */
    uint32_t idle;                /* 0 or 1 */
};

struct summary_lane {
    const char *name; /* the thread's own */
    uint32_t tid;
    ARRAY(struct summary_call) calls; /* by start, and then by depth */
};

/* A function that a slow frame was in, by its samples. */
struct summary_frame_function {
    uint32_t name;     /* in the detail's `names` */
    uint32_t depth;    /* 0 at the top */
    uint64_t total_ns; /* with its callees */
    uint64_t self_ns;
};

/* What only some summaries say of a slow frame: readers keep it by the frame's id. So it has no
 * index into the summary. It is there if it has a lane. */
struct summary_detail {
    ARRAY(const char *) notes;
    ARRAY(struct summary_gauge) gauges; /* as they were at the frame's end */
    ARRAY(const char *) names;          /* of functions, and the last parts of scopes' paths */
    ARRAY(struct summary_lane) lanes;   /* the frame's own thread first */

    /* Each is followed by its callees, the heaviest first. Those in the cause come first. */
    ARRAY(struct summary_frame_function) functions;
};

/* Where the time went that a slow frame's thread did not compute. */
enum off_cpu_reason {
    REASON_UNKNOWN,
    REASON_BLOCKED,
    REASON_NO_CORE,
    REASON_PAGE_FAULTS,
    REASON_STOPPED, /* the whole process */
    REASON_COUNT,
};

/* Whether the machine made the frame slow, rather than the program. */
static inline bool reason_is_disturbance(uint32_t reason)
{
    return reason == REASON_NO_CORE || reason == REASON_STOPPED;
}

/* Or a slow request, if its thread stands for those. */
struct summary_slow_frame {
    uint64_t id; /* counts from 1 in each run */
    uint32_t thread;
    uint64_t uptime_ns; /* when it ended */
    uint64_t length_ns, work_ns, usual_work_ns;
    uint64_t cpu_ns; /* the part of the work for which the thread was on the CPU */
    ARRAY(uint32_t) tags;
    summary_blames scopes;
    uint32_t request; /* a path; meaningless unless its thread stands for requests */
    uint32_t reason;
    uint64_t usual_length_ns; /* 0 unless it is slow by its length rather than by its work */
    bool only_worst;          /* it is not slow, but kept as its loop's worst */
    bool repeats_request;     /* a turn of an event loop, most of whose work was slow requests */
    struct summary_detail detail;
};

/* The frames that one loop ran under one tag value, over the whole run. */
struct summary_situation {
    uint32_t tag, thread;
    uint64_t frames;
    double work_ns;
    uint64_t worst_ns;
    summary_blames scopes; /* those that cost more here; usual is the loop's other frames */
};

/* A function as reached through one chain of calls, in the self time of one context. The outermost
 * is the function that holds the scope, where that is known. Times are estimates, and cover only
 * the time in which stacks were sampled: so use their proportions. */
struct summary_sample {
    uint32_t function; /* in `functions` */
    uint32_t caller;   /* 0, or 1 + an earlier sample, which has the same context and thread */
    uint32_t context;  /* 1 + a context; 0 outside every scope, on a thread that marks no frames */
    uint32_t thread;
    uint64_t self_ns[SPAN_COUNT]; /* computing or blocked; but with no context, computing alone */
    uint64_t unframed_ns; /* the part of the run's that is in no ended frame, as loading is */
};

/* What the library could not measure as asked. The first two are the program's mistakes. */
enum loss {
    LOSS_UNBALANCED, /* ends without a begin, and begins without an end */
    LOSS_SWITCHES,   /* scopes seen on a stack that is neither their thread's nor a fiber's */
    LOSS_CALLS,      /* calls that nothing counted */
    LOSS_TAGS,       /* prof_tag calls past the limits */
    LOSS_GAUGES,     /* gauges past the limit */
    LOSS_CALL_ORDER, /* call chains shown under another order of the same scopes */
    LOSS_STACKS,     /* living threads left out of `stacks` */
    LOSS_HISTOGRAMS, /* contexts whose histograms were left out */
    LOSS_MARKS,      /* frame marks of fibers that mark only once, or are too many */
    LOSS_COUNT,
};

struct loss_kind {
    const char *key;     /* in JSON */
    const char *meaning; /* words that follow the number */
};

extern const struct loss_kind loss_kinds[LOSS_COUNT];

struct summary {
    const char *name, *host, *build; /* never NULL; the build may be empty */
    const char *run;                 /* random, and new in each process */
    const char *clock;               /* "tsc", "cntvct" or "monotonic" */
    uint32_t pid;
    uint32_t parent_pid; /* of the profiled process that forked it, unless that left at once */
    uint64_t pid_space;  /* equal where a pid means the same process: see pid_space.h */
    uint64_t sequence;
    uint64_t time_ms; /* Unix time by the sender's clock: a label, never part of a figure */
    uint64_t uptime_ns, window_ns;
    bool last, paused;
    bool sampling;              /* call stacks, right now */
    uint64_t sampled_ns;        /* for how long that has been so, in all */
    const char *sampling_fault; /* why they are wanted but not sampled, or only in part; or NULL */

    uint64_t cost_ns[SPAN_COUNT]; /* an estimate of the CPU time that profiling took */
    bool single_threaded;         /* only our threads make libc take locks: a cost not in cost_ns */
    uint64_t losses[LOSS_COUNT];
    uint64_t slow_frame_count; /* in the whole run, kept or not */
    uint64_t core_wait_ns;     /* likewise, summed over the threads that have scopes */

    ARRAY(struct summary_path) paths;
    ARRAY(struct summary_thread) threads; /* loops are in the order of their first marks */
    ARRAY(struct summary_context) contexts;
    ARRAY(struct summary_stack) stacks;
    ARRAY(struct summary_tag) tags;
    ARRAY(struct summary_slow_frame) slow_frames; /* those that are kept, oldest first */
    ARRAY(struct summary_situation) situations;
    ARRAY(struct summary_gauge) gauges;
    ARRAY(const char *) functions;
    ARRAY(struct summary_sample) samples; /* two may stand for the same chain */

    uint64_t skipped_ns; /* never sent: the start of the run that a reader has subtracted */
    struct summary_strings *strings;
    unsigned holds; /* see summary_hold */
};

/* An empty summary with empty labels, or NULL when memory runs out. */
struct summary *summary_new(void);
void summary_free(struct summary *summary);

/* Frees the lists of one that is being taken out of its summary. */
void summary_slow_frame_free(struct summary_slow_frame *frame);

/* The time that SPAN_RUN covers. */
static inline uint64_t summary_run_ns(const struct summary *summary)
{
    return summary->uptime_ns - summary->skipped_ns;
}

static inline uint64_t summary_span_ns(const struct summary *summary, enum span span)
{
    return span == SPAN_RUN ? summary_run_ns(summary) : summary->window_ns;
}

/* The Unix time at which the run had this uptime, by the sender's clock. */
static inline int64_t summary_unix_ms(const struct summary *summary, uint64_t uptime_ns)
{
    return (int64_t)(summary->time_ms + uptime_ns / 1000000 - summary->uptime_ns / 1000000);
}

/* Keeps a summary alive past its owner's summary_free, until the holder calls that too. */
static inline struct summary *summary_hold(struct summary *summary)
{
    summary->holds++;
    return summary;
}

/* A copy in valid UTF-8 that lives as long as the summary, or NULL when memory runs out. */
const char *summary_keep(struct summary *summary, const char *string);

/* Adds a whole path, such as "/Step/Solve", as it is. */
void summary_path_write(const struct summary *summary, uint32_t path, struct text *out);

/* These take in every counter that layout.c lists, but no histogram. Subtracting leaves the
 * minimum and the maximum as they are. */
void frame_counters_add(struct frame_counters *sum, const struct frame_counters *more);
void context_counters_add(struct context_counters *sum, const struct context_counters *more);
void context_counters_subtract(struct context_counters *sum, const struct context_counters *part);

/* Whether it is a child that does one job, such as a snapshot, rather than a run of the program:
 * it was forked, has no frames or requests to speak of, and no outermost scope has run twice. */
bool summary_is_child(const struct summary *summary);

/* Whether this thread has stalled, and whether any has. A child's one long job is no stall. */
bool summary_stack_stalled(const struct summary *summary, const struct summary_stack *stack);
bool summary_stalled(const struct summary *summary);

static inline uint64_t summary_stack_stall_ns(const struct summary_stack *stack)
{
    return stack->quiet_ns > stack->frame_work_ns ? stack->quiet_ns : stack->frame_work_ns;
}

/* Whether this group's worst member is so because it has stalled. */
bool summary_member_stalled(const struct summary *summary, uint32_t thread);

/* What makes it slow: its length or its work. And the same of a usual frame. */
static inline uint64_t slow_frame_ns(const struct summary_slow_frame *frame)
{
    return frame->usual_length_ns ? frame->length_ns : frame->work_ns;
}

static inline uint64_t slow_frame_usual_ns(const struct summary_slow_frame *frame)
{
    return frame->usual_length_ns ? frame->usual_length_ns : frame->usual_work_ns;
}

static inline bool slow_frame_is_disturbed(const struct summary_slow_frame *frame)
{
    return reason_is_disturbance(frame->reason);
}

static inline bool slow_frame_is_in(const struct summary *summary,
                                    const struct summary_slow_frame *frame, uint32_t thread,
                                    enum span span)
{
    return frame->thread == thread &&
           (span == SPAN_RUN || frame->uptime_ns + summary->window_ns > summary->uptime_ns);
}

/* The memory that it holds. */
size_t summary_bytes(const struct summary *summary);

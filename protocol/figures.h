/* The one place where a summary's counters become figures. An absent figure is NaN. */
#pragma once

#include "protocol/histogram.h"
#include "protocol/summary.h"

#define HALF_CUT 2.0
#define WELL_SAMPLED_MS 60.0 /* of a scope's self time: some 15 samples */

enum tree_kind {
    TREE_PATHS, /* a row for each path */
    TREE_CALLS, /* a row for each chain of calls */
    /* For a flat list: the path rows, but a scope that runs under several parents is one row, at
     * the top. So a row that only groups others may be left without children. */
    TREE_FLAT,
};

struct figures_request {
    enum tree_kind tree;
    uint32_t thread; /* NO_INDEX for all; the requests' thread for those that serve them */
    double speedup;  /* S */
    bool functions;  /* adds the rows that come from samples; no other row changes */
};

#define FIGURES_DEFAULT ((struct figures_request){TREE_PATHS, NO_INDEX, HALF_CUT, false})

/* Where a row's loop is the requests, read "request" for "frame". Its half-cut rate is then what
 * one busy thread could serve, so show its speed-up instead. */
struct row_figures {
#define COLUMN(id, member, ...) double member;
#include "protocol/column_list.h"
#undef COLUMN
    double calls_ms;       /* the durations of its ended calls, summed */
    double framed_work_ms; /* what its own loop worked in it, summed over ended frames */
    bool rough_extremes;   /* min_ms and max_ms come from the histogram */
};

extern const struct row_figures absent_figures;

/* Only scopes are measured. The others are estimated from samples, and have no figures of calls. */
enum row_kind {
    ROW_SCOPE,
    ROW_FUNCTION, /* a child of the scope whose self time it is in, of its caller, or of a thread */
    ROW_THREAD,   /* at the top, with no share: what a group of threads computed in no scope */
};

struct row {
    /* The same in every summary and process for the same path, or the same chain of calls. */
    uint64_t id;
    enum row_kind kind;
    const char *name;    /* the last part of its path, or the function's or the thread's name */
    uint32_t path;       /* a function has its scope's; NO_INDEX at and under a ROW_THREAD */
    uint32_t path_count; /* above 1 only in TREE_FLAT; `path` and `id` are then one of theirs */
    uint32_t parent, first_child, next_sibling; /* rows, or NO_INDEX */
    uint32_t depth;                             /* 0 at the top */
    uint32_t first_context;                     /* the others follow in `next_context` */
    uint32_t first_part;                        /* see figures_row_threads */
    uint32_t loop;    /* the thread whose frames it is measured against, or NO_INDEX */
    bool in_headline; /* that is the headline loop, or there is none */
    bool idle;        /* every scope at this row is an idle one */
    struct row_figures in[SPAN_COUNT];
};

static inline bool row_is_estimate(const struct row *row)
{
    return row->kind != ROW_SCOPE;
}

/* What follows its name: " (idle)", " (no scope)" or nothing. */
static inline const char *row_remark(const struct row *row)
{
    if (row->kind == ROW_THREAD)
        return " (no scope)";
    return row->idle && row->kind == ROW_SCOPE ? " (idle)" : "";
}

struct loop_figures {
    double frames, fps, uncapped_fps; /* the rates are those of one thread */
    double per_second;                /* summed over its threads */
    double frame_ms, work_ms;         /* means */
    double p50_ms, p99_ms, worst_ms;  /* of the work */
    double frame_p50_ms, frame_p99_ms, frame_p999_ms, frame_max_ms; /* of the length */
    double busy_percent;                                            /* work over length */
    bool capped; /* it idles enough for the two rates to differ */
};

struct figures {
    const struct summary *summary; /* borrowed: it must outlive the figures */
    struct figures_request request;
    ARRAY(struct row) rows; /* parents before children, and scopes before the rest */
    uint32_t first_row;     /* at the top; the others follow in next_sibling */
    ARRAY(uint32_t) row_of_context, next_context; /* NO_INDEX where another thread's, or the last */
    ARRAY(struct row_part) parts;
    double root_ms[SPAN_COUNT];
    uint32_t leading_loop; /* see leading_frame_loop */
};

/* Fills zeroed or earlier figures, in time linear in the summary. False when memory runs out. */
bool figures_compute(struct figures *figures, const struct summary *summary,
                     struct figures_request request);
void figures_free(struct figures *figures);

/* A quick test: if false, TREE_FLAT has the rows of TREE_PATHS. */
bool summary_may_share_scopes(const struct summary *summary);

/* Adds its whole path, or a star in place of the parents if it has several. A function
 * follows its scope or thread, as in "/Step > solve > dot". Not yet printable. */
void figures_row_path_write(const struct figures *figures, const struct row *row, struct text *out);

/* What a row had in all of one loop's frames or requests, there and on the threads that have no
 * loop. Its per-frame figures are those for its own loop, over their number. */
struct row_cost {
    double total_ms, self_ms, calls;
    double work_ms;   /* the loop's own part, less idle time */
    bool ran_in_loop; /* and not only on those other threads */
};

struct row_cost figures_row_cost(const struct figures *figures, const struct row *row,
                                 uint32_t loop, enum span span);

struct row_thread {
    uint32_t thread;
    double total_ms;
};

/* How many groups of threads ran a row. It lists up to `most`, the one with most time first. */
size_t figures_row_threads(const struct figures *figures, const struct row *row, enum span span,
                           struct row_thread *threads, size_t most);

/* Adds their names, printable: "main", "worker-*, main" or "worker-*, main +2". */
void figures_row_threads_write(const struct figures *figures, const struct row *row, enum span span,
                               struct text *out);

/* Adds the durations of a row's calls. False if the summary left some of them out. */
bool figures_histogram(const struct figures *figures, const struct row *row, enum span span,
                       struct histogram *histogram);

/* The loop that stands for the process; NO_INDEX without frames or requests. It is the requests,
 * unless the program is clearly about its frames. Of the loops of frames, it is the first to mark
 * that has not ended; if all have, the one that was active longest. */
uint32_t headline_loop(const struct summary *summary);

/* The same among the loops of frames alone. */
uint32_t leading_frame_loop(const struct summary *summary);

/* The thread that stands for all requests; NO_INDEX until one has ended. */
uint32_t requests_loop(const struct summary *summary);

/* Whether it is a loop of frames, and has ended one. `thread` may be NO_INDEX. */
bool loop_has_frames(const struct summary *summary, uint32_t thread);

/* Whether it has been silent for too long to go on. A stalled loop has not ended. */
bool loop_has_ended(const struct summary *summary, uint32_t thread);

bool loop_has_stalled(const struct summary *summary, uint32_t thread);

/* Whether requests run inside its frames, as in an event loop. */
bool loop_serves_requests(const struct summary *summary, uint32_t thread);

/* Whether its frames or requests may run side by side, so that its rate is a sum. */
bool loop_is_pool(const struct summary *summary, uint32_t thread);

/* Whether the program runs on, and some of the threads that the loop has had at once are gone. */
static inline bool loop_has_shrunk(const struct summary *summary, const struct summary_thread *loop)
{
    return !summary->last && loop->alive < loop->members;
}

/* A loop's words. `thread` may be NO_INDEX, which gets those of frames. */
bool loop_is_requests(const struct summary *summary, uint32_t thread);
const char *loop_noun(const struct summary *summary, uint32_t thread); /* "frame" or "request" */
const char *loop_member_noun(const struct summary_thread *loop);
/* "fps" or "req/s"; or "per s" for a pool, whose summed rate is no frame rate that anyone sees. */
const char *loop_rate_unit(const struct summary *summary, uint32_t thread);

/* All but the first are sick, each worse than the one before. */
enum loop_health {
    LOOP_HEALTHY,
    LOOP_SLOWED,      /* see loop_slowdown */
    LOOP_SLOW_MEMBER, /* its worst_member's work is four times the others' */
    LOOP_STALLED,
};

/* `thread` may be NO_INDEX. A loop that has ended is healthy. */
enum loop_health loop_health(const struct summary *summary, uint32_t thread);
const char *loop_health_name(enum loop_health health);

/* What has become slow in the latest window. Its times are means, of a frame or of a call. */
struct slowdown {
    enum {
        NOT_SLOWED,
        SLOWED_FRAMES,
        SLOWED_PAST_PACE, /* which is then the usual */
        SLOWED_KIND,      /* of request, by the work of `count` of them */
        SLOWED_SUSPENDED, /* requests, in the path */
        SLOWED_STUCK,     /* `count` of them, which still are */
    } kind;
    uint32_t path;
    double ns, usual_ns;
    uint64_t count;
};

struct slowdown loop_slowdown(const struct summary *summary, uint32_t thread);

/* So many times the usual, and 1 ms more. */
bool far_above(double ns, double times, double usual_ns);

/* The sickest loop, and of equals the one with the worst frame in `span`. NO_INDEX if none. */
uint32_t worst_loop(const struct summary *summary, enum span span);

/* `thread` may be NO_INDEX, or one without frames: then `frames` is 0 and the rest absent. */
struct loop_figures loop_figures(const struct summary *summary, uint32_t thread, enum span span);

/* The part of their time in which the headline loop's threads work. For requests, that is of as
 * many threads as have served at once; or of an event loop around them, if that is busier. */
double process_busy_percent(const struct summary *summary, enum span span);

/* The share of one core that profiling took. */
double cost_percent(const struct summary *summary, enum span span);

/* What must follow that figure wherever it is shown in words. Often empty. */
static inline const char *cost_omissions(const struct summary *summary)
{
    return summary->single_threaded ? " + libc locks" : "";
}

/* Whether any time went to the (overflow) row. */
bool summary_overflowed(const struct summary *summary);

/* "computing", "off the CPU" or "partly off the CPU". */
const char *slow_frame_activity(const struct summary_slow_frame *frame);

/* "blocked", "waiting for a core", "page faults" or "process stopped"; NULL if it is not known. */
const char *slow_frame_reason(const struct summary_slow_frame *frame);

/* The most that can be said: the reason, or "idle" if it is slow by length, or the activity. */
const char *slow_frame_why(const struct summary_slow_frame *frame);

/* Bad enough to ask for attention: three times the usual, and 50 ms more. One that the machine
 * held up, or that is only its loop's worst, must be a second more. */
bool slow_frame_is_very_slow(const struct summary_slow_frame *frame);

/* Whether it is a turn of a server's event loop that a kept request made slow. The two are one
 * incident, and lists show only the request. */
bool slow_frame_repeats_request(const struct summary *summary,
                                const struct summary_slow_frame *turn);

/* NULL if no scope is to blame, as when the process was stopped. */
const struct summary_blame *slow_frame_cause(const struct summary_slow_frame *frame);

/* Whether its list of scopes is full, and yet explains under half of its excess. */
bool slow_frame_is_spread(const struct summary_slow_frame *frame);

/* Adds "/Step/Solve", "/Pathfind on worker-*", "waiting for a core, in /Step" or "process
 * stopped". The names are as the program gave them, so not yet printable. */
void slow_frame_cause_write(const struct summary *summary, const struct summary_slow_frame *frame,
                            struct text *out);

/* A later version's role is ROLE_UNKNOWN. That has no name; the others are "own", "idle",
 * "waiting", "awaited" and "meanwhile". */
enum blame_role blame_role(const struct summary_blame *blame);
const char *blame_role_name(const struct summary_blame *blame);

/* The same where its time is no work, and so says more than a thread's name would; else empty. */
const char *blame_remark(const struct summary_blame *blame);

/* Whether it ran on another thread than the frame's, and the group of the one that it ran on. */
bool blame_is_elsewhere(const struct summary_blame *blame);
uint32_t blame_thread(const struct summary_slow_frame *frame, const struct summary_blame *blame);

/* Its calls in this frame and in a usual one; absent where the summary does not say. */
struct blame_counts {
    double calls, usual_calls;
};

struct blame_counts blame_counts(const struct summary_blame *blame);

/* Mean work in a situation, and in its loop's other frames (absent if there are none). */
struct situation_figures {
    double mean_ms, worst_ms, elsewhere_ms;
};

struct situation_figures situation_figures(const struct summary *summary,
                                           const struct summary_situation *situation);

/* The one place where a summary's counters become figures. An absent figure is NaN. */
#pragma once

#include "protocol/histogram.h"
#include "protocol/summary.h"

#define HALF_CUT 2.0

enum tree_kind {
    TREE_PATHS, /* a row for each path; a flat list is these rows in another order */
    TREE_CALLS, /* a row for each chain of calls */
};

struct figures_request {
    enum tree_kind tree;
    uint32_t thread; /* an index into the summary's threads, or NO_INDEX for all */
    double speedup;  /* S */
};

#define FIGURES_DEFAULT ((struct figures_request){TREE_PATHS, NO_INDEX, HALF_CUT})

struct row_figures {
#define COLUMN(id, member, ...) double member;
#include "protocol/column_list.h"
#undef COLUMN
    double calls_ms;       /* the durations of its ended calls, summed */
    double framed_work_ms; /* what its own loop worked in it, summed over ended frames */
};

extern const struct row_figures absent_figures;

struct row {
    /* The same in every summary and process for the same path, or the same chain of calls. */
    uint64_t id;
    const char *name; /* the last part of its path */
    uint32_t path;
    uint32_t parent, first_child, next_sibling; /* rows, or NO_INDEX */
    uint32_t depth;                             /* 0 at the top */
    uint32_t first_context;                     /* the others follow in `next_context` */
    uint32_t loop; /* the thread whose frames it is measured against, or NO_INDEX */
    bool idle;     /* every scope at this row is an idle one */
    struct row_figures in[SPAN_COUNT];
};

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
    ARRAY(struct row) rows; /* parents before children, in no other order */
    uint32_t first_row;     /* at the top; the others follow in next_sibling */
    ARRAY(uint32_t) row_of_context, next_context; /* NO_INDEX where another thread's, or the last */
    double root_ms[SPAN_COUNT];
};

/* Fills zeroed or earlier figures, in time linear in the summary. False when memory runs out. */
bool figures_compute(struct figures *figures, const struct summary *summary,
                     struct figures_request request);
void figures_free(struct figures *figures);

/* Adds the durations of a row's calls. False if the summary left some of them out. */
bool figures_histogram(const struct figures *figures, const struct row *row, enum span span,
                       struct histogram *histogram);

/* The first loop to mark, of those that have ended a frame; NO_INDEX in a program without frames.
 */
uint32_t headline_loop(const struct summary *summary);

/* `thread` may be NO_INDEX, or one without frames: then `frames` is 0 and the rest absent. */
struct loop_figures loop_figures(const struct summary *summary, uint32_t thread, enum span span);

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

/* Mean work in a situation, and in its loop's other frames (absent if there are none). */
struct situation_figures {
    double mean_ms, worst_ms, elsewhere_ms;
};

struct situation_figures situation_figures(const struct summary *summary,
                                           const struct summary_situation *situation);

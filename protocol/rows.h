/* The steps of figures_compute: which rows there are, the time in each, and what it could gain. */
#pragma once

#include "protocol/figures.h"

#include <math.h>

#define NS_PER_MS 1e6

/* Which of a context's time counts. */
enum basis {
    BASIS_ALL,
    BASIS_FRAMES,       /* what fell in ended frames */
    BASIS_EARLY_FRAMES, /* and with that a worker's early time, for a loop that does not lead */
    BASIS_REQUESTS, /* all, but of a loop's time outside requests only that, which omits start-up */
    BASIS_COUNT,
};

struct time_sums {
    double all_ns[BASIS_COUNT];
    double busy_ns[BASIS_COUNT]; /* less what idle scopes had as their own */
};

/* A row's time on one group of threads. */
struct row_part {
    uint32_t thread;
    uint32_t loop;   /* whose work it is, or NO_INDEX */
    uint32_t next;   /* of the same row, or NO_INDEX */
    bool in_request; /* some of it */
    struct time_sums in[SPAN_COUNT];
    double calls[SPAN_COUNT]; /* outermost ones */
    struct own_counts {
        double self_ns, count;
    } own[SPAN_COUNT][BASIS_COUNT]; /* of the row's own contexts */
};

/* A place in the tree. It is a row, except that in TREE_FLAT several may share one. */
struct row_node {
    uint32_t parent, row;
};

struct context_use {
    uint32_t node;   /* NO_INDEX if its thread was not asked for */
    uint32_t loop;   /* whose work its time is, or NO_INDEX */
    bool in_request; /* it is a request, or below one */
};

/* What the steps hand on to each other. A zeroed one is empty. */
struct row_scratch {
    uint32_t headline;
    ARRAY(struct row_node) nodes;
    ARRAY(struct context_use) uses;     /* by context */
    struct time_sums root[SPAN_COUNT];  /* of all rows */
    double request_work_ns[SPAN_COUNT]; /* all that counts as the requests' work */
};

/* Makes the rows, without figures, for figures->summary and figures->request. */
bool rows_make(struct figures *figures, struct row_scratch *scratch);

/* Part of that: makes one row of the path rows that are one scope. */
bool rows_merge_shared(struct figures *figures, struct row_scratch *scratch);

/* Gives each row its parts, and fills the scratch's sums. */
bool rows_add_up(struct figures *figures, struct row_scratch *scratch);

/* The sum of a row's parts. */
struct time_sums row_time(const struct figures *figures, const struct row *row, enum span span);

void time_sums_add(struct time_sums *sums, const struct time_sums *more);

struct time_sums context_own_time(const struct summary *summary, const struct row_scratch *scratch,
                                  uint32_t index, enum span span);

/* Finds or adds one; NULL when memory runs out. A row must be given its threads one by one. */
struct row_part *row_part_of(struct figures *figures, struct row *row, uint32_t thread,
                             uint32_t loop);

/* Adds the rows of sampled functions, with their parts and their self_ms. */
bool rows_add_functions(struct figures *figures, const struct row_scratch *scratch);

/* Gives each row its loop, and the figures that are measured against that. */
void rows_set_gains(struct figures *figures, const struct row_scratch *scratch);

static inline bool row_is_unscoped(const struct figures *figures, const struct row *row)
{
    if (row->path == NO_INDEX)
        return true;
    const struct summary_path *path = &figures->summary->paths.items[row->path];
    return path->parent == NO_INDEX && strcmp(path->name, UNSCOPED_NAME) == 0;
}

/* Whether a basis takes only that part of a context's counters which fell in ended frames. */
static inline bool counts_framed(const struct summary *summary, const struct row_scratch *scratch,
                                 uint32_t context, enum basis basis)
{
    if (basis != BASIS_REQUESTS)
        return basis != BASIS_ALL;
    return !scratch->uses.items[context].in_request &&
           loop_has_frames(summary, summary->contexts.items[context].thread);
}

static inline double ratio(double part, double whole)
{
    return whole > 0 ? part / whole : NAN;
}

/* Unlike fmin and fmax, this leaves an absent value absent. */
static inline double clamp(double value, double least, double most)
{
    value = value > most ? most : value;
    return value < least ? least : value;
}

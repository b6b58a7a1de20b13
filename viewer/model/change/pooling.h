/* Adds up each side's runs of one program, scope by scope, for comparison.c. */
#pragma once

#include "viewer/model/change/lengths.h"
#include "viewer/model/change/load.h"
#include "viewer/model/fleet.h"

/* A side of a comparison is a fleet: any number of runs of any programs. */
struct fleet side_new(void);

/* Call it with what fleet_add returns for each of a side's summaries. */
void side_add_sample(struct process *process);

typedef ARRAY(const struct process *) side_runs;

/* All of a side's runs of one program. */
struct pool {
    const struct summary *latest; /* of the last run, for its labels; NULL without runs */
    size_t run_count;
    double frames, fps, uncapped_fps; /* of the leading loop of frames */
    double requests, per_second, request_work_ms;
    double disturbed_share; /* of the work: what preempted or stopped frames or requests lost */
    double latency_p50_ms, latency_p99_ms;
    enum cost_unit unit; /* of the headline loop */
    double uptime_ms;    /* summed */
    double scoped_ms;    /* the time in scopes that are not idle */
};

/* A path or a loop. */
struct pooled_scope {
    char *path;
    bool idle, is_loop;
    enum exposure exposure;
    struct map top_scopes; /* of a loop: the ids of the rows that it enters outside any other */
    uint64_t name_key;     /* of a loop's thread */
    struct pooled_side {
        struct cost_stats stats;
        uint32_t unit; /* the pooled scope whose calls its units are, unless those are its own */
        double calls, self_ms;
        double loop_busy_ms;     /* its own part of its loop's work */
        double moved_ms;         /* what left its thread, or on the second side came to it */
        struct lengths *lengths; /* of a loop of frames, else NULL */
    } sides[2];
};

struct pooling {
    ARRAY(struct pooled_scope) scopes;
    struct map places;
    struct pool pools[2];
    struct load loads[2];
};

/* It borrows from the runs. */
struct pooling pooling_make(const side_runs runs[2]);
void pooling_free(struct pooling *pooling);

/* One side of a comparison: what it keeps of each run, and its runs' headline figures. */
#pragma once

#include "viewer/model/change/lengths.h"
#include "viewer/model/change/series.h"
#include "viewer/model/fleet.h"

/* What slow frames and requests lost to the machine, rather than to the program. */
struct lost_time {
    double known_ms;    /* they were preempted or stopped */
    double doubtful_ms; /* they were off the CPU, for no known reason */
    double longest_ms;  /* of one, in either way */
};

/* The `data` of each process. */
struct run_samples {
    struct series_table series;
    ARRAY(struct lengths) lengths; /* by the number of the loop */
    uint64_t last_slow_frame;      /* its id */
    struct lost_time lost;
    struct cost_stats core_wait, served; /* see struct run_course */
};

/* A side is a fleet: any number of runs of any programs. */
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
    struct lost_time lost; /* in the runs in which some of it is known */
    double busy; /* the part of the time in which its busiest run worked, while it served */
    double latency_p50_ms, latency_p99_ms;
    enum cost_unit unit; /* of the headline loop */
    double uptime_ms;    /* summed */
    double scoped_ms;    /* the time in scopes that are not idle */
    double worker_ms;    /* of that, in frames but on threads that mark none */
    double core_wait_ms; /* summed over its threads */
};

struct pool pool_of_runs(const side_runs *runs);

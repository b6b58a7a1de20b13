/* Recorded runs, and the ways to sort them into groups. */
#pragma once

#include "protocol/figures.h"

struct past_run {
    int64_t id;
    char *uid, *program, *host, *build, *state;
    int64_t pid;
    int64_t started_ms, ended_ms; /* Unix time by the program's clock */
    double uptime_ms, slow_frames;
    bool is_child;
    bool serves;              /* its headline loop is its requests */
    double threads;           /* of that loop */
    struct loop_figures loop; /* the same; only those that `history` lists are set */
};

/* In the order of their starts. */
typedef ARRAY(const struct past_run *) run_group;

/* In the order of their first starts. */
typedef ARRAY(run_group) run_groups;

typedef const char *run_label(const struct past_run *run);
run_label run_program, run_host, run_build, run_uid;

run_groups runs_group(const run_group *runs, run_label *label);

/* Sorts one program's runs into chains, in which each run is a restart of the one before. Runs
 * side by side may do different work, so they fall in different chains. */
run_groups runs_chain(const run_group *runs);

void run_groups_free(run_groups *groups);

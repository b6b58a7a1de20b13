/* Compares two sets of summaries, program by program and scope by scope. */
#pragma once

#include "viewer/model/change/change.h"
#include "viewer/model/fleet.h"

/* A side of a comparison is a fleet: any number of runs of any programs. */
struct fleet side_new(void);

/* Call it with what fleet_add returns for each of a side's summaries. */
void side_add_sample(struct process *process);

/* All of a side's runs of one program. */
struct pool {
    const struct summary *latest; /* of the last run, for its labels; NULL without runs */
    size_t run_count;
    double frames, fps, uncapped_fps;
    double scoped_ms; /* the time in scopes that are not idle */
};

struct compared_scope {
    char *path;
    bool idle, per_frame;
    bool is_loop;
    bool outside_frames; /* its program has frames, and it ran in none */
    struct change change;
    double work_ms;    /* the first side's whole work, per frame or call of this scope */
    double fps_effect; /* on its loop's uncapped rate, had only this scope changed */
};

struct compared_program {
    struct pool before, after;
    ARRAY(struct compared_scope) scopes; /* loops, then changes by size, then noise */
};

typedef ARRAY(struct compared_program) comparison;

/* Programs are matched by name, unless each side has just one. It borrows from the sides. */
comparison comparison_make(const struct fleet *before, const struct fleet *after);
void comparison_free(comparison *programs);

enum check_result {
    CHECK_EXEMPT, /* it is idle, outside the frames, or on one side only */
    CHECK_PASSES,
    CHECK_UNSURE, /* it passes, but its noise could hide a failure */
    CHECK_FAILS,
};

/* A check that allows a scope to get slower by `percent`. */
enum check_result compared_scope_check(const struct compared_scope *scope, double percent);

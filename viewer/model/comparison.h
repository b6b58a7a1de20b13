/* Compares two sets of summaries, program by program and scope by scope. */
#pragma once

#include "protocol/containers/map.h"
#include "viewer/model/reading.h"

/* One side of a comparison: any number of runs of any programs. A zeroed one is empty. */
struct side {
    ARRAY(struct side_run) runs;
    struct map places; /* from a process's id to its index in `runs` */
    struct reading reading;
};

/* Takes the summary. One that is late or repeated adds nothing. */
void side_add(struct side *side, struct summary *summary);
void side_free(struct side *side);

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
    bool fastest_held;   /* it is called as often as before, and its fastest call is no slower */
    struct change change;
    double fastest_percent; /* the change in its fastest call, if the verdict rests on that */
    double judged_ms;       /* the delta that the verdict is about */
    double work_ms;         /* all of the first side's, for each of this scope's frames or calls */
    double fps_effect;      /* on its loop's uncapped rate, had only this scope changed */
};

struct compared_program {
    struct pool before, after;
    ARRAY(struct compared_scope) scopes; /* loops, then changes by size, then noise */
};

typedef ARRAY(struct compared_program) comparison;

/* Programs are matched by name, unless each side has just one. It borrows from the sides. */
comparison comparison_make(struct side *before, struct side *after);
void comparison_free(comparison *programs);

enum check_result {
    CHECK_EXEMPT, /* it is no work of the frames, or has nothing to be compared with */
    CHECK_PASSES,
    CHECK_UNSURE, /* it passes, but its noise could hide a failure */
    CHECK_FAILS,
};

/* A check that allows a scope to get slower by `percent`. */
enum check_result compared_scope_check(const struct compared_scope *scope, double percent);

/* Compares two sets of summaries, program by program and scope by scope. */
#pragma once

#include "protocol/map.h"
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
};

struct compared_scope {
    char *path;
    bool idle, per_frame;
    bool is_loop;
    bool negligible; /* too small a change in its frame's work to fail a check */
    struct change change;
    double fps_effect; /* on its loop's uncapped rate, had only this scope changed */
};

struct compared_program {
    struct pool before, after;
    ARRAY(struct compared_scope) scopes; /* loops, then changes by size, then noise */
};

typedef ARRAY(struct compared_program) comparison;

/* Programs are matched by name, unless each side has just one. The result borrows from the sides.
 */
comparison comparison_make(struct side *before, struct side *after);
void comparison_free(comparison *programs);

/* Whether a scope fails a check that allows it to get slower by `percent`. */
bool compared_scope_fails(const struct compared_scope *scope, double percent);

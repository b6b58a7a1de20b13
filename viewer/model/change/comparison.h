/* Compares two sets of summaries, program by program and scope by scope. */
#pragma once

#include "viewer/model/change/pooling.h"

struct compared_scope {
    char *path;
    bool idle;
    bool is_loop;        /* or a figure of a loop's length */
    bool is_length;      /* the latter */
    bool outside_frames; /* its program has frames or requests, and it ran in none */
    enum cost_unit unit;
    struct change change;
    double before_calls, after_calls; /* for each unit; NaN where that says nothing */
    double moved_ms;   /* for each unit: what came from other threads, less what went to them */
    double doubt_ms;   /* the part of its change that may be the machine's doing */
    double work_ms;    /* the first side's whole work, per unit of this scope */
    double fps_effect; /* on its loop's uncapped rate, had only this scope changed */
};

struct compared_program {
    struct pool before, after;
    bool of_children;                    /* its runs are children, which fail no check */
    ARRAY(struct compared_scope) scopes; /* loops, then changes by size, then noise */
};

typedef ARRAY(struct compared_program) comparison;

/* Programs are matched by name, unless each side has just one. Their children come last, compared
 * apart. It borrows from the sides. */
comparison comparison_make(const struct fleet *before, const struct fleet *after);
void comparison_free(comparison *programs);

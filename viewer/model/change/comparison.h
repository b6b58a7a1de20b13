/* Compares two sets of summaries, program by program and scope by scope. */
#pragma once

#include "viewer/model/change/compared_scope.h"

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

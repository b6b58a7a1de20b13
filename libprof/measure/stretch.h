/* What a thread has done between two of its marks, and which of the two places that belongs to. */
#pragma once

#include "libprof/measure/place.h"

struct stretch {
    const struct context_tree *tree; /* its open frame is the stretch */
    struct place *from, *to;
    unsigned depth;  /* of the mark that ends it */
    bool is_partial; /* it began at no mark, but goes by `to` as if it had */
};

/* Learns which scopes run before the places' marks, and which after. */
void stretch_learn(const struct stretch *stretch);

/* Of a context that has run in it. */
struct place *stretch_owner(const struct stretch *stretch, const struct context *context);

/* Whether the loop's mark comes before its work. */
bool stretch_marks_first(const struct place *place);

/* Whether each of them has scopes around its marks that the other has not. */
bool stretch_scopes_differ(const struct place *one, const struct place *other);

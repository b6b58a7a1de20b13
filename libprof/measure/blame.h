/* The scopes that most passed their usual self time in a frame. */
#pragma once

#include "libprof/measure/context.h"
#include "protocol/summary.h"

enum {
    BLAMES_KEPT = 9,
};

struct blame {
    const struct symbol *path;
    uint64_t self, usual;
    uint64_t count, usual_count; /* the second in USUAL_COUNT_FRAMES */
    enum blame_role role;
    uint32_t group; /* of another thread; the collector's */
};

/* The largest excess first. */
struct blames {
    size_t count;
    struct blame items[BLAMES_KEPT];
};

static inline int64_t blame_excess(const struct blame *blame)
{
    return (int64_t)(blame->self - blame->usual);
}

/* It is added to any with the same path, role and group. The smallest excess may drop out. */
void blames_add(struct blames *blames, struct blame blame);

/* The same for what a context has done in its open unit, if anything. */
static inline void blames_add_part(struct blames *blames, const struct context *context,
                                   enum unit_kind unit)
{
    struct counts part = context_part(context, unit);
    if (part.self || part.count)
        blames_add(blames, (struct blame){.path = context->path,
                                          .self = part.self,
                                          .count = part.count,
                                          .role = context_idle(context) ? ROLE_IDLE : ROLE_OWN});
}

/* The same for each of `more`; for idle ones only if `with_idle`. */
void blames_add_all(struct blames *blames, const struct blames *more, bool with_idle);

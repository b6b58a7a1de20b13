/* The scopes that most passed their usual self time in a frame. */
#pragma once

#include "libprof/base/symbol.h"
#include "protocol/summary.h"

enum {
    BLAMES_KEPT = 9,
    USUAL_COUNT_FRAMES = 100,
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

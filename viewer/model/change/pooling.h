/* Adds up each side's runs of one program, scope by scope, for comparison.c. */
#pragma once

#include "viewer/model/change/load.h"
#include "viewer/model/change/loop_identity.h"
#include "viewer/model/change/side.h"
#include "viewer/model/change/split.h"

/* A path or a loop. */
struct pooled_scope {
    char *path;
    bool idle, is_loop;
    enum exposure exposure;
    struct loop_identity identity; /* of a loop of frames */
    struct pooled_side {
        struct cost_stats stats;
        uint32_t unit; /* the pooled scope whose calls its units are, unless those are its own */
        double calls, self_ms;
        double loop_busy_ms;     /* its own part of its loop's work */
        double moved_ms;         /* what left its thread, or on the second side came to it */
        struct lengths *lengths; /* of a loop, else NULL */
        struct cost_stats suspended;
        struct split split, suspended_split; /* what those two are made of */
    } sides[2];
};

struct pooling {
    ARRAY(struct pooled_scope) scopes;
    struct map indexes;
    struct map part_indexes; /* of the paths that run in several loops, by run, row and thread */
    struct pool pools[2];
    struct load loads[2];
};

/* It borrows from the runs. */
struct pooling pooling_make(const side_runs runs[2]);
void pooling_free(struct pooling *pooling);

/* One row of a comparison. */
#pragma once

#include "viewer/model/change/machine.h"

struct compared_scope {
    char *path;
    bool idle;
    bool is_loop;          /* or a figure of a loop's length */
    bool is_length;        /* the latter */
    bool outside_frames;   /* its program has frames or requests, and it ran in none */
    const char *exemption; /* why a row of latency cannot fail a gate; or NULL */
    enum cost_unit unit;
    struct change change;
    struct machine_part machine;
    double before_calls, after_calls; /* for each unit; NaN where that says nothing */
    double moved_ms;   /* for each unit: what came from other threads, less what went to them */
    double work_ms;    /* the first side's whole work, per unit of this scope */
    double fps_effect; /* on its loop's uncapped rate, had only this scope changed */
};

/* The caller frees the path. */
struct compared_scope compare_scope(const struct pooling *pooling, struct pooled_scope scope,
                                    const struct machine *machine);

/* How much of a change in cost a change in traffic can explain, with the program as it was. */
#pragma once

#include "protocol/containers/map.h"
#include "viewer/model/change/change.h"
#include "viewer/model/change/measure.h"

/* What a program was asked to do in some stretch of time. A zeroed one is empty. */
struct load {
    double runs, wall_ms, frames, requests;
    double outer_calls; /* of the scopes that are EXPOSED_TO_TRAFFIC */
    ARRAY(struct request_kind) kinds;
    struct map indexes;
};

/* `id` is the same for a kind in both of two loads. */
void load_add_requests(struct load *load, uint64_t id, double count, double ms);
void load_free(struct load *load);

/* A scope under one load. */
struct loaded_scope {
    const struct load *load;
    struct cost cost;
    double calls; /* NaN or 0 if it has none of its own */
};

/* The deltas of its mean cost that the other load could bring. It does not read after's `ms`. */
struct allowance load_allows(enum exposure exposure, struct loaded_scope before,
                             struct loaded_scope after);

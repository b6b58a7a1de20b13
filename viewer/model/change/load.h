/* How much of a change in cost a change in traffic can explain, with the program as it was. */
#pragma once

#include "protocol/containers/map.h"
#include "viewer/model/change/change.h"
#include "viewer/model/change/measure.h"

/* Calls and their time, by an id that is the same for a path in both of two loads. */
struct path_sums {
    ARRAY(struct path_sum) paths;
    struct map indexes;
};

/* What a program was asked to do in some stretch of time. A zeroed one is empty. */
struct load {
    double runs, wall_ms, frames, requests;
    double served_ms;   /* the part of the wall time in which requests came */
    double outer_calls; /* of the scopes that are EXPOSED_TO_TRAFFIC */
    double crowding;    /* split_crowding against the other load; 0 if unknown */
    double busy;        /* as in struct pool; 0 if unknown */
    struct path_sums kinds, suspended_kinds, waits;
};

void load_add_requests(struct load *load, uint64_t id, double count, double ms);
void load_add_suspension(struct load *load, uint64_t id, double count, double ms);

/* For every path that is not idle. It keeps those that are named as waits. */
void load_add_path(struct load *load, uint64_t id, const char *path, double ms);
void load_free(struct load *load);

/* A scope under one load. */
struct loaded_scope {
    const struct load *load;
    struct cost cost;
    double calls;        /* NaN or 0 if it has none of its own */
    double most_wait_ms; /* see load_most_wait_ms */
};

/* How much of a path's or a loop's time can have been in named waits. */
double load_most_wait_ms(const char *path, double total_ms, double self_ms);

/* The deltas of its mean cost that the other load could bring. It does not read after's `ms`. */
struct allowance load_allows(enum exposure exposure, struct loaded_scope before,
                             struct loaded_scope after);

/* The same for the time in which requests are suspended in it, but for queues. */
struct allowance load_allows_suspension(enum exposure exposure, struct loaded_scope before,
                                        struct loaded_scope after);

/* Whether the second load can make requests queue for longer. Nothing bounds by how much. */
bool load_can_queue(struct loaded_scope before, struct loaded_scope after);

/* Adds what another split between replicas does to a mean: see split_shift_ms. */
void load_allow_for_split(struct allowance *allowance, enum exposure exposure, double mean_ms,
                          double shift_ms);

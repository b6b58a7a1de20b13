/* Finds a worker that is slower than its replicas: the other processes of its name on its host. */
#pragma once

#include "protocol/figures.h"

/* The kind of request that took most of a summary's latest window. */
struct main_request {
    uint64_t key; /* of the program, the host and the path; 0 if it had too few */
    uint32_t path;
    double mean_ns; /* its work in the whole run */
    /* The least of its means and medians, in the run and the window: chance seldom lifts all. */
    double least_ns;
};

struct main_request main_request_of(const struct summary *summary);

struct process_view;

/* Gives each such one its `replicas_ns`, and makes it sick if it is not. */
void replicas_compare(struct process_view *processes, size_t count);

/* Recognises a loop of frames in another run, where it may have another name and place. */
#pragma once

#include "protocol/containers/map.h"
#include "protocol/figures.h"

struct id_set {
    ARRAY(uint64_t) ids;
    struct map indexes;
};

/* What is known of one loop, from one run or several. A zeroed one is empty. */
struct loop_identity {
    struct id_set top; /* the ids of the rows that it enters outside any other */
    struct id_set own; /* of those that no other loop of its run enters */
    uint64_t name_key; /* of its thread, in the latest run */
};

void loop_identity_add_run(struct loop_identity *identity, const struct figures *figures,
                           uint32_t thread);

/* What two loops run counts most, and a shared name adds 1. It is 0 if they share nothing. */
double loop_identity_likeness(const struct loop_identity *one, const struct loop_identity *other);

void loop_identity_free(struct loop_identity *identity);

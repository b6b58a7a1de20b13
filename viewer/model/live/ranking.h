/* Keeps near-equal rows from changing places at every refresh. */
#pragma once

#include "protocol/containers/array.h"

#include <stdint.h>

struct ranked {
    uint64_t id;
    uint32_t index; /* the caller's */
    uint32_t group; /* a row changes places only within its group */
    double weight;  /* NaN for a row that is to stay where the exact order has it */
};

typedef ARRAY(struct ranked) ranked_list;

/* The order that was last shown. A zeroed one remembers none. */
struct ranking {
    ranked_list shown;
};

/* Takes rows in their exact order, group after group, and gives the remembered order back to
 * those whose weights are near-equal. No row ends up above one that beats it by more than that.
 * The result is remembered in turn. */
void ranking_stabilize(struct ranking *ranking, ranked_list *rows);

void ranking_forget(struct ranking *ranking);

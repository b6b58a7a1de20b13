/* Keeps near-equal rows from changing places at every refresh. */
#pragma once

#include "protocol/array.h"
#include "protocol/map.h"

struct ranked {
    uint64_t id;
    uint32_t index; /* the caller's */
    double weight;  /* NaN for a row that is to stay where the exact order has it */
};

typedef ARRAY(struct ranked) ranked_list;

/* The order that was last shown. A zeroed one remembers none. */
struct ranking {
    struct map places;
};

/* Takes rows in their exact order, and gives the remembered order back to those whose weights
 * are near-equal. No row ends up above one that beats it by more than that. */
void ranking_steady(const struct ranking *ranking, struct ranked *rows, size_t count);

void ranking_remember(struct ranking *ranking, const ranked_list *rows);
void ranking_forget(struct ranking *ranking);

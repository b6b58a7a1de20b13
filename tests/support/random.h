/* Seeded random numbers, the same on every machine. */
#pragma once

#include "protocol/containers/map.h"

static inline uint64_t random_next(uint64_t *state)
{
    return hash_mix(*state += 0x9e3779b97f4a7c15);
}

static inline uint64_t random_below(uint64_t *state, uint64_t bound)
{
    return random_next(state) % bound;
}

/* In (0, 1). */
static inline double random_unit(uint64_t *state)
{
    return ((double)(random_next(state) >> 12) + 0.5) / 0x1p52;
}

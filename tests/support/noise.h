/* Seeded noise like a real machine's: log-normal, with each sample leaning on the one before. */
#pragma once

#include "tests/support/random.h"

#include <math.h>

struct noise {
    uint64_t seed;
    double spread, correlation; /* of the logarithms; the correlation is at lag 1 */
    double spike_chance;        /* of a sample 2 to 5 times as large */
    double state;
};

/* 5% at a correlation of 0.5, with one spike in a hundred. */
static inline struct noise noise_usual(uint64_t seed)
{
    return (struct noise){hash_mix(seed + 1), 0.05, 0.5, 0.01, NAN};
}

/* The next factor, about 1. */
static inline double noise_next(struct noise *noise)
{
    double radius = sqrt(-2 * log(random_unit(&noise->seed)));
    double normal = radius * cos(2 * M_PI * random_unit(&noise->seed));
    double kept = noise->correlation;
    noise->state =
        isnan(noise->state) ? normal : kept * noise->state + sqrt(1 - kept * kept) * normal;
    bool spike = random_unit(&noise->seed) < noise->spike_chance;
    return exp(noise->spread * noise->state) * (spike ? 2 + 3 * random_unit(&noise->seed) : 1);
}

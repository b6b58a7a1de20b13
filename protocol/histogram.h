/* Durations counted in log-linear buckets: eight to each doubling of nanoseconds, so that a
 * bucket's value is within 6% of whatever fell in it. Histograms from any process add up. */
#pragma once

#include "protocol/containers/text.h"

#include <stdint.h>

#define HISTOGRAM_ERROR 0.065

enum {
    HISTOGRAM_STEP_BITS = 3,
    HISTOGRAM_STEPS = 1 << HISTOGRAM_STEP_BITS,
    HISTOGRAM_BUCKETS = 56 * HISTOGRAM_STEPS, /* 2^56 ns is over two years */
};

/* A zeroed one is empty. Only the buckets from `first` up to `end` may be other than zero. */
struct histogram {
    unsigned first, end;
    uint64_t total;
    uint64_t counts[HISTOGRAM_BUCKETS];
};

static inline unsigned histogram_bucket(uint64_t ns)
{
    unsigned doublings = 63 - (unsigned)__builtin_clzll(ns | 1);
    unsigned step = (ns << HISTOGRAM_STEP_BITS >> doublings) & (HISTOGRAM_STEPS - 1);
    unsigned bucket = doublings * HISTOGRAM_STEPS + step;
    return bucket < HISTOGRAM_BUCKETS ? bucket : HISTOGRAM_BUCKETS - 1;
}

/* A bucket runs from its floor up to the next one's, and its value represents all in it. */
double histogram_floor_ns(unsigned bucket);
double histogram_value_ns(unsigned bucket);

void histogram_add(struct histogram *histogram, unsigned bucket, uint64_t count);

/* Takes time only for the buckets in use. */
void histogram_clear(struct histogram *histogram);

/* The duration that `fraction` of the calls do not exceed, by nearest rank. NaN when empty. */
double histogram_quantile_ns(const struct histogram *histogram, double fraction);

/* The same in one pass: replaces each of several rising fractions with its duration. */
void histogram_quantiles_ns(const struct histogram *histogram, double *fractions, size_t count);

/* How many of the calls lie in this duration's bucket, or above. */
uint64_t histogram_count_from(const struct histogram *histogram, double ns);

/* Minus the logarithm of Chernoff's bound for `some` or more of `all`, where each has this chance.
 */
double histogram_surprise(double some, double all, double chance);

/* The packed form travels in summaries: runs of "bucket:count,count", a space apart. */
void histogram_pack(const struct histogram *histogram, struct text *packed);

/* Adds a packed histogram; with a NULL `histogram`, only checks it. False if it is malformed. */
bool histogram_add_packed(struct histogram *histogram, const char *packed);

/* Single durations travel as one or two characters, and are good to 0.4% from 16 ns to a minute. */
enum {
    SINGLES_MOST = 256
};

static inline uint16_t single_code(uint64_t ns)
{
    ns = ns < 16 ? 16 : ns >> 36 ? (1ULL << 36) - 1 : ns;
    unsigned doublings = 63 - (unsigned)__builtin_clzll(ns);
    return (uint16_t)((doublings - 5) * 128 + (ns << 7 >> doublings));
}

/* `before` is the code that was packed last; at first, 0. */
void singles_pack(uint16_t code, uint16_t before, struct text *packed);

/* Fills in up to SINGLES_MOST, and returns how many. `packed` may be NULL. */
size_t singles_unpack(const char *packed, double *ns);

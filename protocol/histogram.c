/* Log-linear histograms of durations, and their packed form. */
#include "protocol/histogram.h"

#include <math.h>

double histogram_floor_ns(unsigned bucket)
{
    uint64_t steps = HISTOGRAM_STEPS + bucket % HISTOGRAM_STEPS;
    return (double)(steps << bucket / HISTOGRAM_STEPS) / HISTOGRAM_STEPS;
}

double histogram_value_ns(unsigned bucket)
{
    /* The harmonic mean is equally far from both ends, in proportion. */
    double low = histogram_floor_ns(bucket), high = histogram_floor_ns(bucket + 1);
    return 2 * low * high / (low + high);
}

void histogram_add(struct histogram *histogram, unsigned bucket, uint64_t count)
{
    if (!count)
        return;
    if (histogram->first == histogram->end || bucket < histogram->first)
        histogram->first = bucket;
    if (bucket >= histogram->end)
        histogram->end = bucket + 1;
    histogram->counts[bucket] += count;
    histogram->total += count;
}

void histogram_clear(struct histogram *histogram)
{
    memset(histogram->counts + histogram->first, 0,
           (histogram->end - histogram->first) * sizeof *histogram->counts);
    histogram->first = histogram->end = 0;
    histogram->total = 0;
}

void histogram_quantiles_ns(const struct histogram *histogram, double *fractions, size_t count)
{
    unsigned bucket = histogram->first;
    uint64_t seen = histogram->counts[bucket];
    double value_ns = histogram->total ? histogram_value_ns(bucket) : NAN;
    for (size_t i = 0; i < count; i++) {
        /* Slightly less, or 0.07 * 100, which is just above 7, would ask for the eighth. */
        double exact = fractions[i] * (double)histogram->total * (1 - 1e-12);
        uint64_t rank = exact > 0 ? (uint64_t)ceil(exact) : 0;
        unsigned before = bucket;
        while (seen < rank && bucket + 1 < histogram->end)
            seen += histogram->counts[++bucket];
        if (bucket != before)
            value_ns = histogram_value_ns(bucket);
        fractions[i] = value_ns;
    }
}

double histogram_quantile_ns(const struct histogram *histogram, double fraction)
{
    histogram_quantiles_ns(histogram, &fraction, 1);
    return fraction;
}

uint64_t histogram_count_from(const struct histogram *histogram, double ns)
{
    uint64_t count = 0;
    for (unsigned bucket = histogram_bucket((uint64_t)fmin(ns, 0x1p63)); bucket < histogram->end;
         bucket++)
        count += histogram->counts[bucket];
    return count;
}

double histogram_surprise(double some, double all, double chance)
{
    double share = some / all;
    if (share <= chance)
        return 0;
    return some * log(share / chance) +
           (some < all ? (all - some) * log((1 - share) / (1 - chance)) : 0);
}

void histogram_pack(const struct histogram *histogram, struct text *packed)
{
    for (unsigned bucket = histogram->first; bucket < histogram->end; bucket++) {
        if (!histogram->counts[bucket])
            continue;
        if (bucket > histogram->first && histogram->counts[bucket - 1]) {
            text_add(packed, ",");
        } else {
            if (bucket > histogram->first)
                text_add(packed, " ");
            text_add_number(packed, bucket);
            text_add(packed, ":");
        }
        text_add_number(packed, histogram->counts[bucket]);
    }
}

/* Several times faster than strtoull, and takes no sign or space. */
static bool read_number(const char **cursor, uint64_t *number)
{
    enum {
        MAX_DIGITS = 18
    };
    const char *start = *cursor, *next = start;
    uint64_t value = 0;
    while (*next >= '0' && *next <= '9')
        value = value * 10 + (uint64_t)(*next++ - '0');
    *cursor = next;
    *number = value;
    return next > start && next - start <= MAX_DIGITS;
}

bool histogram_add_packed(struct histogram *histogram, const char *packed)
{
    while (*packed) {
        uint64_t bucket, count;
        if (!read_number(&packed, &bucket) || *packed != ':')
            return false;
        do {
            packed++;
            if (!read_number(&packed, &count) || bucket >= HISTOGRAM_BUCKETS)
                return false;
            if (histogram)
                histogram_add(histogram, (unsigned)bucket, count);
            bucket++;
        } while (*packed == ',');
        if (*packed && *packed++ != ' ')
            return false;
    }
    return true;
}

static const char base64[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_";

/* For a code from MOST_STEP under the one before to as much over it. */
static const char steps[] = "!#$%&'()*+,./:;<=>?@[]^{|}~";

enum {
    MOST_STEP = sizeof steps / 2 - 1,
    LAST_CODE = 64 * 64 - 1,
};

void singles_pack(uint16_t code, uint16_t before, struct text *packed)
{
    if (abs(code - before) <= MOST_STEP)
        text_add_bytes(packed, &steps[code - before + MOST_STEP], 1);
    else
        text_add_bytes(packed, (char[]){base64[code / 64 % 64], base64[code % 64]}, 2);
}

/* -1 if it is not among them. */
static long place_of(char letter, const char *letters)
{
    const char *at = letter ? strchr(letters, letter) : NULL;
    return at ? at - letters : -1;
}

size_t singles_unpack(const char *packed, double *ns)
{
    size_t count = 0;
    for (long code = 0; packed && count < SINGLES_MOST; packed++) {
        long step = place_of(*packed, steps), high = place_of(*packed, base64);
        long low = high < 0 ? -1 : place_of(*++packed, base64);
        code = step >= 0 ? code + step - MOST_STEP : low >= 0 ? 64 * high + low : -1;
        if (code < 0 || code > LAST_CODE)
            break;
        ns[count++] = ldexp((double)(128 + code % 128) + 0.5, (int)(code / 128) - 3);
    }
    return count;
}

/* When in the kernel's tick some work starts. */
#include "libprof/collect/phase.h"

#include <complex.h>
#include <math.h>
#include <time.h>

/* An error is larger once in 16 times at most, and never where one harmonic stands alone. */
#define LIKELY_PART_OF_GAP 0.75

/* Under this strength a harmonic leaves no moment unsampled, and only makes a wave in how often
 * each is. The same once in 16 then holds for these: over a whole wave, and along its slope. */
#define WEAK 0.35
#define LIKELY_PART_OF_WAVE 0.6
#define LIKELY_PART_OF_SLOPE 1.3

enum {
    /* Chance gives a harmonic so much power once in a million times. */
    LEAST_POWER = 14,
    MOST_COUNT = 1 << 20, /* as floats can take */
};

static uint64_t tick_ns(void)
{
    static struct timespec tick;
    if (!tick.tv_nsec)
        clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
    return tick.tv_nsec ? (uint64_t)tick.tv_nsec : 1;
}

static complex float phase_of(uint64_t ns)
{
    return cexpf(I * (float)(2 * M_PI * (double)(ns % tick_ns()) / (double)tick_ns()));
}

void phases_add(struct phases *phases, uint64_t start_ns, const struct phases *looks,
                uint64_t look_ns)
{
    complex float start = phase_of(start_ns), back = conjf(phase_of(look_ns));
    complex float start_power = 1, back_power = 1;
    for (size_t i = 0; i < HARMONICS; i++) {
        start_power *= start;
        back_power *= back;
        /* What the term would be on average if the start had nothing to do with the tick. */
        complex float usual = looks ? start_power * back_power * looks->sums[SPAN_RECENT][i] /
                                          looks->count[SPAN_RECENT]
                                    : 0;
        for (enum span span = 0; span < SPAN_COUNT; span++)
            phases->sums[span][i] += start_power - usual;
    }
    for (enum span span = 0; span < SPAN_COUNT; span++)
        if (++phases->count[span] >= MOST_COUNT)
            phases_halve(phases, span);
}

void phases_halve(struct phases *phases, enum span span)
{
    for (size_t i = 0; i < HARMONICS; i++)
        phases->sums[span][i] /= 2;
    phases->count[span] /= 2;
}

/* Starts at n even moments of the tick make the nth harmonic 1. Samples then lie a tick over n
 * apart. A function gains or loses that much only at the worst length and phase, and no jitter. */
static double error_of(double strength, double gap_ns, double length_ns)
{
    double gaps = gap_ns / fmax(length_ns, gap_ns);
    if (strength >= WEAK)
        return strength * gaps * LIKELY_PART_OF_GAP;
    double along_slope = length_ns > 0 ? LIKELY_PART_OF_SLOPE * length_ns / gap_ns : INFINITY;
    return strength * fmin(gaps * LIKELY_PART_OF_WAVE, along_slope);
}

/* A harmonic is first noticed when chance has added to it, so that much is taken off a weak one. */
double phases_error(const struct phases *phases, enum span span, double length_ns)
{
    double count = phases->count[span], worst = 0;
    for (size_t i = 0; count > 1 && i < HARMONICS; i++) {
        double size = cabsf(phases->sums[span][i]), gap_ns = (double)tick_ns() / (double)(i + 1);
        double strength = (size - (size < WEAK * count ? sqrt(count) : 0)) / count;
        if (size * size > LEAST_POWER * count)
            worst = fmax(worst, error_of(strength, gap_ns, length_ns));
    }
    return worst;
}

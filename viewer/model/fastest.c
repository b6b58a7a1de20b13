/* Tells a change in a scope's fastest call from chance. */
#include "viewer/model/fastest.h"

#include <math.h>

/* Between runs, a processor's clock alone can change by some percent. */
#define LEAST_RATIO 1.1
/* Two runs' intervals of so many standard errors overlap by chance 99 times in 100. */
#define STANDARD_ERRORS 2.0
#define QUARTILE 0.25

enum {
    LEAST_CALLS = 20
};

struct fastest fastest_of(double min_ms, const struct histogram *calls)
{
    if (calls->total < LEAST_CALLS || !(histogram_quantile_ns(calls, QUARTILE) / 1e6 < 2 * min_ms))
        return (struct fastest){0};
    double reach = STANDARD_ERRORS * sqrt(QUARTILE * (1 - QUARTILE) / (double)calls->total);
    return (struct fastest){min_ms, histogram_quantile_ns(calls, QUARTILE - reach) / 1e6,
                            histogram_quantile_ns(calls, QUARTILE + reach) / 1e6};
}

struct fastest fastest_merge(struct fastest a, struct fastest b)
{
    return a.ms == 0 || (b.ms > 0 && b.ms < a.ms) ? b : a;
}

static bool is_clearly_slower(struct fastest slower, struct fastest faster)
{
    return faster.ms > 0 && slower.ms >= LEAST_RATIO * faster.ms &&
           slower.quartile_low_ms > faster.quartile_high_ms;
}

double fastest_change_percent(struct fastest before, struct fastest after)
{
    if (!is_clearly_slower(after, before) && !is_clearly_slower(before, after))
        return NAN;
    return 100 * (after.ms / before.ms - 1);
}

bool fastest_held(struct fastest before, struct fastest after)
{
    return after.ms > 0 && after.ms < sqrt(LEAST_RATIO) * before.ms;
}

/* What a thread has done between two looks. */
#include "libprof/sample/interval.h"

#include "libprof/base/clock_source.h"

enum {
    FEW_TURNS = 4,
    MOST_UNWEIGHED_MS = 100,
};

/* After a few sleeps, its runs before the last were mostly brief. After many there is no telling
 * when the last ended, only that it runs now. */
uint64_t interval_wake_time(const struct interval *interval, bool was_blocked, uint64_t now_ns)
{
    if (was_blocked && interval->turns && interval->turns <= FEW_TURNS)
        return now_ns - interval->ran_ns;
    uint64_t awake_ns = interval->ran_ns + interval->delay_ns;
    return interval->turns > 1 && awake_ns < interval->elapsed_ns / 8 * 7 ? now_ns : 0;
}

/* One that waits for a core may only just have woken, in a scope where it does not compute. But on
 * a single core, every look finds it waiting. */
bool interval_takes_running_time(const struct interval *interval, uint64_t running_ns)
{
    return !interval->ends_waiting || running_ns >= MOST_UNWEIGHED_MS * NS_PER_MS;
}

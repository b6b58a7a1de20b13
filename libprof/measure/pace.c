/* Tells a slow frame from a usual one.
 *
 * A frame is slow when its work passes the usual by the most of: the usual again, four usual
 * deviations, and a least excess. The averages learn from a slow frame only up to that line, so one
 * spike hardly moves them, while a load that is heavy in one frame of every few lifts the line. */
#include "libprof/measure/pace.h"

enum {
    WEIGHT = 32
};

uint64_t pace_usual(const struct pace *pace)
{
    return (uint64_t)(pace->mean_sum / WEIGHT);
}

/* Adds to the streak, and once that is `length` long, takes its median for the usual. */
static bool extend_streak(struct pace *pace, uint64_t work, unsigned length)
{
    /* Never stored as `length`: a signal handler may jump out before it is set back. */
    unsigned at = pace->streak;
    pace->streak = at + 1 < length ? at + 1 : 0;
    for (; at && pace->streak_work[at - 1] > work; at--)
        pace->streak_work[at] = pace->streak_work[at - 1];
    pace->streak_work[at] = work;
    if (pace->streak)
        return false;
    pace->mean_sum = (int64_t)pace->streak_work[length / 2] * WEIGHT;
    pace->deviation_sum = 0;
    return true;
}

enum pace_verdict pace_judge(struct pace *pace, uint64_t work, uint64_t least_excess)
{
    if (!pace->settled) {
        pace->settled = extend_streak(pace, work, PACE_WARM_UP);
        return PACE_USUAL;
    }
    int64_t usual = pace->mean_sum / WEIGHT, deviation = pace->deviation_sum / WEIGHT;
    int64_t allowed = usual > 4 * deviation ? usual : 4 * deviation;
    allowed = allowed > (int64_t)least_excess ? allowed : (int64_t)least_excess;
    int64_t excess = (int64_t)work - usual;
    bool slow = excess > allowed;

    excess = slow ? allowed : excess;
    pace->mean_sum += excess;
    pace->deviation_sum += (excess < 0 ? -excess : excess) - deviation;
    if (slow)
        return extend_streak(pace, work, PACE_STREAK) ? PACE_CHANGED : PACE_SLOW;
    pace->streak = 0;
    return PACE_USUAL;
}

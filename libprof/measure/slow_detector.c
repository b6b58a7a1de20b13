/* Tells a slow frame from a usual one.
 *
 * A frame is slow when its work passes the usual by the most of: the usual again, four usual
 * deviations, and a least excess. The averages learn from a slow frame only up to that line, so one
 * spike hardly moves them, while a load that is heavy in one frame of every few lifts the line. */
#include "libprof/measure/slow_detector.h"

#include <sys/param.h>

uint64_t detector_usual(const struct slow_detector *detector)
{
    return (uint64_t)(detector->mean_sum / DETECTOR_WEIGHT);
}

/* Adds to the streak, and once that is `length` long, takes its median for the usual. */
static bool extend_streak(struct slow_detector *detector, uint64_t work, unsigned length)
{
    /* Never stored as `length`: a signal handler may jump out before it is set back. */
    unsigned at = detector->streak;
    detector->streak = at + 1 < length ? at + 1 : 0;
    for (; at && detector->streak_work[at - 1] > work; at--)
        detector->streak_work[at] = detector->streak_work[at - 1];
    detector->streak_work[at] = work;
    if (detector->streak)
        return false;
    detector->mean_sum = (int64_t)detector->streak_work[length / 2] * DETECTOR_WEIGHT;
    detector->deviation_sum = 0;
    return true;
}

uint64_t detector_limit(const struct slow_detector *detector, uint64_t least_excess)
{
    uint64_t usual = detector_usual(detector);
    uint64_t deviation = (uint64_t)(detector->deviation_sum / DETECTOR_WEIGHT);
    return usual + MAX(MAX(usual, 4 * deviation), least_excess);
}

void detector_learn(struct slow_detector *detector, uint64_t work, uint64_t least_excess)
{
    if (!detector->settled) {
        detector->settled = extend_streak(detector, work, DETECTOR_WARM_UP);
        if (!detector->settled)
            detector->mean_sum =
                (int64_t)detector->streak_work[(detector->streak - 1) / 2] * DETECTOR_WEIGHT;
        return;
    }
    uint64_t limit = detector_limit(detector, least_excess);
    int64_t excess = (int64_t)(MIN(work, limit) - detector_usual(detector));
    detector->mean_sum += excess;
    detector->deviation_sum +=
        (excess < 0 ? -excess : excess) - detector->deviation_sum / DETECTOR_WEIGHT;
}

enum detector_verdict detector_judge(struct slow_detector *detector, uint64_t work,
                                     uint64_t least_excess)
{
    uint64_t limit = detector->settled ? detector_limit(detector, least_excess) : 0;
    detector_learn(detector, work, least_excess);
    if (limit && work > limit)
        return extend_streak(detector, work, DETECTOR_STREAK) ? DETECTOR_CHANGED : DETECTOR_SLOW;
    detector->streak = limit ? 0 : detector->streak;
    return DETECTOR_USUAL;
}

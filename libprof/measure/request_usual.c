/* Learns what is usual for the requests of one path. */
#include "libprof/measure/request_usual.h"

#include "libprof/measure/call_log.h"

enum {
    NEW_LOAD_MS = 3000
};

static struct request_usual **usuals; /* by a path's index; these are added by COMPARE_SWAP */
static struct arena arena;

void request_usuals_after_fork(void)
{
    usuals = NULL;
}

struct request_usual *request_usual_of(const struct symbol *path)
{
    struct request_usual **no_list = NULL, *none = NULL;
    size_t list_bytes = (PATH_INDEXES * sizeof *usuals / CACHE_LINE + 1) * CACHE_LINE;
    if (!LOAD(usuals))
        COMPARE_SWAP(usuals, &no_list, arena_take(&arena, BUDGET_COUNTERS, list_bytes));
    struct request_usual **list = LOAD_ACQUIRE(usuals);
    if (list && !LOAD(list[path->index]))
        COMPARE_SWAP(list[path->index], &none, arena_take(&arena, BUDGET_COUNTERS, sizeof *none));
    return list ? LOAD_ACQUIRE(list[path->index]) : NULL;
}

static void update_threshold(struct threshold *threshold, struct slow_detector *detector,
                             uint64_t ticks)
{
    detector_learn(detector, ticks, clock_facts.ticks_per_ms);
    STORE(threshold->usual, detector_usual(detector));
    STORE(threshold->limit, detector_limit(detector, clock_facts.ticks_per_ms));
}

/* Requests that are slow together, as behind one lock, count as one. But the first to end are the
 * quickest, so during the warm-up each counts. */
static bool counts_for_usual(struct request_usual *usual, const struct ended_frame *frame,
                             bool slow)
{
    usual->slow_lead += slow ? 1 : -1;
    if (!slow || !usual->work_detector.settled)
        return true;
    if (frame->start < usual->last_slow_end)
        return false;
    usual->slow_streak = usual->slow_lead > 1 ? usual->slow_streak + 1 : 0;
    usual->streak_since = usual->slow_streak ? usual->streak_since : frame->end;
    usual->slow_lead = 0;
    usual->last_slow_end = frame->end;
    return true;
}

/* One for each spell would never outweigh a few quick requests. */
static bool is_new_load(const struct request_usual *usual)
{
    return usual->slow_streak >= DETECTOR_STREAK &&
           usual->last_slow_end - usual->streak_since >= NEW_LOAD_MS * clock_facts.ticks_per_ms;
}

void request_usual_update(struct request_usual *usual, const struct ended_frame *frame,
                          uint64_t unidle, bool slow)
{
    if (EXCHANGE(usual->busy, true))
        return;
    if (counts_for_usual(usual, frame, slow)) {
        if (is_new_load(usual)) {
            usual->work_detector = usual->unidle_detector = usual->length_detector =
                (struct slow_detector){0};
            usual->slow_streak = 0;
        }
        update_threshold(&usual->work, &usual->work_detector, frame->work);
        update_threshold(&usual->unidle, &usual->unidle_detector, unidle);
        update_threshold(&usual->length, &usual->length_detector, frame->length);
        STORE(usual->next_sample, frame->end + call_period(0));
    }
    STORE_RELEASE(usual->busy, false);
}

/* The name, type and help of each family, and where each counter comes from. */
#include "viewer/export/metric_families.h"

#include "protocol/figures.h"

#include <math.h>

static const struct family families[FAMILY_COUNT] = {
    [SERIES_LIMIT] = {"profview_series_limit", "gauge", "The most series that a scrape holds."},
    [SERIES_OMITTED] = {"profview_series_omitted", "gauge", "Series left out of this scrape."},
    [SUMMARIES_REFUSED] = {"profview_summaries_refused_total", "counter",
                           "Summaries of processes past the limit on their number."},
    [PROCESS_INFO] = {"libprof_process_info", "gauge", "A process's build and clock."},
    [PROCESS_STATE] = {"libprof_process_state", "gauge", "1 for the state that a process is in."},
    [LOSSES] = {"libprof_losses", "gauge", "What the library could not measure as asked."},
    [CHILDREN] = {"libprof_children", "gauge", "Forked children that are doing one job."},
    [FRAME_WORK] = {"libprof_frame_work_seconds", "histogram",
                    "Each frame's length less its idle time."},
    [FRAME_LENGTH] = {"libprof_frame_length_seconds", "histogram", "Each frame's length."},
    [REQUEST_DURATION] = {"libprof_request_duration_seconds", "histogram",
                          "Each request's latency."},
    [LOOP_THREADS] = {"libprof_loop_threads", "gauge", "The living threads of a loop."},
    [LOOP_PACED] = {"libprof_loop_paced", "gauge",
                    "1 if a loop keeps its frames to a steady length."},
    [LOOP_WORST_THREAD] = {"libprof_loop_worst_thread_work_seconds", "gauge",
                           "The recent mean work of the thread of a pool that has the most."},
    [SCOPE_DURATION] = {"libprof_scope_duration_seconds", "histogram",
                        "Each ended call's duration."},
    [VALUE] = {"libprof_value", "gauge", "The latest number given to PROF_GAUGE."},
    [VALUE_MIN] = {"libprof_value_min", "gauge", "The lowest such number in the whole run."},
    [VALUE_MAX] = {"libprof_value_max", "gauge", "The highest such number in the whole run."},
};

#define RECORD_OF_PROCESS struct summary
#define RECORD_OF_LOOP struct frame_counters
#define RECORD_OF_REQUESTS struct frame_counters
#define RECORD_OF_SITUATION struct summary_situation
#define RECORD_OF_SCOPE struct row_figures
#define RECORD_OF_SCOPE_IN_LOOP struct row_figures

/* clang-format off */
#define COUNTER(name, owner, member, divisor, help)                                        \
    {{"libprof_" name "_total", "counter", help}, owner, offsetof(RECORD_##owner, member), \
     _Generic(((RECORD_##owner *)NULL)->member, double: true, uint64_t: false), divisor}

static const struct counter {
    struct family family;
    enum owner owner;
    size_t offset;
    bool is_double;
    double divisor; /* to seconds */
} counters[] = {
    COUNTER("uptime_seconds", OF_PROCESS, uptime_ns, 1e9, "Time since profiling began."),
    COUNTER("cost_seconds", OF_PROCESS, cost_ns[SPAN_RUN], 1e9, "Estimated CPU time of profiling."),
    COUNTER("slow_frames", OF_PROCESS, slow_frame_count, 1, "Slow frames and requests."),
    COUNTER("frame_seconds", OF_LOOP, length_ns, 1e9, "Length of ended frames."),
    COUNTER("request_work_seconds", OF_REQUESTS, work.sum_ns, 1e9,
            "Latency of ended requests, less their idle and suspended time."),
    COUNTER("situation_frames", OF_SITUATION, frames, 1, "Frames under one value of a tag."),
    COUNTER("situation_work_seconds", OF_SITUATION, work_ns, 1e9,
            "Work in the frames under one value of a tag."),
    COUNTER("scope_calls", OF_SCOPE, count, 1, "Ended calls of this path."),
    COUNTER("scope_seconds", OF_SCOPE, total_ms, 1e3, "Time at or under this path."),
    COUNTER("scope_self_seconds", OF_SCOPE, self_ms, 1e3,
            "Time with this path as the innermost scope."),
    COUNTER("scope_frame_work_seconds", OF_SCOPE_IN_LOOP, framed_work_ms, 1e3,
            "The loop's own work at or under this path, in ended frames."),
};
/* clang-format on */

size_t family_count(void)
{
    return FAMILY_COUNT + COUNT_OF(counters);
}

const struct family *family_of(size_t number)
{
    return number < FAMILY_COUNT ? &families[number] : &counters[number - FAMILY_COUNT].family;
}

size_t counters_count(enum owner owner)
{
    size_t count = 0;
    for (size_t i = 0; i < COUNT_OF(counters); i++)
        count += counters[i].owner == owner;
    return count;
}

void counters_write(enum owner owner, const void *record, const struct text *labels,
                    struct text *lines)
{
    for (size_t i = 0; i < COUNT_OF(counters); i++) {
        const struct counter *counter = &counters[i];
        if (counter->owner != owner)
            continue;
        const void *member = (const char *)record + counter->offset;
        double value =
            counter->is_double ? *(const double *)member : (double)*(const uint64_t *)member;
        if (!isnan(value))
            exposition_sample(&lines[FAMILY_COUNT + i], &counter->family, labels,
                              value / counter->divisor);
    }
}

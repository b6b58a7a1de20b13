/* For how long several runs of a server took requests. */
#include "viewer/model/served_time.h"

#include "protocol/figures.h"
#include "viewer/base/or_die.h"

#include <math.h>

/* From its first request's start to its last one's end. */
struct served_span {
    const struct summary *summary;
    double start_ms, length_ns; /* the first is Unix time */
};

void served_spans_add(served_spans *spans, const struct summary *summary)
{
    uint32_t thread = requests_loop(summary);
    if (thread == NO_INDEX)
        return;
    const struct summary_thread *requests = &summary->threads.items[thread];
    double ns = requests->frames[SPAN_RUN].active_ns;
    *or_die(array_push(spans)) = (struct served_span){
        summary, (double)summary->time_ms - ((double)requests->silent_ns + ns) / 1e6, ns};
}

static int by_host_and_start(const void *left, const void *right)
{
    const struct served_span *a = left, *b = right;
    int order = strcmp(a->summary->host, b->summary->host);
    return order ? order : (a->start_ms > b->start_ms) - (a->start_ms < b->start_ms);
}

double served_spans_ns(served_spans *spans)
{
    array_sort(spans, by_host_and_start);
    double sum_ns = 0;
    struct served_span whole = {0};
    ARRAY_FOR_EACH (span, spans) {
        double after_ns = 1e6 * (span->start_ms - whole.start_ms);
        uint32_t parent = summary_is_child(span->summary) ? span->summary->parent_pid : 0;
        if (whole.summary && strcmp(span->summary->host, whole.summary->host) == 0 &&
            (after_ns < whole.length_ns || (parent && parent == whole.summary->parent_pid))) {
            whole.length_ns = fmax(whole.length_ns, after_ns + span->length_ns);
            continue;
        }
        sum_ns += whole.length_ns;
        whole = *span;
    }
    array_free(spans);
    return sum_ns + whole.length_ns;
}

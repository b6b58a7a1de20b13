/* Finds a worker that is slower than its replicas: the other processes of its name on its host. */
#include "viewer/model/live/replicas.h"

#include "protocol/containers/map.h"
#include "protocol/kinds.h"
#include "viewer/base/or_die.h"
#include "viewer/model/live/process_view.h"

#include <math.h>

enum {
    ENOUGH_RECENT = 3,
    ENOUGH_REQUESTS = 32,
    TIMES = 4, /* as for the threads of a pool */
};

static double median_ns(const struct summary *summary, uint32_t path, enum span span)
{
    struct histogram histogram = {0};
    ARRAY_FOR_EACH (context, &summary->contexts)
        if (context->request && context->path == path && context->in[span].calls.histogram)
            histogram_add_packed(&histogram, context->in[span].calls.histogram);
    return histogram_quantile_ns(&histogram, 0.5);
}

static struct main_request describe(const struct summary *summary, uint32_t path,
                                    const struct request_kind *kind)
{
    struct main_request request = {hash_text(hash_text(0, summary->name), summary->host), path, 0,
                                   INFINITY};
    for (uint32_t part = path; part != NO_INDEX; part = summary->paths.items[part].parent)
        request.key = hash_text(request.key, summary->paths.items[part].name);
    request.mean_ns = kind->in[SPAN_RUN].work_ns / (double)kind->in[SPAN_RUN].count;
    for (enum span span = SPAN_RUN; span < SPAN_COUNT; span++)
        request.least_ns = fmin(fmin(request.least_ns, median_ns(summary, path, span)),
                                kind->in[span].work_ns / (double)kind->in[span].count);
    return request;
}

struct main_request main_request_of(const struct summary *summary)
{
    struct request_kinds kinds = {0};
    request_kinds_find(&kinds, summary);
    const struct request_kind *most = kinds.by_path.items;
    ARRAY_FOR_EACH (kind, &kinds.by_path)
        most = kind->in[SPAN_RECENT].work_ns > most->in[SPAN_RECENT].work_ns ? kind : most;
    struct main_request request = {0};
    if (most && most->in[SPAN_RECENT].count >= ENOUGH_RECENT &&
        most->in[SPAN_RUN].count >= ENOUGH_REQUESTS)
        request = describe(summary, (uint32_t)(most - kinds.by_path.items), most);
    request_kinds_free(&kinds);
    return request;
}

static int by_key_and_time(const void *left, const void *right)
{
    const struct main_request *a = &(*(struct process_view *const *)left)->main_request;
    const struct main_request *b = &(*(struct process_view *const *)right)->main_request;
    if (a->key != b->key)
        return a->key < b->key ? -1 : 1;
    return (a->mean_ns > b->mean_ns) - (a->mean_ns < b->mean_ns);
}

/* Of those with one key, the fastest first. At least two, and half, must be faster. */
static void compare_alike(struct process_view **alike, size_t count)
{
    size_t middle = count > 3 ? (count - 1) / 2 : 1;
    for (size_t i = middle + 1; i < count; i++) {
        double others_ns = alike[middle]->main_request.mean_ns;
        if (alike[i]->health != LOOP_HEALTHY ||
            !far_above(alike[i]->main_request.least_ns, TIMES, others_ns))
            continue;
        alike[i]->health = LOOP_SLOWED;
        alike[i]->replicas_ns = others_ns;
    }
}

void replicas_compare(struct process_view *processes, size_t count)
{
    ARRAY(struct process_view *) serving = {0};
    for (size_t i = 0; i < count; i++)
        if (processes[i].state == PROCESS_RUNNING && processes[i].main_request.key)
            *or_die(array_push(&serving)) = &processes[i];
    array_sort(&serving, by_key_and_time);
    for (size_t first = 0, end = 0; first < serving.count; first = end) {
        while (end < serving.count &&
               serving.items[end]->main_request.key == serving.items[first]->main_request.key)
            end++;
        compare_alike(serving.items + first, end - first);
    }
    array_free(&serving);
}

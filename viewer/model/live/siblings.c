/* Finds the worker of a server that is slower than the other processes of its name on its host. */
#include "viewer/model/live/siblings.h"

#include "protocol/containers/map.h"
#include "viewer/base/or_die.h"
#include "viewer/model/live/process_view.h"

#include <math.h>

#define LEAST_EXCESS_NS 1e6

enum {
    ENOUGH_REQUESTS = 3,
    TIMES = 4, /* as for the threads of a pool */
};

struct main_request main_request_of(const struct summary *summary)
{
    const struct summary_context *most = NULL;
    ARRAY_FOR_EACH (context, &summary->contexts)
        if (context->request &&
            (!most || context->in[SPAN_RECENT].calls.sum_ns > most->in[SPAN_RECENT].calls.sum_ns))
            most = context;
    const struct durations *calls = most ? &most->in[SPAN_RECENT].calls : NULL;
    if (!calls || calls->count < ENOUGH_REQUESTS || !calls->histogram)
        return (struct main_request){0};
    uint64_t key = hash_text(hash_text(0, summary->name), summary->host);
    for (uint32_t path = most->path; path != NO_INDEX; path = summary->paths.items[path].parent)
        key = hash_text(key, summary->paths.items[path].name);
    struct histogram histogram = {0};
    histogram_add_packed(&histogram, calls->histogram);
    /* One that only idles for longer is not slower. */
    double work_ms = loop_figures(summary, requests_loop(summary), SPAN_RECENT).worst_ms;
    return (struct main_request){key, most->path,
                                 fmin(histogram_quantile_ns(&histogram, 0.5), 1e6 * work_ms)};
}

static int by_key_and_time(const void *left, const void *right)
{
    const struct main_request *a = &(*(struct process_view *const *)left)->main_request;
    const struct main_request *b = &(*(struct process_view *const *)right)->main_request;
    if (a->key != b->key)
        return a->key < b->key ? -1 : 1;
    return (a->median_ns > b->median_ns) - (a->median_ns < b->median_ns);
}

/* Of those with one key, the fastest first. At least two, and half, must be faster. */
static void compare_alike(struct process_view **alike, size_t count)
{
    size_t middle = count > 3 ? (count - 1) / 2 : 1;
    for (size_t i = middle + 1; i < count; i++) {
        double ns = alike[i]->main_request.median_ns,
               others_ns = alike[middle]->main_request.median_ns;
        if (alike[i]->health != LOOP_HEALTHY ||
            ns < fmax(TIMES * others_ns, others_ns + LEAST_EXCESS_NS))
            continue;
        alike[i]->health = LOOP_SLOWED;
        alike[i]->siblings_ns = others_ns;
    }
}

void siblings_compare(struct process_view *processes, size_t count)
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

/* What the sampler's looks find in each scope. */
#include "libprof/collect/looks.h"

#include "libprof/base/heap.h"
#include "protocol/containers/keyed.h"

#include <math.h>

#define MOST_ERROR 0.05
#define LOOK_VARIANCE_NS 20e6 /* of a sum of looks' weights, for each nanosecond of it */

enum {
    ENOUGH_STARTS = 64, /* with fewer, a scope is also judged by its loop's frames */
    LEAST_CALLS = 16,   /* for that */
    JUDGE_MS = 50,
};

static void halve_recent(void)
{
    phases_halve(&samples.looks.own, SPAN_RECENT);
    ARRAY_FOR_EACH (frames, &samples.looks.frames)
        phases_halve(frames, SPAN_RECENT);
    ARRAY_FOR_EACH (root, &samples.looks.roots) {
        root->count[SPAN_RECENT] /= 2;
        if (root->phases)
            phases_halve(root->phases, SPAN_RECENT);
    }
}

void looks_note_times(const struct look_times *times, const struct group *loop)
{
    struct looks *all = &samples.looks;
    if (times->now_ns / NS_PER_S != all->latest_ns / NS_PER_S)
        halve_recent();
    if (times->now_ns != all->latest_ns)
        phases_add(&all->own, times->now_ns, NULL, 0);
    all->latest_ns = times->now_ns;
    struct phases *frames = loop && times->frame_start_ns
                                ? keyed_item(&all->frames, &all->frame_indexes, loop->index)
                                : NULL;
    if (frames)
        phases_add(frames, times->frame_start_ns, &all->own, times->now_ns);
}

struct root_looks *looks_of(const struct sample_node *root)
{
    struct root_looks *looks =
        keyed_item(&samples.looks.roots, &samples.looks.root_indexes, sample_root_key(root));
    if (looks && !looks->node.group)
        looks->node = (struct sample_node){.entry = root->entry, .group = root->group};
    return looks;
}

void looks_add_start(struct root_looks *looks, const struct look_times *times)
{
    if (!looks->phases && !(looks->phases = heap_zeroed(1, sizeof *looks->phases)))
        return;
    phases_add(looks->phases, times->work_start_ns, &samples.looks.own, times->now_ns);
    looks->starts++;
    looks->ages += times->now_ns > times->work_start_ns;
    looks->age_ns += saturating_sub(times->now_ns, times->work_start_ns);
}

/* A scope's time is measured, so only its waits are estimates. */
double looks_part_in_kernel(const struct root_looks *looks)
{
    const struct under_perf *perf = &looks->under_perf;
    const struct entry *entry = looks->node.entry;
    double looked_ns = (double)perf->looked_ns;
    double running_ns = entry ? entry->self_under_perf_ns - looked_ns : looked_ns;
    double sampled_ns = (double)perf->sampled_ns;
    double variance = running_ns * (double)perf->period_ns + looked_ns * LOOK_VARIANCE_NS;
    if (running_ns <= sampled_ns || running_ns - sampled_ns < 2 * sqrt(variance))
        return 0;
    double missed_ns = fmax(fmin(running_ns - sampled_ns, (double)samples.looks.perf_missed_ns), 0);
    return missed_ns / (missed_ns + sampled_ns);
}

/* NULL unless it is a scope that recurs in a loop. */
static const struct phases *frames_around(const struct entry *entry)
{
    const uint64_t *index =
        entry ? map_find(&samples.looks.frame_indexes, entry->group->index) : NULL;
    return index &&
                   (entry->path == &unscoped_path || entry->in[SPAN_RUN].calls.count >= LEAST_CALLS)
               ? &samples.looks.frames.items[*index]
               : NULL;
}

/* A look finds work half done, on average, but favours long work. A call, for its part, may be
 * split by others. So each of the two can only be too long. */
static double length_of_work_ns(const struct root_looks *looks)
{
    const struct entry *entry = looks->node.entry;
    double ns = 2 * (double)looks->age_ns / fmax((double)looks->ages, 1);
    uint64_t calls = entry ? entry->in[SPAN_RUN].calls.count : 0;
    return calls ? fmin(ns, entry->in[SPAN_RUN].self_ns / (double)calls) : ns;
}

/* The looks that found no start fell in a wait, or late in long work, where the samples are sound.
 */
bool looks_are_in_step(const struct root_looks *looks, enum span span)
{
    double length_ns = length_of_work_ns(looks);
    double starts = looks->phases ? looks->phases->count[span] : 0;
    double error = looks->phases ? phases_error(looks->phases, span, length_ns) : 0;
    const struct phases *frames = starts < ENOUGH_STARTS ? frames_around(looks->node.entry) : NULL;
    if (frames)
        error = fmax(error, phases_error(frames, span, length_ns));
    return error * (looks->count[span] ? starts / (double)looks->count[span] : 1) > MOST_ERROR;
}

/* A worker takes a while to prove it, but most likely keeps step with a loop that does. */
static bool may_follow_a_loop(const struct root_looks *looks)
{
    ARRAY_FOR_EACH (frames, &samples.looks.frames)
        if (looks->node.group->kind == GROUP_WORKERS && looks->starts &&
            looks->starts < ENOUGH_STARTS &&
            phases_error(frames, SPAN_RUN, length_of_work_ns(looks)) > MOST_ERROR)
            return true;
    return false;
}

bool looks_want_perf(struct root_looks *looks)
{
    if (samples.looks.latest_ns - looks->judged_ns >= JUDGE_MS * NS_PER_MS) {
        looks->judged_ns = samples.looks.latest_ns;
        looks->wants_perf = looks_are_in_step(looks, SPAN_RECENT) ||
                            looks_are_in_step(looks, SPAN_RUN) || may_follow_a_loop(looks);
    }
    return looks->wants_perf;
}

/* What is usual for a slow frame's own scopes, by the whole run's totals. */
#include "libprof/collect/slow_usual.h"

#include "libprof/collect/fiber_reader.h"
#include "libprof/measure/siblings.h"

#include <math.h>
#include <sys/param.h>

enum {
    FAR_ABOVE = 4 /* times */
};

/* The key of what slow frames of this kind have held in all: of a path, or with NULL their number.
 */
static uint64_t slow_sum_key(const struct slow_frame *frame, const struct blame *blame, bool calls)
{
    uint64_t unit = frame->request ? (uintptr_t)frame->request : (uintptr_t)frame->group;
    return hash_number(unit, blame ? (uintptr_t)blame->path + 2 * blame->role + calls : 0);
}

static uint64_t slow_sum(uint64_t key)
{
    return map_get(&aggregate.slow_sums, key);
}

static void add_to_slow_sum(uint64_t key, uint64_t amount)
{
    map_put(&aggregate.slow_sums, key, slow_sum(key) + amount);
}

void slow_frame_leave_out_of_usual(const struct slow_frame *frame)
{
    add_to_slow_sum(slow_sum_key(frame, NULL, false), 1);
    for (const struct blame *blame = frame->blames.items;
         blame < frame->blames.items + frame->blames.count; blame++) {
        add_to_slow_sum(slow_sum_key(frame, blame, false), blame->self);
        add_to_slow_sum(slow_sum_key(frame, blame, true), blame->count);
    }
}

double usual_ns_at_most(const struct entry *entry, const struct slow_frame *frame)
{
    const struct buckets *calls = entry->histogram.buckets[SPAN_RUN];
    if (!calls || entry->histogram.lost || entry->idle || frame->by_length)
        return INFINITY;
    unsigned far = clock_bucket(FAR_ABOVE * frame->ended.usual_work + clock_facts.ticks_per_ms);
    double ns = 0;
    uint64_t below = 0;
    for (unsigned bucket = calls->first; bucket < MIN(calls->end, far); bucket++) {
        below += calls->counts[bucket - calls->first];
        ns += histogram_floor_ns(bucket + 1) * (double)calls->counts[bucket - calls->first];
    }
    uint64_t count = entry->in[SPAN_RUN].calls.count;
    return 2 * below > count ? ns * (double)count / (double)below : INFINITY;
}

static bool is_in_unit(const struct entry *entry, const struct slow_frame *frame)
{
    const struct group *fibers = frame->fiber_loop ? fiber_group_of_entry(entry) : NULL;
    if (frame->fiber_loop)
        return fibers ? fibers == frame->group : entry->group->kind == GROUP_WORKERS;
    return frame->request ? entry->request_path == frame->request : entry->group == frame->group;
}

/* The mean of all the loop's frames, or of all this path's requests, but for the slow ones. Their
 * sums miss those that the queue had no room for. */
void slow_frame_find_usual(struct slow_frame *frame)
{
    struct counts sums[BLAMES_KEPT] = {0};
    double most_ns[BLAMES_KEPT] = {0}, suspended_ns[BLAMES_KEPT] = {0};
    struct blames unsorted = frame->blames;
    uint64_t units = frame->request ? 0 : frame->group->frames[SPAN_RUN].work.count;
    for (const struct entry *entry = aggregate.first_entry; entry; entry = entry->next) {
        const struct context_counters *in = &entry->in[SPAN_RUN];
        if (!is_in_unit(entry, frame))
            continue;
        units += frame->request && entry->request ? in->calls.count : 0;
        for (size_t i = 0; i < unsorted.count; i++) {
            const struct blame *blame = &unsorted.items[i];
            bool is_idle = blame->role == ROLE_IDLE;
            if (is_idle && frame->request && blame->path == entry->path)
                suspended_ns[i] += in->suspended_self_ns;
            if (blame->path != entry->path || entry->idle != is_idle)
                continue;
            sums[i].self += clock_ticks_in(frame->request ? in->self_ns : in->framed_self_ns);
            most_ns[i] += usual_ns_at_most(entry, frame);
            sums[i].count += frame->request ? in->calls.count : in->framed_count;
        }
    }
    units = saturating_sub(units, slow_sum(slow_sum_key(frame, NULL, false)));
    if (!units && frame->request)
        siblings_find_usual(frame->request, &frame->blames);
    if (!units)
        return;

    frame->knows_usual = units >= DETECTOR_WARM_UP;
    frame->blames.count = 0;
    for (size_t i = 0; i < unsorted.count; i++) {
        struct blame blame = unsorted.items[i];
        sums[i].self += clock_ticks_in(suspended_ns[i]);
        uint64_t self = saturating_sub(sums[i].self, slow_sum(slow_sum_key(frame, &blame, false)));
        uint64_t count = saturating_sub(sums[i].count, slow_sum(slow_sum_key(frame, &blame, true)));
        blame.usual = self > sums[i].self / 1000 ? self / units : 0; /* the rate is no better */
        if (frame->request && blame.role == ROLE_IDLE)
            blame.usual = MIN(blame.usual,
                              saturating_sub(frame->ended.usual_length, frame->ended.usual_work));
        else if (most_ns[i] < (double)clock_ns(self))
            blame.usual = clock_ticks_in(most_ns[i]) / units;
        blame.usual_count = count * USUAL_COUNT_FRAMES / units;
        blames_add(&frame->blames, blame);
    }
}

/* Sums and means of costs, and what a loop costs. */
#include "viewer/model/change/cost.h"

#include <math.h>

#define NEGLIGIBLE_SHARE 0.0005
/* Cold caches move a scope by a few microseconds, which matters only in a very short frame. */
#define TINY_MS 0.005
#define TINY_SHARE 0.01

const char *cost_unit_name(enum cost_unit unit)
{
    static const char *const names[] = {
        [PER_CALL] = "call", [PER_FRAME] = "frame", [PER_REQUEST] = "request"};
    return names[unit];
}

uint32_t loop_number(const struct summary *summary, uint32_t thread)
{
    const struct summary_thread *threads = summary->threads.items;
    uint32_t number = 0;
    for (uint32_t i = 0; i <= thread && !threads[thread].requests; i++)
        number += threads[i].marks_frames && !threads[i].requests;
    return number;
}

struct cost cost_of_loop(const struct summary *summary, uint32_t thread)
{
    if (thread == NO_INDEX || !summary->threads.items[thread].frames[SPAN_RUN].work.count)
        return (struct cost){0};
    const struct summary_thread *loop = &summary->threads.items[thread];
    const struct durations *work = &loop->frames[SPAN_RUN].work;
    uint64_t key = loop->requests ? COST_OF_REQUESTS : 1 + loop_number(summary, thread);
    return (struct cost){work->sum_ns / 1e6, (double)work->count, key};
}

void cost_add(struct cost *sum, struct cost more)
{
    if (more.units > 0)
        *sum = (struct cost){sum->ms + more.ms, sum->units + more.units, more.loop};
}

double cost_mean_ms(struct cost cost)
{
    return cost.units > 0 ? cost.ms / cost.units : NAN;
}

bool cost_is_negligible(double delta_ms, double work_ms)
{
    return fabs(delta_ms) < (fabs(delta_ms) < TINY_MS ? TINY_SHARE : NEGLIGIBLE_SHARE) * work_ms;
}

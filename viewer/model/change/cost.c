/* What a row or a loop costs. */
#include "viewer/model/change/cost.h"

#include "protocol/containers/map.h"

#include <math.h>

#define NEGLIGIBLE_SHARE 0.0005
/* Cold caches move a scope by a few microseconds, which matters only in a very short frame. */
#define TINY_MS 0.005
#define TINY_SHARE 0.01

struct cost cost_of_loop(const struct summary *summary, uint32_t thread)
{
    if (thread == NO_INDEX || !summary->threads.items[thread].frames[SPAN_RUN].work.count)
        return (struct cost){0};
    const struct summary_thread *loop = &summary->threads.items[thread];
    const struct durations *work = &loop->frames[SPAN_RUN].work;
    return (struct cost){work->sum_ns / 1e6, (double)work->count, hash_text(0, loop->name) | 1};
}

struct cost cost_of_row(const struct figures *figures, const struct row *row)
{
    const struct row_figures *run = &row->in[SPAN_RUN];
    if (run->frame_ms > 0) {
        struct cost loop = cost_of_loop(figures->summary, row->loop);
        return (struct cost){run->frame_ms * loop.units, loop.units, loop.loop};
    }
    return run->count > 0 ? (struct cost){run->calls_ms, run->count, 0} : (struct cost){0};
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

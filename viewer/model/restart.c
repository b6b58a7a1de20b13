/* Whether a run is the restart of another. */
#include "viewer/model/restart.h"

#include <sys/param.h>

enum {
    OVERLAP_ONE_IN = 10,
    EXIT_MS = 100, /* a daemon's parent does little but fork and exit */
};

static double length_ms(int64_t start_ms, int64_t end_ms)
{
    return (double)end_ms - (double)start_ms;
}

bool restart_follows(struct period later, struct period earlier)
{
    double overlap_ms = length_ms(later.start_ms, earlier.end_ms);
    return OVERLAP_ONE_IN * overlap_ms <= length_ms(later.start_ms, later.end_ms) &&
           (OVERLAP_ONE_IN * overlap_ms <= length_ms(earlier.start_ms, earlier.end_ms) ||
            overlap_ms <= EXIT_MS);
}

/* A run so far, by its program's clock. */
static struct period period_of(const struct summary *summary)
{
    return (struct period){summary_unix_ms(summary, 0), (int64_t)summary->time_ms};
}

bool restart_is_of(const struct process *later, const struct process *earlier)
{
    const struct summary *next = later->summary, *former = earlier->summary;
    return later != earlier && !summary_is_child(next) && strcmp(next->name, former->name) == 0 &&
           strcmp(next->host, former->host) == 0 &&
           restart_follows(period_of(next), period_of(former));
}

bool periods_are_side_by_side(struct period a, struct period b)
{
    double overlap_ms = length_ms(MAX(a.start_ms, b.start_ms), MIN(a.end_ms, b.end_ms));
    return 2 * overlap_ms > MAX(length_ms(a.start_ms, a.end_ms), length_ms(b.start_ms, b.end_ms));
}

bool runs_are_side_by_side(const struct process *one, const struct process *other)
{
    return periods_are_side_by_side(period_of(one->summary), period_of(other->summary));
}

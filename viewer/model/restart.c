/* Whether a run is the restart of another. */
#include "viewer/model/restart.h"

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
    return later != earlier && strcmp(next->name, former->name) == 0 &&
           strcmp(next->host, former->host) == 0 &&
           restart_follows(period_of(next), period_of(former));
}

/* Makes the lines that are published: a summary, stamped with its place in the run, as JSON. */
#include "libprof/publish/composer.h"

#include "libprof/base/clock.h"
#include "libprof/collect/collector.h"
#include "libprof/collect/fit.h"
#include "protocol/containers/map.h"

#include <inttypes.h>
#include <sys/random.h>
#include <unistd.h>

static struct run {
    char id[2 * 16 + 1];
    uint64_t sequence;
    uint64_t publisher_cpu_ns, cpu_ns; /* the latter of both threads, up to the last window's end */
    uint32_t most_contexts;
} run;

void composer_start(void)
{
    uint64_t id[2] = {0};
    (void)!getrandom(id, sizeof id, GRND_NONBLOCK);
    run = (struct run){.most_contexts = NO_INDEX};
    snprintf(run.id, sizeof run.id, "%016" PRIx64 "%016" PRIx64,
             id[0] ^ hash_number((uint64_t)getpid(), clock_monotonic_ns()), id[1]);
}

/* Returns what our threads have computed in the window that has just ended. */
static uint64_t take_cpu_ns(const struct order *order)
{
    uint64_t before = run.cpu_ns;
    run.publisher_cpu_ns += order->publisher_cpu_ns;
    run.cpu_ns = run.publisher_cpu_ns + clock_thread_cpu_ns();
    return run.cpu_ns - before;
}

void composer_fill(struct order *order)
{
    if (order->window_only) {
        collector_skip_window();
        take_cpu_ns(order);
        return;
    }
    struct summary *summary = collector_summarize(true);
    if (!summary)
        return;
    summary->run = run.id;
    summary->pid_space = order->pid_space;
    summary->sequence = ++run.sequence;
    summary->last = order->last;
    summary->paused &= !order->last;
    summary->cost_ns[SPAN_RECENT] += take_cpu_ns(order);
    summary->cost_ns[SPAN_RUN] += run.cpu_ns;
    if (!fit_encode(summary, &run.most_contexts, &order->line))
        text_free(&order->line);
    summary_free(summary);
}

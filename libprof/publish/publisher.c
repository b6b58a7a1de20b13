/* The thread that sends a summary every 0.5 s. While nobody listens it builds none. */
#include "libprof/publish/publisher.h"

#include "libprof/base/clock.h"
#include "libprof/base/complaint.h"
#include "libprof/base/shared.h"
#include "libprof/collect/collector.h"
#include "libprof/collect/fit.h"
#include "libprof/publish/host.h"
#include "libprof/publish/output.h"
#include "libprof/publish/transport.h"
#include "protocol/map.h"
#include "protocol/pid_space.h"

#include <fenv.h>
#include <inttypes.h>
#include <locale.h>
#include <sys/random.h>
#include <unistd.h>

#define PERIOD_NS (SUMMARY_PERIOD_MS * NS_PER_MS)

struct duty duty;

/* This outlives a restart of the thread. */
static struct run {
    pid_t pid;
    char id[2 * 16 + 1];
    uint64_t pid_space, sequence;
    uint64_t next_tick_ns;
    uint64_t cpu_ns, thread_cpu_ns; /* up to the last summary: in all, and by this thread's clock */
    uint32_t most_contexts;
    bool window_stale; /* nobody listened at the last tick, so the window has run on */
    bool shares_descriptors;
} run;

static struct transport transport;
static struct output output;

static void begin_run(void)
{
    uint64_t id[2] = {0};
    (void)!getrandom(id, sizeof id, GRND_NONBLOCK);
    run = (struct run){.pid = getpid(), .most_contexts = NO_INDEX};
    run.next_tick_ns = clock_monotonic_ns() + PERIOD_NS;
    snprintf(run.id, sizeof run.id, "%016" PRIx64 "%016" PRIx64,
             id[0] ^ hash_number((uint64_t)run.pid, run.next_tick_ns), id[1]);
}

static void add_own_cost(struct summary *summary)
{
    uint64_t thread_cpu_ns = clock_thread_cpu_ns(), spent_ns = thread_cpu_ns - run.thread_cpu_ns;
    run.thread_cpu_ns = thread_cpu_ns;
    run.cpu_ns += spent_ns;
    if (summary) {
        summary->cost_ns[SPAN_RUN] += run.cpu_ns;
        summary->cost_ns[SPAN_RECENT] += spent_ns;
    }
}

static void publish(bool last)
{
    struct summary *summary = collector_summarize(true);
    if (!summary)
        return;
    summary->run = run.id;
    summary->pid_space = run.pid_space;
    summary->sequence = ++run.sequence;
    summary->last = last;
    summary->paused &= !last;
    add_own_cost(summary);

    struct text json = {0};
    if (fit_encode(summary, &run.most_contexts, &json)) {
        transport_send(&transport, &json);
        output_append(&output, &json);
    }
    summary_free(summary);
    text_free(&json);
}

/* False if this thread's private descriptor table will not do. */
static bool tick(bool last)
{
    enum audience audience = transport_refresh(&transport, last);
    if (audience == AUDIENCE_NEEDS_SHARED_TABLE)
        return false;
    bool listened_to = output_ready(&output) || audience == AUDIENCE_PRESENT;
    uint64_t now_ns = clock_monotonic_ns();
    run.next_tick_ns += PERIOD_NS;
    if (run.next_tick_ns < now_ns + PERIOD_NS / 2)
        run.next_tick_ns = now_ns + PERIOD_NS; /* the process was stopped, or starved */

    if (!listened_to) {
        collector_reap(true);
    } else if (run.window_stale && !last) {
        /* The first recent figures that a newcomer sees are recent, and still come soon. */
        collector_skip_window();
        add_own_cost(NULL);
        run.next_tick_ns = now_ns + PERIOD_NS / 2;
    } else {
        publish(last);
    }
    run.window_stale = !listened_to;
    return true;
}

static void sleep_until_tick(void)
{
    for (;;) {
        uint32_t heard = ACQUIRE(duty.publisher_bell.rings);
        if (complaints_waiting())
            bell_ring(&duty.keeper_bell);
        if (ACQUIRE(duty.forks))
            transport_close(&transport, false);
        if (ACQUIRE(duty.stopping) || clock_monotonic_ns() >= run.next_tick_ns)
            return;
        bell_wait(&duty.publisher_bell, heard, run.next_tick_ns);
    }
}

static enum publisher_outcome serve(void)
{
    /* A short program's one summary should not have to wait for a far collector to answer. */
    if (transport.peers.count &&
        transport_refresh(&transport, false) == AUDIENCE_NEEDS_SHARED_TABLE)
        return PUBLISHER_MUST_SHARE;
    for (bool last = false; !last;) {
        sleep_until_tick();
        last = ACQUIRE(duty.stopping) || host_has_no_threads_left();
        if (!tick(last))
            return PUBLISHER_MUST_SHARE;
    }
    return PUBLISHER_FINISHED;
}

void *publisher_main(void *unused)
{
    if (run.pid != getpid())
        begin_run();
    run.thread_cpu_ns = 0;
    bool private_table = !run.shares_descriptors && host_leave_descriptor_table();
    fesetenv(FE_DFL_ENV);
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    uselocale(plain);
    run.pid_space = pid_space_read();
    output_start(&output);
    transport_start(&transport, private_table);

    enum publisher_outcome outcome = serve();

    transport_close(&transport, true);
    peers_finish(&transport.peers);
    output_close(&output);
    uselocale(LC_GLOBAL_LOCALE);
    if (plain)
        freelocale(plain);
    run.shares_descriptors = true;
    PUBLISH(duty.outcome, outcome);
    bell_ring(&duty.keeper_bell);
    return unused;
}

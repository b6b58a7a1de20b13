/* The thread that sends a summary every 0.5 s. While nobody listens it has none made. */
#include "libprof/publish/publisher.h"

#include "libprof/base/atomic.h"
#include "libprof/base/clock.h"
#include "libprof/base/warning.h"
#include "libprof/collect/collector.h"
#include "libprof/publish/host.h"
#include "libprof/publish/output.h"
#include "libprof/publish/transport.h"
#include "libprof/publish/turns.h"
#include "protocol/pid_space.h"

#define PERIOD_NS (SUMMARY_PERIOD_MS * NS_PER_MS)

struct duty duty;

/* This outlives a restart of the thread. */
static struct schedule {
    uint64_t next_tick_ns;
    bool window_stale; /* nobody listened at the last tick, so the window has run on */
} schedule;

static uint64_t pid_space, counted_cpu_ns;
static struct transport transport;
static struct output output;

/* Sleeps until `over` or the deadline, and meanwhile stands aside for forks. */
static void stand_by(bool (*over)(void), uint64_t deadline_ns)
{
    for (;;) {
        uint32_t heard = LOAD_ACQUIRE(duty.publisher_bell.rings);
        if (warnings_waiting())
            bell_ring(&duty.keeper_bell);
        if (over() || clock_monotonic_ns() >= deadline_ns)
            return;
        if (turn_is_wanted())
            transport_close(&transport, false);
        bell_wait(&duty.publisher_bell, heard, deadline_ns);
    }
}

static bool order_is_filled(void)
{
    return !LOAD_ACQUIRE(duty.order);
}

static bool must_stop(void)
{
    return LOAD_ACQUIRE(duty.stop_within_ms);
}

static void place_order(struct order *order)
{
    order->pid_space = pid_space;
    order->publisher_cpu_ns = clock_thread_cpu_ns() - counted_cpu_ns;
    counted_cpu_ns += order->publisher_cpu_ns;
    STORE_RELEASE(duty.order, order);
    bell_ring(&duty.keeper_bell);
    stand_by(order_is_filled, BELL_FOREVER);
}

static void publish(bool last)
{
    struct order order = {.last = last};
    place_order(&order);
    if (text_length(&order.line)) {
        transport_send(&transport, &order.line);
        output_append(&output, &order.line);
    }
    text_free(&order.line);
}

/* False if this thread's private descriptor table will not do. */
static bool tick(bool last)
{
    enum audience audience = transport_refresh(&transport, last);
    if (audience == AUDIENCE_NEEDS_SHARED_TABLE)
        return false;
    bool listened_to = output_ready(&output) || audience == AUDIENCE_PRESENT;
    uint64_t now_ns = clock_monotonic_ns();
    schedule.next_tick_ns += PERIOD_NS;
    if (schedule.next_tick_ns < now_ns + PERIOD_NS / 2)
        schedule.next_tick_ns = now_ns + PERIOD_NS; /* the process was stopped, or starved */

    if (!listened_to) {
        collector_reap();
    } else if (schedule.window_stale && !last) {
        /* The first recent figures that a newcomer sees are recent, and still come soon. */
        place_order(&(struct order){.window_only = true});
        schedule.next_tick_ns = now_ns + PERIOD_NS / 2;
    } else {
        publish(last);
    }
    schedule.window_stale = !listened_to;
    return true;
}

static enum publisher_outcome serve(void)
{
    /* A short program's one summary should not have to wait for a far collector to answer. */
    if (transport.peers.count &&
        transport_refresh(&transport, false) == AUDIENCE_NEEDS_SHARED_TABLE)
        return PUBLISHER_MUST_SHARE;
    for (bool last = false; !last;) {
        stand_by(must_stop, schedule.next_tick_ns);
        last = must_stop() || host_has_no_threads_left();
        if (!tick(last))
            return PUBLISHER_MUST_SHARE;
    }
    return PUBLISHER_FINISHED;
}

static void *run(bool private_table)
{
    locale_t plain = host_leave_locale();
    counted_cpu_ns = 0;
    pid_space = pid_space_read();
    output_start(&output);
    transport_start(&transport, private_table);

    enum publisher_outcome outcome = serve();

    transport_close(&transport, true);
    output_close(&output);
    peers_finish(&transport.peers);
    host_rejoin_locale(plain);
    STORE_RELEASE(duty.outcome, outcome);
    bell_ring(&duty.keeper_bell);
    return NULL;
}

void *publisher_main(void *unused)
{
    (void)unused;
    schedule = (struct schedule){.next_tick_ns = clock_monotonic_ns() + PERIOD_NS};
    return run(host_leave_descriptor_table());
}

void *publisher_main_sharing(void *unused)
{
    (void)unused;
    return run(false);
}

/* Who the summaries go to, and how long to wait for them. */
#include "libprof/publish/transport.h"

#include "libprof/base/clock.h"
#include "libprof/base/warning.h"
#include "libprof/private/nanomsg.h"
#include "libprof/publish/host.h"
#include "libprof/publish/peers.h"
#include "libprof/publish/viewers.h"

enum {
    STEP_MS = 2,
    MOST_STEPS = 100,        /* between two looks at whether to stop */
    REMOTE_WAIT_DIVISOR = 4, /* a collector may be down for good, while a viewer was just seen */
    CROWDED_MS = 600,        /* the most that a crowded machine adds to a wait */
    FIRST_LOOKUP_MS = 20,
    SEND_NS_PER_BYTE = 50, /* what a large last summary adds to the patience */
    LOCAL_RETRY_MS = 10,
    REMOTE_RETRY_MS = 400,
    UNANSWERED_MS = 5000,
    REDIAL_MS = 15000, /* nanomsg does not notice a peer that has silently gone */
};

static struct transport {
    uint64_t dialled_ns, redial_ns;
    size_t listeners; /* that have been counted, and have not left */
    struct viewers viewers;
    struct peers peers;
} transport;

#define FOR_EACH_OF(item, list) \
    for (__auto_type(item) = (list).items; (item) < (list).items + (list).count; (item)++)

static void hang_up(int *endpoint)
{
    if (*endpoint >= 0)
        nanomsg_disconnect(*endpoint);
    *endpoint = -1;
}

static void drop_absent_viewers(void)
{
    struct viewers *viewers = &transport.viewers;
    for (size_t i = viewers->count; i--;) {
        if (!viewers->items[i].present) {
            hang_up(&viewers->items[i].endpoint);
            transport.listeners -= transport.listeners > 0;
            viewers->items[i] = viewers->items[--viewers->count];
        }
    }
}

static size_t count_viewers(enum link_state state)
{
    size_t count = 0;
    FOR_EACH_OF (viewer, transport.viewers)
        count += nanomsg_link(viewer->address) == state;
    return count;
}

static size_t count_peers(enum link_state state)
{
    size_t count = 0;
    FOR_EACH_OF (peer, transport.peers)
        count += *peer->address && nanomsg_link(peer->address) == state;
    return count;
}

/* Runs nanomsg until `done`, or for so long. The time is counted in steps, which on a crowded
 * machine take longer, as a viewer there needs longer: when a thousand programs exit at once, say.
 */
static void run_until(bool (*done)(void), uint64_t wait_ms, struct patience patience)
{
    uint64_t deadline_ns = clock_monotonic_ns() + (wait_ms + CROWDED_MS) * NS_PER_MS;
    for (uint64_t waited_ms = 0; nanomsg_is_open() && !done() && waited_ms < wait_ms &&
                                 clock_monotonic_ns() < deadline_ns;) {
        bool had_events = nanomsg_run(STEP_MS);
        waited_ms += had_events ? 1 : STEP_MS;
        if (had_events || !patience.exiting)
            continue;
        FOR_EACH_OF (viewer, transport.viewers)
            viewer->present = !host_process_is_stopped(viewer->pid);
        drop_absent_viewers();
        nanomsg_run(0);
    }
}

static bool viewers_have_answered(void)
{
    return count_viewers(LINK_UP) == transport.viewers.count;
}

static bool peers_have_answered(void)
{
    return !count_peers(LINK_CONNECTING);
}

static bool all_is_written(void)
{
    return !nanomsg_is_writing();
}

/* The socket has been closed, by us or by a failure inside nanomsg. */
static void forget_endpoints(void)
{
    FOR_EACH_OF (viewer, transport.viewers)
        viewer->endpoint = -1;
    FOR_EACH_OF (peer, transport.peers)
        peer->endpoint = peer->old_endpoint = -1;
}

static void dial(const char *address, int retry_ms, int *endpoint)
{
    if (!nanomsg_is_open())
        forget_endpoints();
    if (*endpoint >= 0 || !*address || !nanomsg_open())
        return;
    *endpoint = nanomsg_connect(address, retry_ms);
    transport.dialled_ns = clock_monotonic_ns();
}

/* At a redial, the old connection carries this tick's message, and is dropped at the next. */
static void dial_peers(bool redial)
{
    FOR_EACH_OF (peer, transport.peers) {
        hang_up(&peer->old_endpoint);
        if (redial) {
            peer->old_endpoint = peer->endpoint;
            peer->endpoint = -1;
        }
        dial(peer->address, REMOTE_RETRY_MS, &peer->endpoint);
    }
}

/* A fork child says nothing at its end: there may be thousands, and their parent has said it. */
static void warn_of_silent_peers(bool last)
{
    uint64_t now_ns = clock_monotonic_ns();
    FOR_EACH_OF (peer, transport.peers) {
        if (*peer->address && nanomsg_link(peer->address) == LINK_UP)
            peer->answered_ns = now_ns;
        else if (last ? !host_is_fork_child()
                      : now_ns - peer->answered_ns >= UNANSWERED_MS * NS_PER_MS)
            peer_warn(peer, last ? "did not answer in time, and has no last summary"
                                 : "does not answer; still trying");
    }
}

void transport_start(void)
{
    transport.viewers.count = 0;
    transport.dialled_ns = transport.listeners = 0;
    transport.redial_ns = clock_monotonic_ns() + REDIAL_MS * NS_PER_MS;
    peers_parse(&transport.peers);
    /* A short program's one summary should not have to wait for a far collector to answer. */
    peers_resolve(&transport.peers);
    peers_update(&transport.peers, FIRST_LOOKUP_MS);
    dial_peers(false);
    nanomsg_run(0);
}

bool transport_refresh(struct patience patience)
{
    uint64_t start_ns = clock_monotonic_ns();
    nanomsg_run(0);
    bool redial = !patience.last && start_ns >= transport.redial_ns;
    if (redial) {
        transport.redial_ns = start_ns + REDIAL_MS * NS_PER_MS;
        peers_resolve(&transport.peers);
    }
    redial |= peers_update(&transport.peers, 0);
    viewers_look(&transport.viewers, !viewers_have_answered());
    drop_absent_viewers();
    if (!transport.viewers.count && !transport.peers.count) {
        nanomsg_close();
        return false;
    }
    FOR_EACH_OF (viewer, transport.viewers)
        dial(viewer->address, LOCAL_RETRY_MS, &viewer->endpoint);
    dial_peers(redial);

    /* A message sent before a connection is up is lost. */
    uint64_t since_dialled_ms = saturating_sub(start_ns, transport.dialled_ns) / NS_PER_MS;
    nanomsg_run(0);
    run_until(viewers_have_answered, saturating_sub(patience.ms, since_dialled_ms), patience);
    run_until(peers_have_answered,
              saturating_sub(patience.ms / REMOTE_WAIT_DIVISOR, since_dialled_ms), patience);
    warn_of_silent_peers(patience.last);
    return count_viewers(LINK_UP) || count_peers(LINK_UP);
}

bool transport_has_newcomer(void)
{
    size_t before = transport.listeners;
    transport.listeners = nanomsg_is_open() ? count_viewers(LINK_UP) + count_peers(LINK_UP) : 0;
    return transport.listeners > before;
}

bool transport_wants_samples(const char *run)
{
    FOR_EACH_OF (viewer, transport.viewers)
        if (viewer_wants_samples(viewer, run))
            return true;
    return false;
}

void transport_send(const struct text *message, struct patience patience)
{
    uint64_t wait_ms = patience.ms + text_length(message) * SEND_NS_PER_BYTE / NS_PER_MS;
    if (patience.last)
        run_until(all_is_written, wait_ms / 2, patience);
    nanomsg_send(text_string(message), text_length(message));
    if (patience.last)
        run_until(nanomsg_finish, wait_ms, patience);
}

bool transport_work(void)
{
    for (int step = 0; nanomsg_is_connecting() || nanomsg_is_writing(); step++)
        if (step == MOST_STEPS || !nanomsg_run(STEP_MS))
            return true;
    return false;
}

void transport_stop(bool wait)
{
    nanomsg_close();
    peers_finish(&transport.peers, wait);
}

/* The PUB socket: the one file of the library that calls nanomsg.
 *
 * nanomsg aborts the process when it is surprised, and does not survive a fork with a socket open.
 * docs/architecture.md lists its habits, and the guard that stands here for each. */
#include "libprof/publish/transport.h"

#include "libprof/base/clock.h"
#include "libprof/base/complaint.h"
#include "libprof/base/settings.h"
#include "libprof/base/shared.h"
#include "libprof/publish/host.h"
#include "libprof/publish/publisher.h"

#include <nanomsg/nn.h>
#include <nanomsg/pubsub.h>
#include <time.h>

#define SOCKET_NAME "libprof"

enum {
    CONNECT_WAIT_MS = 50,
    HURRIED_WAIT_MS = 20, /* at exit, or with a fork waiting */
    LAST_LINGER_MS = 50,  /* a subscriber discards what it has not read when we hang up */
    FORK_LINGER_MS = 3,
    RECONNECT_MS = 400,
    REDIAL_MS = 15000, /* nanomsg does not notice a peer that has silently gone */
};

static void nap_until(uint64_t ns)
{
    struct timespec until = {(time_t)(ns / 1000000000), (long)(ns % 1000000000)};
    clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL);
}

static void nap_briefly(void)
{
    nap_until(clock_monotonic_ns() + NS_PER_MS / 5);
}

void transport_start(struct transport *transport, bool private_table)
{
    transport->socket = -1;
    transport->private_table = private_table;
    transport->sent_ns = transport->redial_ns = transport->subscribers.count = 0;
    peers_parse(&transport->peers, settings.connect);
}

static void leave_nanomsg(void)
{
    PUBLISH(duty.in_nanomsg, false);
    bell_ring(&duty.program_bell);
}

/* Waits for a gap between forks: see keeper_before_fork. */
static bool enter_nanomsg(void)
{
    for (int tries = 0; tries < 100; tries++) {
        (void)EXCHANGE(duty.in_nanomsg, true);
        if (!ADD(duty.forks, 0))
            return true;
        leave_nanomsg();
        nap_briefly();
    }
    return false;
}

static void forget_socket(struct transport *transport)
{
    transport->socket = -1;
    transport->sent_ns = 0;
    for (size_t i = 0; i < transport->subscribers.count; i++)
        transport->subscribers.items[i].endpoint = -1;
    for (size_t i = 0; i < transport->peers.count; i++)
        transport->peers.items[i].endpoint = transport->peers.items[i].old_endpoint = -1;
    leave_nanomsg();
}

/* The program's nn_term closes every socket, and its next one may then get our number. */
static bool has_socket(struct transport *transport)
{
    char name[64] = "";
    size_t size = sizeof name - 1;
    if (transport->socket >= 0 &&
        (nn_getsockopt(transport->socket, NN_SOL_SOCKET, NN_SOCKET_NAME, name, &size) != 0 ||
         strcmp(name, SOCKET_NAME) != 0))
        forget_socket(transport);
    return transport->socket >= 0;
}

void transport_close(struct transport *transport, bool last)
{
    if (transport->sent_ns)
        nap_until(transport->sent_ns + (last ? LAST_LINGER_MS : FORK_LINGER_MS) * NS_PER_MS);
    if (!has_socket(transport))
        return;
    nn_close(transport->socket);
    forget_socket(transport);
}

static void set_option(const struct transport *transport, int option, int value)
{
    nn_setsockopt(transport->socket, NN_SOL_SOCKET, option, &value, sizeof value);
}

static enum audience open_socket(struct transport *transport)
{
    if (!enter_nanomsg())
        return AUDIENCE_NONE;
    bool shared_use = host_uses_nanomsg((void *)nn_socket);
    if (duty.nanomsg_unusable || (shared_use && host_is_fork_child())) {
        complain(TOPIC_PUBLISHING,
                 "nanomsg does not work in this forked process; only PROF_OUTPUT is written");
    } else if (shared_use && transport->private_table) {
        leave_nanomsg();
        return AUDIENCE_NEEDS_SHARED_TABLE;
    } else if (!host_has_room_for_nanomsg()) {
        complain(TOPIC_PUBLISHING,
                 "no descriptor, thread or memory to reach a viewer with; still trying");
    } else {
        transport->socket = nn_socket(AF_SP, NN_PUB);
    }
    if (transport->socket < 0) {
        leave_nanomsg();
        return AUDIENCE_NONE;
    }
    nn_setsockopt(transport->socket, NN_SOL_SOCKET, NN_SOCKET_NAME, SOCKET_NAME,
                  strlen(SOCKET_NAME));
    set_option(transport, NN_RECONNECT_IVL, RECONNECT_MS);

    /* The first socket of a process is number 0: so another user, through dlsym, came before us. */
    if (transport->socket == 0 || !transport->private_table)
        return AUDIENCE_PRESENT;
    transport_close(transport, false);
    return AUDIENCE_NEEDS_SHARED_TABLE;
}

static size_t connections(const struct transport *transport)
{
    return transport->socket < 0 ? 0
                                 : nn_get_statistic(transport->socket, NN_STAT_CURRENT_CONNECTIONS);
}

static void hang_up(const struct transport *transport, int *endpoint)
{
    if (*endpoint >= 0)
        nn_shutdown(transport->socket, *endpoint);
    *endpoint = -1;
}

static void drop_absent(struct transport *transport)
{
    struct subscribers *subscribers = &transport->subscribers;
    for (size_t i = subscribers->count; i--;) {
        if (!subscribers->items[i].present) {
            hang_up(transport, &subscribers->items[i].endpoint);
            subscribers->items[i] = subscribers->items[--subscribers->count];
        }
    }
    for (size_t i = 0; i < transport->peers.count; i++)
        hang_up(transport, &transport->peers.items[i].old_endpoint);
}

static size_t count_audience(const struct transport *transport)
{
    size_t count = transport->subscribers.count;
    for (size_t i = 0; i < transport->peers.count; i++)
        count += *transport->peers.items[i].address != '\0';
    return count;
}

static bool dial(const struct transport *transport, const char *address, int *endpoint)
{
    if (*endpoint >= 0 || !*address)
        return false;
    set_option(transport, NN_IPV4ONLY, !strchr(address, '['));
    *endpoint = nn_connect(transport->socket, address);
    return *endpoint >= 0;
}

static bool dial_newcomers(struct transport *transport)
{
    bool dialled = false;
    for (size_t i = 0; i < transport->subscribers.count; i++) {
        char address[ADDRESS_SIZE];
        snprintf(address, sizeof address, "ipc://%s", transport->subscribers.items[i].path);
        dialled |= dial(transport, address, &transport->subscribers.items[i].endpoint);
    }
    for (size_t i = 0; i < transport->peers.count; i++)
        dialled |=
            dial(transport, transport->peers.items[i].address, &transport->peers.items[i].endpoint);
    return dialled;
}

/* A message sent before a connection is up is lost. */
static void await_connections(const struct transport *transport, bool last)
{
    uint64_t start_ns = clock_monotonic_ns();
    while (connections(transport) < count_audience(transport)) {
        bool hurried = last || LOAD(duty.forks) || LOAD(duty.stopping);
        if (clock_monotonic_ns() - start_ns >=
            (hurried ? HURRIED_WAIT_MS : CONNECT_WAIT_MS) * NS_PER_MS)
            return;
        nap_briefly();
    }
}

/* The old connection carries this tick's message, and is dropped at the next. */
static void redial_peers(struct transport *transport)
{
    for (size_t i = 0; i < transport->peers.count; i++) {
        struct peer *peer = &transport->peers.items[i];
        peer->old_endpoint = peer->endpoint;
        peer->endpoint = -1;
    }
    dial_newcomers(transport);
}

enum audience transport_refresh(struct transport *transport, bool last)
{
    uint64_t now_ns = clock_monotonic_ns();
    bool first = !transport->redial_ns, redial = now_ns >= transport->redial_ns;
    if (redial) {
        transport->redial_ns = now_ns + REDIAL_MS * NS_PER_MS;
        peers_resolve(&transport->peers);
    }
    peers_update(&transport->peers, first ? HURRIED_WAIT_MS : 0);
    bool some_missing = has_socket(transport) && connections(transport) < count_audience(transport);
    subscribers_look(&transport->subscribers, redial || some_missing || transport->socket < 0);
    drop_absent(transport);

    if (!count_audience(transport)) {
        transport_close(transport, false);
        return AUDIENCE_NONE;
    }
    enum audience audience = transport->socket < 0 ? open_socket(transport) : AUDIENCE_PRESENT;
    if (audience != AUDIENCE_PRESENT)
        return audience;
    if (dial_newcomers(transport))
        await_connections(transport, last);
    else if (redial && !last)
        redial_peers(transport);
    return connections(transport) ? AUDIENCE_PRESENT : AUDIENCE_NONE;
}

void transport_send(struct transport *transport, const struct text *message)
{
    /* Given a plain buffer, nanomsg would abort if it had no memory for its copy. */
    void *copy = has_socket(transport) && connections(transport)
                     ? nn_allocmsg(text_length(message), 0)
                     : NULL;
    if (!copy)
        return;
    memcpy(copy, text_string(message), text_length(message));
    struct nn_iovec whole = {&copy, NN_MSG};
    if (nn_sendmsg(transport->socket, &(struct nn_msghdr){.msg_iov = &whole, .msg_iovlen = 1},
                   NN_DONTWAIT) < 0)
        nn_freemsg(copy);
    transport->sent_ns = clock_monotonic_ns();
}

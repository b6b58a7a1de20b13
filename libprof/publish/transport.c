/* The PUB socket: the one file of the library that calls nanomsg.
 *
 * nanomsg aborts the process when it is surprised, and does not survive a fork with a socket open.
 * docs/safety.md lists its habits, and the guard that stands here for each. */
#include "libprof/publish/transport.h"

#include "libprof/base/atomic.h"
#include "libprof/base/clock.h"
#include "libprof/base/settings.h"
#include "libprof/base/warning.h"
#include "libprof/publish/host.h"
#include "libprof/publish/publisher.h"
#include "libprof/publish/turns.h"

#include <nanomsg/nn.h>
#include <nanomsg/pubsub.h>
#include <time.h>

#define SOCKET_NAME "libprof"

enum {
    CONNECT_WAIT_MS = 50,
    HURRIED_WAIT_MS = 20, /* with a fork waiting */
    LAST_LINGER_MS = 50,  /* a subscriber discards what it has not read when we hang up */
    FORK_LINGER_MS = 3,
    LINGER_NS_PER_BYTE = 5,
    CRAMPED_MS = 400,
    RECONNECT_MS = 400,
    REDIAL_MS = 15000, /* nanomsg does not notice a peer that has silently gone */
};

static void nap_until(uint64_t ns)
{
    struct timespec until = {(time_t)(ns / 1000000000), (long)(ns % 1000000000)};
    clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL);
}

void transport_start(struct transport *transport, bool private_table)
{
    transport->socket = -1;
    transport->private_table = private_table;
    transport->sent_ns = transport->redial_ns = transport->cramped_ns = 0;
    transport->subscribers.count = 0;
    peers_parse(&transport->peers, settings.connect);
}

static void forget_socket(struct transport *transport)
{
    transport->socket = -1;
    transport->sent_ns = 0;
    for (size_t i = 0; i < transport->subscribers.count; i++)
        transport->subscribers.items[i].endpoint = -1;
    for (size_t i = 0; i < transport->peers.count; i++)
        transport->peers.items[i].endpoint = transport->peers.items[i].old_endpoint = -1;
    turn_give_back();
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
        nap_until(transport->sent_ns + (last ? LAST_LINGER_MS : FORK_LINGER_MS) * NS_PER_MS +
                  transport->sent_bytes * LINGER_NS_PER_BYTE);
    if (!has_socket(transport))
        return;
    nn_close(transport->socket);
    forget_socket(transport);
}

static void set_option(const struct transport *transport, int option, int value)
{
    nn_setsockopt(transport->socket, NN_SOL_SOCKET, option, &value, sizeof value);
}

/* Not at once: there is no thread to be had while the program is in an exec, either. */
static void note_no_room(struct transport *transport)
{
    uint64_t now_ns = clock_monotonic_ns();
    transport->cramped_ns = transport->cramped_ns ? transport->cramped_ns : now_ns;
    if (now_ns - transport->cramped_ns > CRAMPED_MS * NS_PER_MS)
        warn_once(WARNING_PUBLISHING,
                  "no descriptor, thread or memory to reach a viewer with; still trying");
}

static enum audience open_socket(struct transport *transport)
{
    if (!turn_take())
        return AUDIENCE_NONE;
    bool shared_use = host_uses_nanomsg((void *)nn_socket);
    if (shared_use)
        turn_insist();
    if (turn_was_missed() || (shared_use && host_is_fork_child())) {
        warn_once(WARNING_PUBLISHING,
                  "nanomsg does not work in this forked process; only PROF_OUTPUT is written");
    } else if (shared_use && transport->private_table) {
        turn_give_back();
        return AUDIENCE_NEEDS_SHARED_TABLE;
    } else if (!host_has_room_for_nanomsg()) {
        note_no_room(transport);
    } else {
        transport->cramped_ns = 0;
        transport->socket = nn_socket(AF_SP, NN_PUB);
    }
    if (transport->socket < 0) {
        turn_give_back();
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
    if (*endpoint >= 0 || !*address || !host_has_memory())
        return false;
    set_option(transport, NN_IPV4ONLY, !strchr(address, '['));
    *endpoint = nn_connect(transport->socket, address);
    return *endpoint >= 0;
}

static uint64_t refusals(const struct transport *transport)
{
    return nn_get_statistic(transport->socket, NN_STAT_CONNECT_ERRORS);
}

static void dial_newcomers(struct transport *transport)
{
    uint64_t refusals_before = refusals(transport);
    bool dialled = false;
    for (size_t i = 0; i < transport->subscribers.count; i++) {
        char address[ADDRESS_SIZE];
        snprintf(address, sizeof address, "ipc://%s", transport->subscribers.items[i].path);
        dialled |= dial(transport, address, &transport->subscribers.items[i].endpoint);
    }
    for (size_t i = 0; i < transport->peers.count; i++)
        dialled |=
            dial(transport, transport->peers.items[i].address, &transport->peers.items[i].endpoint);
    if (dialled) {
        transport->dialled_ns = clock_monotonic_ns();
        transport->refusals_before = refusals_before;
    }
}

static bool awaits_answers(const struct transport *transport)
{
    unsigned stop_ms = LOAD_ACQUIRE(duty.stop_within_ms);
    unsigned wait_ms = turn_is_wanted() ? HURRIED_WAIT_MS : stop_ms ? stop_ms / 4 : CONNECT_WAIT_MS;
    return clock_monotonic_ns() - transport->dialled_ns < wait_ms * NS_PER_MS &&
           connections(transport) + refusals(transport) - transport->refusals_before <
               count_audience(transport);
}

/* A message sent before a connection is up is lost. */
static enum audience connect_to_all(struct transport *transport)
{
    enum audience audience = transport->socket < 0 ? open_socket(transport) : AUDIENCE_PRESENT;
    if (audience != AUDIENCE_PRESENT)
        return audience;
    dial_newcomers(transport);
    while (awaits_answers(transport))
        nap_until(clock_monotonic_ns() + NS_PER_MS / 5);
    return connections(transport) ? AUDIENCE_PRESENT : AUDIENCE_NONE;
}

/* The old connection carries this tick's message, and is dropped at the next. */
static void redial_peers(struct transport *transport)
{
    for (size_t i = 0; i < transport->peers.count; i++) {
        struct peer *peer = &transport->peers.items[i];
        peer->old_endpoint = peer->endpoint;
        peer->endpoint = -1;
    }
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
    if (redial && !last && transport->socket >= 0)
        redial_peers(transport);
    return connect_to_all(transport);
}

void transport_send(struct transport *transport, const struct text *message)
{
    if (transport->socket < 0 && count_audience(transport))
        connect_to_all(transport);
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
    transport->sent_bytes = text_length(message);
}

/* Keeps a nanomsg socket bound or connected. */
#include "viewer/source/wire/endpoint.h"

#include "protocol/address.h"
#include "viewer/source/monotonic.h"
#include "viewer/source/wire/connections.h"

#include <errno.h>
#include <nanomsg/nn.h>
#include <stdio.h>
#include <unistd.h>

enum {
    TCP_CHECK_MS = 50,
    LOCAL_CHECK_MS = 1000,
    RECONNECT_MS = 250,
    REDIAL_MS = 2500,
    SILENCE_MS = 6 * ENDPOINT_HEARTBEAT_MS,
    PAUSE_MS = 1000, /* a longer gap between bytes is taken for one between messages */
};

static void tell_link(struct endpoint *endpoint, bool up, const char *cause)
{
    if (!endpoint->told || up != endpoint->up)
        fprintf(stderr, "%c%s%s\n", up ? WIRE_UP : WIRE_DOWN, cause,
                *cause ? "; still trying" : "");
    endpoint->told = true;
    endpoint->up = up;
}

static uint64_t statistic(const struct endpoint *endpoint, int which)
{
    return nn_get_statistic(endpoint->socket, which);
}

/* nanomsg gets numbers only: it finds no IPv4 host once IPv6 is allowed, and hangs on slow DNS. */
static void attach_tcp(struct endpoint *endpoint, struct text *error)
{
    struct address address;
    address_parse(&address, endpoint->address, strlen(endpoint->address));
    int failure = address_resolve(&address, 0);
    if (failure) {
        text_addf(error, "cannot look up the host: %s", gai_strerror(failure));
        return;
    }
    int socket = endpoint->socket, v4_only = address.socket.any.sa_family == AF_INET;
    nn_setsockopt(socket, NN_SOL_SOCKET, NN_IPV4ONLY, &v4_only, sizeof v4_only);
    nn_setsockopt(socket, NN_SOL_SOCKET, NN_RECONNECT_IVL, &(int){RECONNECT_MS}, sizeof(int));
    char url[sizeof "tcp://" + sizeof(struct address_text)];
    snprintf(url, sizeof url, "tcp://%s", address_format(&address).text);
    endpoint->id = wire_listens(endpoint->role) ? nn_bind(socket, url) : nn_connect(socket, url);
    if (endpoint->id < 0)
        text_add(error, nn_strerror(errno));
}

/* nanomsg's own count can stay up after a connection is lost, so the kernel is asked too. Any byte
 * from a relay shows that it is there, as a message may take long over a slow link. */
static bool is_connected(const struct endpoint *endpoint)
{
    return statistic(endpoint, NN_STAT_CURRENT_CONNECTIONS) &&
           (endpoint->role == WIRE_DIAL ? connections_quiet_ms() < SILENCE_MS
                                        : connections_count() > 0);
}

static void keep_bound(struct endpoint *endpoint, struct text *error)
{
    if (endpoint->role == WIRE_LOCAL) {
        local_socket_keep_bound(&endpoint->local, endpoint->socket, endpoint->address, error);
    } else if (!endpoint->id) {
        attach_tcp(endpoint, error);
        connections_configure();
    }
    if (text_length(error)) {
        /* A port that was free at the start may be so again. */
        fprintf(stderr, "%c%s\n", endpoint->role == WIRE_LOCAL ? WIRE_FAILED : WIRE_DOWN,
                text_string(error));
        _exit(EXIT_FAILURE);
    }
    tell_link(endpoint, endpoint->role != WIRE_SERVE || is_connected(endpoint), "");
}

static void keep_connected(struct endpoint *endpoint, struct text *error)
{
    if (is_connected(endpoint)) {
        if (!endpoint->up)
            connections_configure();
        tell_link(endpoint, true, "");
        return;
    }
    bool overdue = monotonic_elapsed(REDIAL_MS, endpoint->dialed_ns);
    bool failed = statistic(endpoint, NN_STAT_CONNECT_ERRORS) > endpoint->failures_before;
    if (endpoint->up)
        tell_link(endpoint, false, "link lost");
    else if (endpoint->dialed_ns && (overdue || failed))
        tell_link(endpoint, false,
                  endpoint->role == WIRE_DIAL ? "no profview relay --serve answers there"
                                              : "no profview --listen answers there");
    if (!overdue)
        return;
    if (endpoint->id > 0)
        nn_shutdown(endpoint->socket, endpoint->id);
    endpoint->id = 0;
    endpoint->failures_before = statistic(endpoint, NN_STAT_CONNECT_ERRORS);
    attach_tcp(endpoint, error);
    if (text_length(error))
        tell_link(endpoint, false, text_string(error));
    endpoint->dialed_ns = monotonic_ns();
}

/* With several senders, there is no telling whose message the bytes belong to. */
static bool is_receiving(const struct endpoint *endpoint)
{
    return (endpoint->role == WIRE_DIAL || endpoint->role == WIRE_COLLECT) &&
           statistic(endpoint, NN_STAT_CURRENT_CONNECTIONS) == 1 &&
           connections_quiet_ms() < PAUSE_MS;
}

int endpoint_maintain(struct endpoint *endpoint)
{
    int period_ms = endpoint->role == WIRE_LOCAL ? LOCAL_CHECK_MS : TCP_CHECK_MS;
    if (!monotonic_due(period_ms, &endpoint->maintained_ns))
        return period_ms;
    struct text error = {0};
    if (wire_listens(endpoint->role))
        keep_bound(endpoint, &error);
    else
        keep_connected(endpoint, &error);
    text_free(&error);
    endpoint->receiving_ms = is_receiving(endpoint) ? endpoint->receiving_ms + period_ms : 0;
    return period_ms;
}

uint64_t endpoint_take_transit_ns(struct endpoint *endpoint)
{
    int transit_ms = endpoint->receiving_ms - PAUSE_MS - TCP_CHECK_MS;
    endpoint->receiving_ms = 0;
    return transit_ms > 0 ? MS_IN_NS(transit_ms) : 0;
}

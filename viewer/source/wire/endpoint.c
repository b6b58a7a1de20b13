/* Keeps a nanomsg socket bound or connected. */
#include "viewer/source/wire/endpoint.h"

#include "protocol/address.h"
#include "viewer/source/sources.h"
#include "viewer/source/wire/peers.h"

#include <errno.h>
#include <nanomsg/nn.h>
#include <stdarg.h>
#include <stdio.h>

enum {
    RECONNECT_MS = 250,
    REDIAL_MS = 2500,
    SILENCE_MS = 6 * ENDPOINT_HEARTBEAT_MS,
};

void endpoint_tell(enum wire_note note, const char *format, ...)
{
    char words[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(words, sizeof words, format, arguments);
    va_end(arguments);
    fprintf(stderr, "%c%s\n", note, words);
}

static void tell_link(struct endpoint *endpoint, bool up, const char *cause)
{
    if (!endpoint->told || up != endpoint->up)
        endpoint_tell(up ? WIRE_UP : WIRE_DOWN, "%s%s", cause, *cause ? "; still trying" : "");
    endpoint->told = true;
    endpoint->up = up;
}

static uint64_t count_failures(const struct endpoint *endpoint)
{
    return nn_get_statistic(endpoint->socket, NN_STAT_CONNECT_ERRORS);
}

/* nanomsg gets numbers only: it finds no IPv4 host once IPv6 is allowed, and hangs on slow DNS. */
static void attach(struct endpoint *endpoint)
{
    struct address address;
    struct text error = {0}, numbers = {0};
    if (endpoint->id > 0)
        nn_shutdown(endpoint->socket, endpoint->id);
    endpoint->id = 0;
    endpoint->failures_before = count_failures(endpoint);
    address_parse(&address, endpoint->address, strlen(endpoint->address));
    int failure = address_resolve(&address, 0);
    if (failure) {
        text_addf(&error, "cannot look up the host: %s", gai_strerror(failure));
    } else {
        int v4_only = address.socket.any.sa_family == AF_INET;
        nn_setsockopt(endpoint->socket, NN_SOL_SOCKET, NN_IPV4ONLY, &v4_only, sizeof v4_only);
        text_addf(&numbers, "tcp://%s", address_format(&address).text);
        endpoint->id = (wire_listens(endpoint->role) ? nn_bind : nn_connect)(endpoint->socket,
                                                                             text_string(&numbers));
        if (endpoint->id < 0)
            text_add(&error, nn_strerror(errno));
    }
    if (text_length(&error))
        tell_link(endpoint, false, text_string(&error));
    endpoint->dialed_ns = monotonic_ns();
    text_free(&error);
    text_free(&numbers);
}

bool endpoint_open(struct endpoint *endpoint)
{
    nn_setsockopt(endpoint->socket, NN_SOL_SOCKET, NN_RECONNECT_IVL, &(int){RECONNECT_MS},
                  sizeof(int));
    attach(endpoint);
    if (!wire_listens(endpoint->role))
        return true;
    peers_keep_alive(); /* what it accepts inherits this from the listening socket */
    return endpoint->id > 0;
}

/* nanomsg's own count can stay up after a connection is lost, so each side has a second witness:
 * a relay's heartbeat, or the kernel. */
static bool is_connected(const struct endpoint *endpoint)
{
    if (!nn_get_statistic(endpoint->socket, NN_STAT_CURRENT_CONNECTIONS))
        return false;
    if (endpoint->role != WIRE_DIAL)
        return peers_count() > 0;
    return !monotonic_elapsed(SILENCE_MS, endpoint->heard_ns) ||
           !monotonic_elapsed(SILENCE_MS, endpoint->dialed_ns);
}

static void tend_dialing(struct endpoint *endpoint)
{
    bool overdue = monotonic_elapsed(REDIAL_MS, endpoint->dialed_ns);
    if (is_connected(endpoint)) {
        if (!endpoint->up)
            peers_keep_alive();
        tell_link(endpoint, true, "");
        return;
    }
    if (endpoint->up)
        tell_link(endpoint, false, "link lost");
    else if (overdue || count_failures(endpoint) > endpoint->failures_before)
        tell_link(endpoint, false,
                  endpoint->role == WIRE_DIAL ? "no profview relay --serve answers there"
                                              : "no profview --listen answers there");
    if (overdue)
        attach(endpoint);
}

void endpoint_tend(struct endpoint *endpoint)
{
    if (endpoint->role == WIRE_COLLECT)
        tell_link(endpoint, true, "");
    else if (endpoint->role == WIRE_SERVE)
        tell_link(endpoint, is_connected(endpoint), "");
    else
        tend_dialing(endpoint);
}
